/**
 * Lines that were undone must not stay staged, or the next plain commit would bring them back under another's name.
 * Only a file that was staged just as it lay is staged again: the record has kept that version, so nothing is lost.
 */
import type { Repository } from "../git/repository.js";
import { entriesOf, type GitOptions, git, runGit } from "../git/run.js";

export function whollyStaged({ top }: Repository, options: Pick<GitOptions, "env">): Set<string> {
  const entries = entriesOf(git(top, ["status", "--porcelain", "-z", "-uno", "--no-renames"], options));
  return new Set(entries.filter((entry) => entry[1] === " ").map((entry) => entry.slice(3)));
}

/** Returns a warning if it could not. */
export function restage({ top }: Repository, paths: string[], { env }: Pick<GitOptions, "env">): string[] {
  if (paths.length === 0) return [];
  const args = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
  const { status, message } = runGit(top, args, { env, input: `${paths.join("\0")}\0`, writes: true });
  return status === 0 ? [] : [`the changes are still staged: ${message.split("\n", 1)[0]}`];
}
