/**
 * Which uncommitted lines `kiwi commit --branch` has put on a branch. A note lies in its file's entry, and ends with the lines.
 * If their own author took them out, it is kept as withdrawn, so that the next commit takes them off the branch too.
 */
import { type ChangeFilter, sameAuthors, stampsOf } from "../authorship/weave.js";
import { isAtOrBelow } from "../core/actors.js";
import { sameEntry, type TreeEntry } from "../git/objects.js";
import type { FileState } from "./keep.js";
import type { OpenRecord } from "./open-record.js";
import type { ChangedFile } from "./storage/state.js";

/** Uncommitted lines of one file that are on a branch. */
export interface OnBranch {
  branch: string;
  shares: { authors: string[] }[];
  /** HEAD's file at that time, and the same with those lines, as git stores them. Absent where there is no file. */
  head?: TreeEntry;
  file?: TreeEntry;
  /** Later writes are not on the branch. */
  serial: number;
  /** Their author has since taken them out of the file. */
  isWithdrawn?: true;
  /** The branch has them under the file's earlier name. */
  isRenamed?: true;
}

/** The notes of the files that have lines on a branch, by path. */
export function onBranches({ state }: OpenRecord): Map<string, OnBranch[]> {
  const notes = new Map(
    state.files.entries().flatMap(([path, { onBranches }]) => (onBranches ? [[path, onBranches]] : [])),
  );
  for (const [path, withdrawn] of state.withdrawn().entries()) {
    notes.set(path, [...withdrawn, ...(notes.get(path) ?? [])]);
  }
  return notes;
}

/** Notes that a branch has the picked changes to a file or, without `change`, none. That replaces those authors' earlier notes. */
export function noteOnBranch(
  { state }: OpenRecord,
  path: string,
  picks: ChangeFilter,
  branch: string,
  change?: { after?: TreeEntry },
): void {
  const others = (notes: OnBranch[] = []): OnBranch[] =>
    notes.filter((note) => note.branch !== branch || !note.shares.every(picks));
  state.withdrawn().set(path, someOrNone(others(state.withdrawn().get(path))));
  const entry = state.files.get(path);
  if (!entry) return;
  const shares = entry.tallies.filter(picks).map(({ authors }) => ({ authors }));
  const note: OnBranch = { branch, shares, head: entry.head, file: change?.after, serial: state.summary.serial };
  const isThere = change && shares.length > 0;
  state.files.set(path, {
    ...entry,
    onBranches: someOrNone([...others(entry.onBranches), ...(isThere ? [note] : [])]),
  });
}

/**
 * The notes that a file has in its new state. An author may rewrite every line that is on the branch, so only when HEAD's
 * file has changed does the lack of an earlier write show that HEAD has those lines.
 */
export function followNotes(
  record: OpenRecord,
  previous: ChangedFile | undefined,
  { path, head, weave, by, movedFrom }: FileState,
): OnBranch[] | undefined {
  const withdrawn = (at: string): OnBranch[] => record.state.withdrawn().get(at) ?? [];
  if (!previous && !head && movedFrom !== undefined) {
    const brought = withdrawn(movedFrom).filter((note) => !note.head);
    return someOrNone(brought.map((note) => ({ ...note, isWithdrawn: undefined, isRenamed: true })));
  }
  if (!previous?.onBranches) return undefined;
  const [stamps, isSameHead] = [stampsOf(weave), sameEntry(head, previous.head)];
  const holds = (note: OnBranch): boolean =>
    stamps.some((stamp) => isOf(note, stamp) && (isSameHead || stamp.serial <= note.serial));
  for (const note of previous.onBranches) {
    if (isSameHead && !holds(note) && isWithdrawal(record, note, by))
      record.state.withdrawn().set(path, [...withdrawn(path), { ...note, isWithdrawn: true }]);
  }
  return someOrNone(previous.onBranches.filter(holds));
}

/** An author that runs `git stash` or `git reset --hard` puts its work away. That says nothing about the branch. */
function isWithdrawal({ state }: OpenRecord, { shares }: OnBranch, writers: string[]): boolean {
  const authors = shares.flatMap((share) => share.authors);
  const isAuthor = (writer: string): boolean =>
    authors.some((author) => isAtOrBelow(writer, author) || isAtOrBelow(author, writer));
  const putsAway = state.calls.some(
    ({ actor, foreseen, command = "" }) =>
      writers.includes(actor) && (foreseen.some(({ how }) => how === "stash") || /\breset .*--hard/.test(command)),
  );
  return writers.length > 0 && writers.every(isAuthor) && !putsAway;
}

/** For authors that have put all their work away. It stays on its branches. */
export function forgetWithdrawn({ state }: OpenRecord, picks: ChangeFilter): void {
  for (const [path, notes] of state.withdrawn().entries())
    state.withdrawn().set(path, someOrNone(notes.filter(({ shares }) => !shares.some(picks))));
}

/** The branches that have some of these authors' lines. */
export function branchesOf({ onBranches = [] }: ChangedFile, change: { authors: string[] }): string[] | undefined {
  return someOrNone([...new Set(onBranches.flatMap((note) => (isOf(note, change) ? note.branch : [])))]);
}

function isOf({ shares }: OnBranch, change: { authors: string[] }): boolean {
  return shares.some((share) => sameAuthors(share, change));
}

function someOrNone<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined;
}
