import type { TreeEntry } from "./objects.js";
import { type GitOptions, git } from "./run.js";

const ABSENT = "000000";

/** A path at which two trees differ, or a tree and the index. */
export interface Difference {
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
  isUnmerged: boolean;
}

/** What each commit changed from its first parent. `revisions` are arguments of `git rev-list`; missing ones are passed over. */
export function changesIn(top: string, revisions: string[], options: GitOptions): Difference[] {
  const commits = git(top, ["rev-list", "--parents", "--ignore-missing", ...revisions, "--"], options);
  const input = commits.replace(/^(\w+ \w+) .*/gm, "$1");
  return parseRaw(git(top, ["diff-tree", "--stdin", "-r", "-z", "--root", "--no-renames"], { ...options, input }));
}

/** Reads git's raw diff format, as printed with `-z` and `--no-renames`. */
export function parseRaw(output: string): Difference[] {
  const entry = (mode = ABSENT, blob = ""): TreeEntry | undefined => (mode === ABSENT ? undefined : { mode, blob });
  return [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w+)\0([^\0]+)\0/g)].map(
    ([, oldMode, newMode, oldBlob, newBlob, status, path = ""]) => ({
      path,
      before: entry(oldMode, oldBlob),
      after: entry(newMode, newBlob),
      isUnmerged: status === "U",
    }),
  );
}

export function fileStatus({ path, before, after }: Difference): {
  path: string;
  status: "added" | "modified" | "deleted";
} {
  return { path, status: !before ? "added" : after ? "modified" : "deleted" };
}
