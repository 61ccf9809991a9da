/** Git commands that throw uncommitted changes away. */
import { sep } from "node:path";
import { isWithin } from "../../workspace/stat.js";
import type { Options } from "../options.js";
import { isWithinAny, RepositoryView, type StatusEntry } from "./repository.js";

export const isUnstaged = ({ code }: StatusEntry): boolean => code[1] !== " ";
export const pathsOf = (entries: StatusEntry[]): string[] => entries.map(({ path }) => path);

/** Reports two effects: one for the files that `operands` name, and one for those reached through a folder or glob. */
export function discard(
  command: string,
  files: string[],
  repository: RepositoryView,
  { operands = [], stash }: { operands?: string[]; stash?: boolean } = {},
): void {
  const { forecast } = repository.scope;
  const written = operands.filter((word) => !forecast.listedWords.has(word)).map((word) => repository.pathOf(word));
  const named = new Set(written.filter((path) => !forecast.isFolder(path, false)));
  for (const byName of [true, false]) {
    const paths = [...new Set(files)].filter((file) => named.has(file) === byName);
    if (paths.length > 0) repository.report({ kind: "discard", paths, command, byName, stash });
  }
}

/** The tracked files with changes, and the new ones that the command has staged so far. */
export function trackedChanges(repository: RepositoryView): string[] {
  const files = new Set(pathsOf(repository.status([])));
  for (const { takes, list } of repository.state.stagings)
    if (takes === "tree") for (const file of list()) files.add(file);
  return [...files];
}

/** `overwritten` are untracked files that are in the way. */
export function discardAll(command: string, repository: RepositoryView, overwritten: string[] = []): void {
  const files = [...trackedChanges(repository), ...overwritten];
  discard(command, files, repository);
  for (const file of files) repository.state.cleaned.add(file);
  repository.state.stagings = [];
}

export function clean(options: Options, repository: RepositoryView): void {
  const { operands } = options;
  const entersFolders = options.has("d") || operands.length > 0;
  const pathspecs = operands.length > 0 ? operands : ["."];
  const flags = [entersFolders ? "-uall" : "-unormal", ...(options.has("x", "X") ? ["--ignored=matching"] : [])];
  const entries = repository.status(pathspecs, flags).filter(({ code }) => code === "??" || code === "!!");
  const excludes = options.has("X") ? [] : options.all("e").map((pattern) => `--exclude=${pattern}`);
  const spared = excludes.length > 0 ? repository.files(pathspecs, ["-o", "-i", "--directory", ...excludes]) : [];
  const closed = entersFolders || options.has("X") ? [] : pathsOf(entries.filter(({ isFolder }) => isFolder));
  const kept = new Set([...spared, ...closed]);
  const removed = (options.all("f").length > 1 ? entries : withoutRepositories(entries, repository))
    .filter(({ isFolder }) => entersFolders || !isFolder)
    .filter(({ code, path }) => (options.has("X") ? code === "!!" : !isWithinAny(path, kept)));
  discard("git clean", pathsOf(removed), repository, { operands });
}

/**
 * Leaves out other repositories and worktrees, which only `git clean -ff` deletes. With every untracked file listed,
 * git names a folder only if it is one of those, or is ignored.
 */
export function withoutRepositories(entries: StatusEntry[], repository: RepositoryView): StatusEntry[] {
  const worktrees = entries.some(({ isFolder }) => isFolder) ? repository.linkedWorktrees() : [];
  const holdsWorktree = (folder: string): boolean => worktrees.some((top) => isWithin(top, folder));
  return entries.filter(({ code, path, isFolder }) => !isFolder || (code === "!!" && !holdsWorktree(path)));
}

/** Without force, git itself refuses to remove a worktree that has changes. Ignored files do not stop it. */
export function worktree(options: Options, repository: RepositoryView): void {
  const [action, word = ""] = options.operands;
  if (action !== "remove") return;
  // The last parts of a worktree's path name it too.
  const top = repository.linkedWorktrees().find((top) => top === repository.pathOf(word) || top.endsWith(sep + word));
  if (!top) return;
  const removed = new RepositoryView(repository.scope.subshell(top));
  const entries = removed.status([], ["-uall", "--ignored=matching"]);
  if (!options.has("f") && entries.some(({ code }) => code !== "!!")) return;
  discard("git worktree remove", pathsOf(entries.filter(({ code, isFolder }) => code !== "!!" || !isFolder)), removed);
}
