/**
 * Local files are the ignored files that no build makes again, such as `.env`. Neither git nor the record can bring one
 * back. They are known by name alone, and never read.
 */

import { basename, join, resolve } from "node:path";
import { OUTSIDE } from "../core/actors.js";
import { ignoredAmong } from "../git/ignored.js";
import type { Repository } from "../git/repository.js";
import { entriesOf, tryGit } from "../git/run.js";
import { isFolder } from "../record/paths.js";
import type { LocalFile, OpenCall } from "../sessions/calls.js";
import { isWithin, pathFrom, realPath, statOf } from "../workspace/stat.js";
import type { Tool } from "./events.js";
import type { Hook } from "./hook.js";
import type { Step } from "./plan.js";
import type { Risk } from "./policy.js";

const LOCAL_NAME =
  /^\.env|\.env$|\.local(?:\.|$)|^\.dev\.vars$|\.(?:pem|key|p12|pfx|jks|keystore)$|^id_(?:rsa|ecdsa|ed25519)$/i;
const DATABASE = /\.(?:db|sqlite3?|duckdb|tfstate)$/i;
/** Without these, no hook runs in the copy any more. They count even in an ignored folder. */
const HOOK_SETTINGS = [
  ".claude/settings.local.json",
  ".codex/hooks.json",
  ".cursor/hooks.json",
  ".gemini/settings.json",
  ".github/hooks/kiwi.json",
  ".opencode/plugins/kiwi.js",
];
const TIMEOUT_MS = 2000;

const hasLocalName = (file: string): boolean => LOCAL_NAME.test(basename(file)) || DATABASE.test(file);
const ctimeOf = (file: string): number | undefined => statOf(file)?.ctimeMs;

/** Those that the steps delete although the caller did not make them, or replace although it has not read them. */
export function localFilesAtRisk(hook: Hook, repository: Repository, steps: Step[]): Risk[] {
  const { top } = repository;
  const moved = new Set(steps.flatMap(({ effect, path }) => (effect.kind === "remove" && effect.moved ? path : [])));
  const risks = steps.flatMap((step) =>
    (moved.has(step.path) ? [] : filesTakenBy(step, top, hook.call.env)).flatMap((file): Risk | [] => {
      const { effect } = step;
      const stats = statOf(file, { follow: false });
      if (!stats?.isFile() || stats.size === 0 || isMade(hook, repository, file)) return [];
      if (effect.kind === "write" && isRead(hook, repository, file)) return [];
      const command = "command" in effect ? effect.command : undefined;
      const act = effect.kind === "write" ? "replaceLocal" : "deleteLocal";
      // The time makes a changed file be refused again. A database changes all the time, so it gets none.
      const at = DATABASE.test(file) ? 0 : stats.mtimeMs;
      return { act, subject: file, path: pathFrom(top, file), authors: [OUTSIDE], at, command };
    }),
  );
  if (risks.length === 0) return [];
  const ignored = ignoredAmong(
    repository,
    risks.map(({ subject }) => subject),
    hook.call.env,
  );
  return risks.filter(({ subject }) => ignored.has(subject));
}

function filesTakenBy({ effect, path }: Step, top: string, env: NodeJS.ProcessEnv): string[] {
  const deletes = effect.kind === "remove" || (effect.kind === "discard" && !effect.stash);
  if (!deletes && !(effect.kind === "write" && effect.whole)) return [];
  const target = resolve(top, path);
  // For `git clean` and the like, the shell reader has already listed the files. For `rm -r`, git is asked here.
  const inside = effect.kind === "remove" && isFolder(path) ? ignoredFilesIn(top, path, env) : [];
  const settings = HOOK_SETTINGS.map((name) => join(top, name));
  const named = [target, ...inside].filter((file) => hasLocalName(file) && !settings.includes(file));
  const takesCopy = path === "" || (effect.kind === "discard" && effect.command === "git worktree remove");
  return takesCopy ? named : [...named, ...settings.filter((file) => isWithin(file, target))];
}

/** Git does not look into a folder that is ignored as a whole. */
function ignoredFilesIn(top: string, folder: string, env: NodeJS.ProcessEnv): string[] {
  const status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules", "-uall", "--ignored=matching"];
  const output = tryGit(top, ["--literal-pathspecs", ...status, "--", folder || "."], { env, timeout: TIMEOUT_MS });
  return entriesOf(output).flatMap((entry) => (entry.startsWith("!!") ? join(top, entry.slice(3)) : []));
}

/** Whether the agent made this file, and nobody has changed it since, as the person does by filling in a key. */
function isMade(hook: Hook, repository: Repository, file: string): boolean {
  return hook.memosIn(repository).hasOrInherits("made", { file, ctime: ctimeOf(file) ?? 0 });
}

function isRead(hook: Hook, repository: Repository, file: string): boolean {
  return (hook.presenceIn(repository).agent.reads[file] ?? -1) >= (ctimeOf(file) ?? 0);
}

/** Before a tool runs: the local files that it may make, or write while knowing what is in them. */
export function localFilesWritten(hook: Hook, repository: Repository, tool: Tool, steps: Step[]): LocalFile[] {
  const { top } = repository;
  const writes = steps.flatMap(({ effect, path }) =>
    effect.kind === "write" && !effect.from && hasLocalName(path) ? { file: join(top, path), whole: effect.whole } : [],
  );
  const known = writes.filter(({ file, whole }) => whole || isRead(hook, repository, file)).map(({ file }) => file);
  // A program such as `sqlite3 test.db` makes the file that it names.
  const isMove = steps.some(({ effect }) => effect.kind === "write" && effect.from);
  const named = isMove ? [] : localNamesIn(tool).map((name) => realPath(resolve(hook.call.cwd, name)));
  const own = [...writes.map(({ file }) => file), ...named].filter(
    (file) => isWithin(file, top) && (!statOf(file) || isMade(hook, repository, file)),
  );
  return [...new Set([...known, ...own])].map((file) => ({ file, ctime: ctimeOf(file), isOwn: own.includes(file) }));
}

/** After it has run: notes those of the files that it did write, as it left them. */
export function noteLocalFiles(hook: Hook, repository: Repository, { localFiles = [] }: OpenCall): void {
  for (const { file, isOwn, ctime: before } of localFiles) {
    const ctime = ctimeOf(file);
    if (ctime === undefined || ctime === before) continue;
    if (isOwn) hook.memosIn(repository).add("made", [{ file, ctime }]);
    else hook.update(repository, (agent) => Object.assign(agent.reads, { [file]: ctime }));
  }
}

function localNamesIn(tool: Tool): string[] {
  const text = tool.kind === "shell" ? tool.command : tool.kind === "patch" ? tool.text : "";
  const words = "path" in tool ? [tool.path] : text.split(/[\s"'`=;&|<>(),]+/);
  return [...new Set(words.filter((word) => word.length < 1000 && !word.includes("\0") && hasLocalName(word)))];
}
