import fs from "node:fs";
import { basename } from "node:path";

export interface Ancestor {
  pid: number;
  /** The program, as the system shows it. */
  name: string;
  /** With the pid, it tells the process from every other that has had that pid. */
  started: string;
}

type Entry = Ancestor & { parent: number };

/** The processes above this one, nearest first. There are none on Windows, and few inside a sandbox. */
export function* ancestors(): Generator<Ancestor> {
  const find = process.platform === "linux" ? fromProc : fromPs();
  for (let entry = find(process.ppid); entry; entry = entry.parent > 0 ? find(entry.parent) : undefined) yield entry;
}

/** The fields are those of proc_pid_stat(5). The name may itself hold spaces and parentheses. */
function fromProc(pid: number): Entry | undefined {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
    const nameEnd = stat.lastIndexOf(")");
    const fields = stat.slice(nameEnd + 2).split(" ");
    return {
      pid,
      name: stat.slice(stat.indexOf("(") + 1, nameEnd),
      parent: Number(fields[1]),
      started: fields[19] ?? "",
    };
  } catch {
    return undefined;
  }
}

function fromPs(): (pid: number) => Entry | undefined {
  if (process.platform === "win32") return () => undefined;
  const { stdout } = process
    .getBuiltinModule("node:child_process")
    .spawnSync("/bin/ps", ["-A", "-o", "pid=,ppid=,lstart=,comm="], { encoding: "utf8", env: { LC_ALL: "C" } });
  const entries = [...(stdout ?? "").matchAll(/^ *(\d+) +(\d+) +(.{24}) +(.*)$/gm)].map(
    ([, pid, parent, started = "", name = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      started,
      name: basename(name),
    }),
  );
  return (pid) => entries.find((entry) => entry.pid === pid);
}
