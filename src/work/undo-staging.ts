/** Keeps git's index in step with an `undo`. */
import { join } from "node:path";
import type { Repository } from "../git/repository.js";
import { entriesOf, type GitOptions, git, runGit } from "../git/run.js";
import { statOf } from "../workspace/stat.js";

/** Added, or only intended to be. */
const NEW = /^(?:A[MT]| A)$/;

/** Git's two letters for each tracked file that has changed: in the index, and then in the working tree. */
export function stagedStates({ top }: Repository, options: Pick<GitOptions, "env">): Map<string, string> {
  const entries = entriesOf(git(top, ["status", "--porcelain", "-z", "-uno", "--no-renames"], options));
  return new Map(entries.map((entry) => [entry.slice(3), entry.slice(0, 2)]));
}

/** `staged` is what `stagedStates` gave before the undo. Returns warnings. */
export function followUndo(
  repository: Repository,
  staged: Map<string, string>,
  undone: string[],
  options: Pick<GitOptions, "env">,
): string[] {
  // A new file that is gone again must leave the index too, however much of it was staged.
  const isUnmade = (path: string): boolean =>
    NEW.test(staged.get(path) ?? "") && !statOf(join(repository.top, path), { follow: false });
  const stale = undone.filter((path) => staged.get(path)?.endsWith(" ") || isUnmade(path));
  const back = stale.filter((path) => staged.get(path) === "D ");
  return [...restage(repository, stale, options), ...unstageLines(repository, back, options)];
}

/**
 * Lines that were undone must not stay staged, or the next plain commit would bring them back under another's name.
 * Only a file that was staged just as it lay is staged again: the record has kept that version, so nothing is lost.
 * Returns a warning if it could not.
 */
function restage({ top }: Repository, paths: string[], { env }: Pick<GitOptions, "env">): string[] {
  if (paths.length === 0) return [];
  const args = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
  const { status, message } = runGit(top, args, { env, input: `${paths.join("\0")}\0`, writes: true });
  return status === 0 ? [] : [`the changes are still staged: ${message.split("\n", 1)[0]}`];
}

/** A file that is back from a staged rename may bring others' lines, which the next plain commit must not take. */
function unstageLines(repository: Repository, back: string[], { env }: Pick<GitOptions, "env">): string[] {
  const staged = back.length > 0 ? stagedStates(repository, { env }) : undefined;
  const paths = back.filter((path) => staged?.get(path) === "M ");
  if (paths.length === 0) return [];
  const args = ["--literal-pathspecs", "reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul"];
  const input = `${paths.join("\0")}\0`;
  const { status, message } = runGit(repository.top, args, { env, input, writes: true });
  return status === 0 ? [] : [`others' lines are now staged: ${message.split("\n", 1)[0]}`];
}
