/**
 * Which uncommitted lines `kiwi commit --branch` has put on a branch. A note lies in its file's entry. If the lines leave
 * the file and HEAD does not have them, it is kept as withdrawn, so that a later commit can take them off the branch too.
 */
import { type ChangeFilter, sameAuthors, stampsOf } from "../authorship/weave.js";
import { isAtOrBelow } from "../core/actors.js";
import { sameEntry, type TreeEntry } from "../git/objects.js";
import type { ForeseenWrite } from "../sessions/calls.js";
import type { FileState } from "./keep.js";
import type { OpenRecord } from "./open-record.js";
import { covers } from "./paths.js";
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
  /** They are no longer in the file. */
  isWithdrawn?: true;
  /** No edit or deletion by their author took them out. It may have been `git restore`, to make room for other work. */
  isCleared?: true;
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
  next: FileState,
): OnBranch[] | undefined {
  const { state } = record;
  const { path, head, file, weave, by, movedFrom } = next;
  if (!previous && !head && movedFrom !== undefined) {
    const atOldName = state.withdrawn().get(movedFrom) ?? [];
    const brought = atOldName.filter((note) => !note.head).map(({ isCleared, ...note }) => note);
    state.withdrawn().set(movedFrom, someOrNone([...atOldName.filter((note) => note.head), ...brought]));
    return someOrNone(brought.map(({ isWithdrawn, ...note }) => ({ ...note, isRenamed: true })));
  }
  const isRewritten = !previous || !sameEntry(file.info, previous.file);
  const ways = isRewritten ? waysOfWriting(record, path, by) : [];
  const discards = ways.includes("discard") || ways.includes("stash");
  const edits = !discards && ways.some((how) => how !== "git");
  const back = isRewritten && !ways.includes("edit") ? takeReturned(record, next) : [];
  if (!previous?.onBranches) return someOrNone(back);
  const [stamps, isSameHead] = [stampsOf(weave), sameEntry(head, previous.head)];
  const holds = (note: OnBranch): boolean =>
    stamps.some((stamp) => isOf(note, stamp) && ((isSameHead && !discards) || stamp.serial <= note.serial));
  for (const note of previous.onBranches.filter((each) => isSameHead && !holds(each))) {
    const isCleared = edits && by.every((writer) => isAuthor(note, writer)) ? undefined : true;
    state.withdrawn().set(path, [...(state.withdrawn().get(path) ?? []), { ...note, isWithdrawn: true, isCleared }]);
  }
  return someOrNone([...back, ...previous.onBranches.filter(holds)]);
}

/** The notes of cleared lines that are in the file again, as after `git stash pop`. */
function takeReturned({ state }: OpenRecord, { path, file, weave }: FileState): OnBranch[] {
  const notes = state.withdrawn().get(path);
  if (!notes) return [];
  const stamps = stampsOf(weave);
  const isBack = (note: OnBranch): boolean =>
    note.isCleared === true &&
    stamps.some((stamp) => isOf(note, stamp) && (stamp.serial <= note.serial || sameEntry(file.info, note.file)));
  state.withdrawn().set(path, someOrNone(notes.filter((note) => !isBack(note))));
  return notes.filter(isBack).map(({ isWithdrawn, isCleared, ...note }) => note);
}

/** How these writers' open calls were foreseen to change a file. */
function waysOfWriting({ state }: OpenRecord, path: string, writers: string[]): ForeseenWrite["how"][] {
  const writes = state.calls.flatMap(({ actor, foreseen }) => (writers.includes(actor) ? foreseen : []));
  return writes.flatMap((write) => (covers(write.path, path) ? write.how : []));
}

function isAuthor({ shares }: OnBranch, writer: string): boolean {
  return shares.some(({ authors }) =>
    authors.some((author) => isAtOrBelow(writer, author) || isAtOrBelow(author, writer)),
  );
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
