/** Finds versions that were cut short before they are needed. A sound one costs a `stat`. */
import { join } from "node:path";
import { statOf } from "../workspace/stat.js";
import type { Copy } from "./copy.js";
import { departuresOf, isRestorable } from "./losses.js";
import type { Snapshot } from "./storage/state.js";

/** Reports any damage, and gives the files whose lost lines it has taken. The next scan keeps a changed file again. */
export function findDamage(copy: Copy): string[] {
  const { files } = copy.state;
  for (const [path, entry] of files.entries()) {
    if (entry.forgotten || !isDamaged(copy, entry)) continue;
    copy.folder.reportDamage();
    files.set(path, { ...entry, unkept: true, signature: undefined });
  }
  const paths = copy.state
    .departures("lost")
    .entries()
    .map(([path]) => path);
  const damaged = paths.filter((path) =>
    departuresOf(copy, path).some((each) => isDamaged(copy, each.before, { mayBeGone: !isRestorable(each) })),
  );
  if (damaged.length > 0) copy.folder.reportDamage();
  return damaged;
}

function isDamaged(copy: Copy, { file, unkept }: Snapshot, { mayBeGone = false } = {}): boolean {
  if (!file || unkept) return false;
  if (statOf(join(copy.folder.path, "versions", file.blob))?.size === file.size) return false;
  return copy.versions.has(file.blob) ? copy.versions.read(file.blob) === undefined : !mayBeGone;
}
