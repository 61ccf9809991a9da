/** What the system tells of running processes: through `/proc` on Linux, `ps` on other Unix systems, and little on Windows. */
import fs from "node:fs";
import { basename } from "node:path";
import { bestEffort } from "../attempt.js";
import { codeOf } from "../core/errors.js";

/** Tells a process from every other that has had its pid. */
export interface ProcessId {
  pid: number;
  /** When it started, as the system shows it. On Linux, `@` and its pid namespace follow. */
  started: string;
}

export interface Process extends ProcessId {
  /** The program, as the system shows it. */
  name: string;
  parent: number;
}

const PS_LINE = /^ *(\d+) +(\d+) +(.{24}) +(.*)$/gm;

let caller: number | undefined;

/** For a process that works for one caller after another. */
export function actAsChildOf(pid: number): void {
  caller = pid;
}

/** How long ago the caller asked for this work: the age of this process, or of the one that it works for. */
export function callAgeMs(): number {
  const client = caller !== undefined && process.platform === "linux" ? readProc(caller) : undefined;
  return client ? ageMs(client) : process.uptime() * 1000;
}

/** The processes above this one or another, nearest first. There are none on Windows, and few inside a sandbox. */
export function* ancestors(of?: number): Generator<Process> {
  const all = process.platform === "linux" ? undefined : listWithPs(["-A"], "comm");
  const find = (pid: number): Process | undefined => (all ? all.find((each) => each.pid === pid) : readProc(pid));
  const first = of === undefined ? (caller ?? process.ppid) : find(of)?.parent;
  for (let entry = first ? find(first) : undefined; entry; entry = entry.parent > 0 ? find(entry.parent) : undefined)
    yield entry;
}

/** A process and all below it, on Linux. */
export function treeFromProc(pid: number): number[] {
  const all = pidsInProc().flatMap((each) => readProc(each) ?? []);
  const tree = new Set([pid]);
  for (const parent of tree) for (const each of all) if (each.parent === parent) tree.add(each.pid);
  return [...tree];
}

export function ownProcess(): ProcessId {
  return { pid: process.pid, started: processOf(process.pid)?.started ?? "" };
}

export function processOf(pid: number): Process | undefined {
  return process.platform === "linux" ? readProc(pid) : listWithPs(["-p", String(pid)], "comm")[0];
}

/** The same for two processes that see the same others. On Windows none are seen. */
export function processView(): string | undefined {
  return process.platform === "win32" ? undefined : process.platform + pidNamespace();
}

/** True only if it is known to have ended. A sandbox or a container cannot see the processes outside it. */
export function isGone({ pid, started }: ProcessId): boolean {
  const namespace = started.split("@")[1];
  if (namespace !== undefined && namespace !== pidNamespace()) return false;
  // A Linux container on a Mac shares the Mac's files, and none of its processes.
  if (namespace === undefined && started !== "" && process.platform === "linux") return false;
  try {
    process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
  // Only on Linux is it cheap to see whether the pid has gone to another process, or is left to a zombie.
  return namespace !== undefined && readProc(pid)?.started !== started;
}

/** Whether another process is seen to be computing, or waiting for a program that it started. Only Linux shows that. */
export function isBusy({ pid, started }: ProcessId): boolean {
  if (pid === process.pid || readProc(pid)?.started !== started) return false;
  const state = readProcFile(pid, "stat")?.match(/.*\) (\w)/s)?.[1] ?? "T";
  return state === "R" || (state.toUpperCase() !== "T" && treeFromProc(pid).length > 1);
}

/** The processes whose command line passes the test, apart from their children, this one and, by default, those above it. */
export function findProcesses(matches: (commandLine: string) => boolean, withAncestors = false): ProcessId[] {
  const own = new Set([process.pid, ...(withAncestors ? [] : [...ancestors()]).map(({ pid }) => pid)]);
  const found =
    process.platform === "linux"
      ? pidsInProc()
          .filter((pid) => matches(readProcFile(pid, "cmdline")?.replaceAll("\0", " ") ?? ""))
          .flatMap((pid) => readProc(pid) ?? [])
      : listWithPs(["-A", "-ww"], "args").filter(({ name }) => matches(name));
  const others = new Map(found.filter(({ pid }) => !own.has(pid)).map((each) => [each.pid, each]));
  // A shell's short-lived forks have its command line, and their pids may sort before its own.
  return [...others.values()].filter(({ parent }) => !others.has(parent)).map(({ pid, started }) => ({ pid, started }));
}

/** How long a process has run, rounded down to the system's unit: a hundredth of a second on Linux, and else a second. */
export function ageMs({ pid, started }: ProcessId): number {
  if (process.platform === "linux") {
    const uptime = Number.parseFloat(bestEffort(() => fs.readFileSync("/proc/uptime", "utf8")) ?? "0");
    return uptime * 1000 - (Number.parseInt(started, 10) + 1) * 10;
  }
  const elapsed = ps(["-o", "etime=", "-p", String(pid)]).split(/[-:]/);
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = elapsed.map(Number).reverse();
  return (((days * 24 + hours) * 60 + minutes) * 60 + seconds - 1) * 1000;
}

/** The words with which a process was started. Outside Linux, one that holds a space comes as several. */
export function argumentsOf(pid: number): string[] {
  if (process.platform === "linux") return readProcFile(pid, "cmdline")?.split("\0") ?? [];
  return listWithPs(["-ww", "-p", String(pid)], "args")[0]?.name.split(" ") ?? [];
}

/** The tmux pane in which a process was started, as its variables name it, on Linux. */
export function tmuxOf(pid: number): NodeJS.ProcessEnv {
  const pairs = readProcFile(pid, "environ")?.matchAll(/(?<=^|\0)(TMUX|TMUX_PANE)=([^\0]*)/g) ?? [];
  return Object.fromEntries([...pairs].map(([, name, value]) => [name, value]));
}

/** A process's current folder, on Linux. */
export function folderOf(pid: number): string | undefined {
  return readProcLink(pid, "cwd");
}

/** The terminal that a process reads from, such as `pts/3`. */
export function terminalOf(pid: number): string | undefined {
  if (process.platform === "linux") return readProcLink(pid, "fd/0")?.match(/^\/dev\/((?:pts\/|tty)\d+)$/)?.[1];
  return ps(["-o", "tty=", "-p", String(pid)]).match(/tty\w+/)?.[0];
}

/** The fields are those of proc_pid_stat(5). The name may itself hold spaces and parentheses. */
function readProc(pid: number): Process | undefined {
  const stat = readProcFile(pid, "stat");
  if (!stat) return undefined;
  const nameEnd = stat.lastIndexOf(")");
  const fields = stat.slice(nameEnd + 2).split(" ");
  if (fields[0] === "Z") return undefined;
  const name = stat.slice(stat.indexOf("(") + 1, nameEnd);
  return { pid, name, parent: Number(fields[1]), started: `${fields[19]}@${pidNamespace()}` };
}

function pidsInProc(): number[] {
  return fs.readdirSync("/proc").map(Number).filter(Number.isInteger);
}

function pidNamespace(): string {
  return readProcLink("self", "ns/pid")?.replace(/\D/g, "") ?? "";
}

function readProcFile(pid: number | string, name: string): string | undefined {
  return bestEffort(() => fs.readFileSync(`/proc/${pid}/${name}`, "utf8"));
}

function readProcLink(pid: number | string, name: string): string | undefined {
  return bestEffort(() => fs.readlinkSync(`/proc/${pid}/${name}`));
}

function listWithPs(which: string[], column: "comm" | "args"): Process[] {
  return [...ps([...which, "-o", `pid=,ppid=,lstart=,${column}=`]).matchAll(PS_LINE)].map(
    ([, pid, parent, started = "", name = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      started,
      name: column === "comm" ? basename(name) : name,
    }),
  );
}

function ps(args: string[]): string {
  if (process.platform === "win32") return "";
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  return spawnSync("/bin/ps", args, { encoding: "utf8", env: { LC_ALL: "C" } }).stdout ?? "";
}
