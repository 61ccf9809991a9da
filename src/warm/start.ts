/** What `kiwi hook` does about the warm process, when the client had no answer from it. */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { GLOBAL_HOOK } from "../agents/global-hooks.js";
import { runnerOfHook } from "../agents/sessions.js";
import { attempt, bestEffort } from "../attempt.js";
import { repositoryAround } from "../git/repository.js";
import { processOf } from "../workspace/processes.js";
import { namesIn, statOf, upwardsFrom } from "../workspace/stat.js";
import { OVERDUE_MS, WarmFolder } from "./folder.js";

/** Left to itself, V8 lets garbage pile up to several times what a hook needs, and its optimiser takes as much again. */
const SMALL_HEAP = ["--max-semi-space-size=1", "--optimize-for-size", "--no-opt", "--v8-pool-size=1"];

/** Before the call is judged again: a process that is stopped or hung must not go on with it later, or keep its locks. */
export function endIfStuck(folder: WarmFolder, waitedMs: number): void {
  const isOverdue = Date.now() - (statOf(folder.call)?.mtimeMs ?? Date.now()) > OVERDUE_MS;
  if (isOverdue || (waitedMs > 0 && fs.existsSync(folder.call))) endWarmProcess(folder);
}

export function endWarmProcess(folder: WarmFolder): void {
  const named = folder.named();
  if (named && processOf(named.pid)?.started === named.started) attempt(() => process.kill(named.pid, "SIGKILL"));
  folder.remove();
}

/** `script` is kiwi's own. Failing is no error: hooks work without it. */
export function startIfAbsent(folder: WarmFolder, script: string): void {
  if (process.platform === "win32" || isInUse(folder)) return;
  if (process.env[GLOBAL_HOOK] && !bestEffort(() => repositoryAround(process.cwd()))) return;
  // Where a new shell stands between the agent and each hook, no later call would find the process.
  if (runnerOfHook()?.pid !== folder.agentPid) return;
  attempt(() => {
    const parent = dirname(folder.path);
    if (!makePrivate(parent)) return;
    for (const other of namesIn(parent).map((name) => new WarmFolder(join(parent, name)))) {
      if (!isInUse(other)) other.remove();
    }
    // Of two hooks that get here together, one fails at this.
    fs.mkdirSync(folder.path, { mode: 0o700 });
    const args = [...SMALL_HEAP, script, "warm-hooks", folder.path];
    const { spawn } = process.getBuiltinModule("node:child_process");
    spawn(process.execPath, args, { detached: true, stdio: "ignore" }).on("error", () => folder.remove());
  });
}

/** Whether its process runs, or is still starting. */
function isInUse(folder: WarmFolder): boolean {
  if (folder.named()) return folder.running() !== undefined;
  return Math.abs(Date.now() - (statOf(folder.path)?.mtimeMs ?? 0)) < OVERDUE_MS;
}

/** False in another user's home, as under sudo, and where someone else could put a folder of theirs in its place. */
function makePrivate(folder: string): boolean {
  const isOwn = (stats: fs.Stats | undefined, forbidden: number): boolean =>
    stats !== undefined && stats.uid === process.getuid?.() && (stats.mode & forbidden) === 0;
  const above = [...upwardsFrom(dirname(folder))].find((each) => fs.existsSync(each)) ?? "/";
  if (!isOwn(statOf(above), 0o002)) return false;
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return isOwn(statOf(folder, { follow: false }), 0o077);
}
