/** A repository's submodules. Each is a copy with a record of its own, which the outer `git status` does not look into. */
import { join, resolve, sep } from "node:path";
import { realPath, statOf } from "../workspace/stat.js";
import { repositoryAt } from "./repository.js";
import { entriesOf, fitsCommandLine, tryGit } from "./run.js";

const TIMEOUT_MS = 2000;

export function hasSubmodules(top: string): boolean {
  return statOf(join(top, ".gitmodules")) !== undefined;
}

/** The top folders of those that are checked out, not counting nested ones. Without `.gitmodules`, git is not run. */
export function submodulesOf(top: string, env?: NodeJS.ProcessEnv): string[] {
  return pathsOfSubmodules(top, env).map((path) => resolve(top, path));
}

/** Those with uncommitted work, also in a nested one. If git does not tell in time, any may have some. */
export function submodulesWithWork(top: string, env?: NodeJS.ProcessEnv): string[] {
  const paths = pathsOfSubmodules(top, env);
  if (paths.length === 0) return [];
  const args = ["status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=none", "-unormal"];
  const pathspecs = fitsCommandLine(paths) ? paths : [];
  const status = tryGit(top, ["--literal-pathspecs", ...args, "--", ...pathspecs], { env, timeout: TIMEOUT_MS });
  // The third field is `S`, then `C` for a new commit, `M` for changed files and `U` for untracked ones.
  const changed = new Set(entriesOf(status).map((entry) => /^1 \S+ S.(?:M.|.U)(?: \S+){5} (.*)$/s.exec(entry)?.[1]));
  return paths.filter((path) => status === undefined || changed.has(path)).map((path) => resolve(top, path));
}

function pathsOfSubmodules(top: string, env: NodeJS.ProcessEnv | undefined): string[] {
  if (!hasSubmodules(top)) return [];
  const args = ["config", "-z", "--file", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"];
  const paths = entriesOf(tryGit(top, args, { env, timeout: TIMEOUT_MS })).map((entry) => entry.replace(/^.*\n/, ""));
  // Anyone may have written the file, so a path that leads out of the copy, or back to its top, is left out.
  const isInside = (path: string): boolean => realPath(resolve(top, path)).startsWith(top + sep);
  return paths.filter((path) => isInside(path) && repositoryAt(resolve(top, path)));
}
