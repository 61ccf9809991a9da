/**
 * The hooks of `kiwi init --global` run everywhere, also beside a project's. Whether an agent runs both depends on what
 * it trusts and where it was started, so the settings cannot tell. Instead the two meet in a folder: the first to get an
 * event leaves a mark and judges it, and the other takes the mark away.
 */

import fs from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { attempt } from "../attempt.js";
import { defer } from "../delivery.js";
import { digest } from "../digest.js";
import { repositoryAround } from "../git/repository.js";
import { isDirectory, namesIn, realPath, statOf, upwardsFrom } from "../workspace/stat.js";
import type { HookEvent } from "./adapter.js";

/** Set by the command of a global hook. */
export const GLOBAL_HOOK = "KIWI_GLOBAL_HOOK";

/** A hook that runs alone leaves its marks behind. The other one would have come long before this. */
const MARK_MS = 60_000;
const SWEEP_ONE_IN = 100;

export function homeFolder({ HOME, USERPROFILE }: NodeJS.ProcessEnv): string {
  return (process.platform === "win32" ? USERPROFILE : HOME) || homedir();
}

/** What kiwi keeps for the user's global set-up. */
export function globalFolder(env: NodeJS.ProcessEnv): string {
  return join(env.XDG_STATE_HOME || join(homeFolder(env), ".local", "state"), "kiwi");
}

export function marksFolder(env: NodeJS.ProcessEnv): string {
  return join(globalFolder(env), "marks");
}

/** Whether this hook is the one to judge the event. In doubt it is. */
export function takesEvent(event: HookEvent, env: NodeJS.ProcessEnv): boolean {
  const isGlobal = Boolean(env[GLOBAL_HOOK]);
  const marks = marksFolder(env);
  if (!isGlobal && !fs.existsSync(marks)) return true;
  const folders = [event.cwd, event.home ?? event.cwd].map((folder) => realPath(resolve(folder)));
  if (folders.some((folder) => repositoryAround(folder))) return isFirst(marks, nameOf(event), isGlobal);
  // A workspace without git is left to its own hooks. From any other folder, a tool can still reach into a repository.
  const isWorkspace = (folder: string): boolean => isDirectory(join(folder, ".kiwi"));
  return !isGlobal || !(env.KIWI_ROOT || folders.some((folder) => [...upwardsFrom(folder)].some(isWorkspace)));
}

function nameOf({ ids, action }: HookEvent): string {
  return digest(JSON.stringify([ids, "callId" in action && action.callId ? [action.kind, action.callId] : action]));
}

/** A global hook's mark is a folder and a project's is a file, so that one step both makes it and says whose it is. */
function isFirst(marks: string, name: string, isGlobal: boolean): boolean {
  if (isGlobal) attempt(() => fs.mkdirSync(marks, { recursive: true, mode: 0o700 }));
  if (Math.random() * SWEEP_ONE_IN < 1) sweep(marks);
  const mark = join(marks, name);
  if (attempt(() => (isGlobal ? fs.mkdirSync(mark) : fs.writeFileSync(mark, "", { flag: "wx" })))) return true;
  // Its own mark means that the event has come again, and that the other hook did not run.
  const isOthers = statOf(mark)?.isDirectory() === !isGlobal;
  const remove = (): boolean => attempt(() => (isGlobal ? fs.unlinkSync(mark) : fs.rmdirSync(mark)));
  return !(isOthers && (defer(remove) || remove()));
}

function sweep(marks: string): void {
  for (const mark of namesIn(marks).map((name) => join(marks, name))) {
    if (Date.now() - (statOf(mark)?.mtimeMs ?? Date.now()) > MARK_MS)
      attempt(() => fs.rmSync(mark, { recursive: true }));
  }
}
