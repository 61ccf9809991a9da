/** Which uncommitted lines `kiwi commit --branch` has put on a branch. A note lies in its file's entry, and ends with the lines. */

import type { ChangeFilter } from "../authorship/weave.js";
import { type Stamp, sameAuthors } from "../authorship/weave.js";
import { type TreeEntry as StoredEntry, sameEntry } from "../git/objects.js";
import type { OpenRecord } from "./open-record.js";
import type { ChangedFile, TreeEntry } from "./storage/state.js";

/** Uncommitted lines of one file that are on a branch. */
export interface OnBranch {
  branch: string;
  shares: { authors: string[] }[];
  /** HEAD's file at that time, and the same with those lines, as git stores them. Absent where there is no file. */
  head?: StoredEntry;
  file?: StoredEntry;
  /** Later writes are not on the branch. */
  serial: number;
}

/** Notes that a branch has the picked changes to a file, in place of its earlier notes of those authors. */
export function noteOnBranch(
  { state }: OpenRecord,
  path: string,
  picks: ChangeFilter,
  { branch, file }: Pick<OnBranch, "branch" | "file">,
): void {
  const entry = state.files.get(path);
  const shares = entry?.tallies.filter(picks).map(({ authors }) => ({ authors })) ?? [];
  if (!entry || shares.length === 0) return;
  const others = entry.onBranches?.filter((note) => note.branch !== branch || !note.shares.every(picks)) ?? [];
  const note: OnBranch = { branch, shares, head: entry.head, file, serial: state.summary.serial };
  state.files.set(path, { ...entry, onBranches: [...others, note] });
}

/**
 * The notes that still hold once a file has these stamps. An author may rewrite every line that is on the branch, so only
 * when HEAD's file has changed does the lack of an earlier write show that HEAD has those lines.
 */
export function notesLeft(
  previous: ChangedFile | undefined,
  head: TreeEntry | undefined,
  stamps: () => Stamp[],
): OnBranch[] | undefined {
  const left = previous?.onBranches?.filter(({ shares, serial }) =>
    stamps().some(
      (stamp) =>
        shares.some((share) => sameAuthors(share, stamp)) && (stamp.serial <= serial || sameEntry(head, previous.head)),
    ),
  );
  return left?.length ? left : undefined;
}

/** The branches that have some of these authors' lines. */
export function branchesOf({ onBranches }: ChangedFile, change: { authors: string[] }): string[] | undefined {
  const notes = onBranches?.filter(({ shares }) => shares.some((share) => sameAuthors(share, change)));
  return notes?.length ? [...new Set(notes.map(({ branch }) => branch))] : undefined;
}

/** The notes of the files that have lines on a branch, by path. */
export function onBranches({ state }: OpenRecord): Map<string, OnBranch[]> {
  return new Map(state.files.entries().flatMap(([path, { onBranches }]) => (onBranches ? [[path, onBranches]] : [])));
}
