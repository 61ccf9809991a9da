/**
 * Where `bin/kiwi-hook` meets an agent's warm process: a private folder, named after the agent's pid. A shell can use
 * files and signals without starting a program, and neither can block it.
 *
 *     process   the warm process's pid and start, once it is ready
 *     call      made by the client, which then sends SIGURG. While it exists, other calls run `kiwi hook` themselves.
 *               A client that stops waiting appends `withdrawn`
 *     answer    `taken`, then either `declined`, or `answered` and a line each for stdout and stderr. SIGURG follows
 *
 * SIGURG does nothing to a process that has since been given the same pid. The folder is not under the temporary one,
 * where a command in an agent's sandbox could write a call and so have it run outside.
 */
import fs from "node:fs";
import { basename, join } from "node:path";
import { attempt, bestEffort } from "../attempt.js";
import { isGone, type ProcessId } from "../workspace/processes.js";

export const SIGNAL = "SIGURG";
/** By then a client has had its answer or stopped waiting, and a new process is ready. */
export const OVERDUE_MS = 14_000;

export class WarmFolder {
  readonly path: string;
  readonly process: string;
  readonly call: string;
  readonly answer: string;

  constructor(path: string) {
    this.path = path;
    this.process = join(path, "process");
    this.call = join(path, "call");
    this.answer = join(path, "answer");
  }

  get agentPid(): number {
    return Number.parseInt(basename(this.path), 10);
  }

  /** The warm process, if it is ready and has not ended. */
  running(): ProcessId | undefined {
    const named = this.named();
    return named && !isGone(named) ? named : undefined;
  }

  named(): ProcessId | undefined {
    const [, pid, started = ""] = bestEffort(() => fs.readFileSync(this.process, "utf8").match(/^(\d+) (.*)\n$/)) ?? [];
    return pid ? { pid: Number(pid), started } : undefined;
  }

  remove(): void {
    attempt(() => fs.rmSync(this.path, { recursive: true, force: true }));
  }
}

/** The same rule as in the client. Global hooks have their own, since a project may have another kiwi. */
export function warmFolderOf(
  agentPid: number,
  { XDG_RUNTIME_DIR, HOME }: NodeJS.ProcessEnv,
  isGlobal = false,
): WarmFolder | undefined {
  const base = XDG_RUNTIME_DIR || (HOME && join(HOME, ".cache"));
  return base ? new WarmFolder(join(base, "kiwi-hooks", `${agentPid}${isGlobal ? "-global" : ""}`)) : undefined;
}
