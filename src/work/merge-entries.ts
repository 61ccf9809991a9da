/** Three-way merges of files as git stores them, by kiwi's rules: changes that only adjoin do not conflict. */

import { blobOf, type FileMode, linesOf, modeOf, textOf } from "../authorship/lines.js";
import { mergeLines, type Order } from "../authorship/rebase.js";
import { SUBMODULE, sameEntry, type TreeEntry } from "../git/objects.js";
import { type GitContext, readBlob, writeBlob } from "./share-tree.js";

/** Absent where there is no file. */
export type Side = TreeEntry | undefined;

export const CONFLICT = "conflict";

export function mergeEntries(
  context: GitContext,
  [base, upstream, local]: [Side, Side, Side],
  order?: Order,
): Side | typeof CONFLICT {
  if (sameEntry(base, upstream) || sameEntry(upstream, local)) return local;
  if (sameEntry(base, local)) return upstream;
  if ([base, upstream, local].some((side) => side?.mode === SUBMODULE)) return CONFLICT;
  const merged = mergeLines(linesAt(context, base), linesAt(context, upstream), linesAt(context, local), order);
  if (!merged) return CONFLICT;
  const mode = modeOf(merged);
  return mode && { mode, blob: blobOf(merged) ?? writeBlob(context, textOf(merged)) };
}

export function linesAt(context: GitContext, side: Side): string[] {
  return side ? linesOf(side.mode as FileMode, side.blob, readBlob(context, side.blob)) : [];
}
