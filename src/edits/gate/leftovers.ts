import { join } from "node:path";
import { isCommitId, repositoryAround } from "../../git/repository.js";
import { entriesOf, tryGit } from "../../git/run.js";
import { statOf } from "../../workspace/stat.js";
import type { Leftover } from "./commands.js";

/** The store knows who wrote to a file. Git knows whether that has been committed or undone since. */
export function stillUncommitted(root: string, leftovers: Leftover[]): Leftover[] {
  const top = repositoryAround(root)?.top;
  if (!top) return [];
  const files = (args: string[], skip = 0): Set<string> =>
    new Set(entriesOf(tryGit(top, args, { timeout: 3000 })).map((entry) => join(top, entry.slice(skip))));
  const changed = files(["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules"], "XY ".length);
  const bases = new Set(leftovers.flatMap(({ base }) => (base && isCommitId(base) ? base : [])));
  const committedSince = new Map(
    [...bases].map((base) => [base, files(["diff-tree", "-r", "-z", "--name-only", base, "HEAD"])]),
  );
  return leftovers.filter(({ path, base, kind }) => {
    const file = join(root, path);
    // A file that its author has deleted stays deleted when its folder goes.
    if (kind === "check" && !statOf(file, { follow: false })) return false;
    // What a command discards is known to have changes, also in a submodule, which this status leaves out.
    return (kind === "discard" || changed.has(file)) && !committedSince.get(base ?? "")?.has(file);
  });
}
