/** Which uncommitted lines `kiwi commit --branch` has put on a branch. A note lies in its file's entry, and ends with the lines. */
import { type Stamp, sameAuthors } from "../authorship/weave.js";
import { sameEntry } from "../git/objects.js";
import type { ChangeFilter, OnBranch } from "./model.js";
import type { OpenRecord } from "./open-record.js";
import type { ChangedFile, TreeEntry } from "./storage/state.js";

/** Replaces the notes of that branch which the picked authors' new one takes in. */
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
