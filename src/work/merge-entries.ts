/** Three-way merges of files as git stores them, by kiwi's rules: changes that only adjoin do not conflict. */

import { blobOf, type FileMode, linesOf, modeOf, textOf } from "../authorship/lines.js";
import { mergeLines, type Order } from "../authorship/rebase.js";
import { blobId, readObjects, SUBMODULE, sameEntry } from "../git/objects.js";
import { type GitContext, type NewEntry, readBlob } from "./share-tree.js";

/** Absent where there is no file. */
export type Side = NewEntry | undefined;

export const CONFLICT = "conflict";

/** The blobs that `readAhead` has read, for as long as the context is in use. */
const blobsRead = new WeakMap<GitContext, Map<string, Buffer | undefined>>();

/** Reads in one run of git what many merges will need. */
export function readAhead(context: GitContext, sides: Side[]): void {
  const known = blobsRead.get(context) ?? new Map<string, Buffer | undefined>();
  const wanted = sides.flatMap((side) => (side && side.mode !== SUBMODULE && !known.has(side.blob) ? side.blob : []));
  const ids = [...new Set(wanted)];
  for (const [index, content] of readObjects(context.top, ids, context.options).entries())
    known.set(ids[index] ?? "", content);
  blobsRead.set(context, known);
}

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
  const blob = blobOf(merged);
  if (!mode || blob) return mode && blob ? { mode, blob } : undefined;
  const content = textOf(merged);
  return { mode, blob: blobId(content, (upstream ?? local)?.blob.length), content };
}

export function linesAt(context: GitContext, side: Side): string[] {
  if (!side) return [];
  const content = side.content ?? blobsRead.get(context)?.get(side.blob) ?? readBlob(context, side.blob);
  return linesOf(side.mode as FileMode, side.blob, content);
}
