/** What a branch's commits say about a conflict: who made them, and whether they are a copy of the other branch's. */
import { entriesOf, git } from "../git/run.js";
import type { Options, Side, Work } from "./pairs.js";
import type { Trial } from "./trial.js";

const MOST_COMMITS = 1000;
const MOST_TRIED = 30;

export interface Commit {
  id: string;
  tree: string;
  message: string;
  paths: string[];
}

/** The side's commits since the base that change any of these files, oldest first. */
export function commitsTouching(side: Side, base: string, paths: string[], options: Options): Commit[] {
  const named = paths.filter((path) => !path.includes("\n"));
  if (side.head === base || named.length === 0) return [];
  const format = ["-z", "--format=%x00%H %T %B", "--name-only", "--no-renames", "--no-show-signature", "--no-follow"];
  const args = ["--literal-pathspecs", "log", "--stdin", "--reverse", `--max-count=${MOST_COMMITS}`, ...format];
  const input = `${side.head}\n^${base}\n--\n${named.join("\n")}\n`;
  const fields = entriesOf(git(side.worktree.top, args, { ...options, input }));
  const commits: Commit[] = [];
  for (const [position, field] of fields.entries()) {
    if (fields[position - 1] === "") {
      const [id = "", tree = ""] = field.split(" ", 2);
      commits.push({ id, tree, message: field, paths: [] });
    } else if (field) commits.at(-1)?.paths.push(field.replace(/^\n/, ""));
  }
  return commits;
}

/**
 * Whether the work's commits were squashed, rebased or picked into this history. Git does not know that, and would find
 * them in conflict with whatever changed the same lines later. They were if a commit's message names the last of them,
 * as git's does for a squash, or if at some commit merging them would have changed nothing.
 */
export function isCopiedInto(history: Commit[], { side, committed }: Work, trial: Trial): boolean {
  if (committed.length === 0) return false;
  const mention = new RegExp(`^(\\(cherry picked from )?commit ${side.head}`, "m");
  if (history.some(({ message }) => mention.test(message))) return true;
  const untouched = new Set(committed);
  const candidates = history.filter(({ paths }) => {
    for (const path of paths) untouched.delete(path);
    return untouched.size === 0;
  });
  const tried = [...new Set([...candidates.slice(0, MOST_TRIED / 2), ...candidates.slice(-MOST_TRIED / 2)])];
  return trial
    .merge(tried.map(({ id }) => [id, side.head]))
    .some(({ tree, conflicts }, position) => conflicts.length === 0 && tree === tried[position]?.tree);
}
