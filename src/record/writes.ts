/**
 * The log of agents' writes: which version of a file each one replaced, and with which. A weave forgets the lines that
 * their own author has rewritten, so this is how a turn is taken back. It holds none of a file's content.
 */

import { stampsOf, unionOf, type Weave } from "../authorship/weave.js";
import { isAtOrBelow, OUTSIDE } from "../core/actors.js";
import { sameEntry } from "../git/objects.js";
import type { OpenRecord } from "./open-record.js";
import { type Snapshot, snapshotOf } from "./storage/state.js";

const LOG = "writes";

/** What one scan found in one file. */
export interface LoggedWrite {
  path: string;
  at: number;
  /** Each writer. Several names stand for one that is uncertain. */
  writers: string[][];
  /** Each is absent where the file was as in HEAD. */
  before?: Snapshot;
  after?: Snapshot;
  /** HEAD's file changed too. */
  headMoved?: true;
  /** Its turn was undone. */
  undone?: true;
}

interface Found extends Pick<Snapshot, "head" | "by"> {
  path: string;
  before?: Snapshot;
  weave: Weave;
}

/** Call it once the file's new state is entered. */
export function logWrite(record: OpenRecord, { path, head, before, weave, by }: Found): void {
  const fresh = stampsOf(weave).filter(({ at }) => at === record.now);
  const lists = fresh.length > 0 ? fresh.map(({ authors }) => authors) : [unionOf([by])];
  const writers = [...new Map(lists.map((authors) => [authors.join(), authors])).values()];
  if (writers.flat().every((author) => author === OUTSIDE)) return;
  const after = record.state.files.get(path);
  const write: LoggedWrite = {
    ...{ path, at: record.now, writers },
    before: before && snapshotOf(before),
    after: after && snapshotOf(after),
    headMoved: (before && !sameEntry(before.head, head)) || undefined,
  };
  record.folder.append(LOG, [write]);
}

/** Oldest first. */
export function loggedWrites({ folder }: OpenRecord): LoggedWrite[] {
  return folder.readLog<LoggedWrite>(LOG).filter(({ writers }) => Array.isArray(writers));
}

export function replaceWrites({ folder }: OpenRecord, writes: LoggedWrite[]): void {
  folder.replaceLog(LOG, writes);
}

/** When an actor or its sub-agents began the work that is still uncommitted, if the log reaches back that far. */
export function workBeganAt(record: OpenRecord, actor: string): number | undefined {
  const isOwn = (authors: string[]): boolean => authors.some((author) => isAtOrBelow(author, actor));
  const hasWork = (snapshot?: Snapshot): boolean => snapshot?.tallies.some(({ authors }) => isOwn(authors)) === true;
  const starts = loggedWrites(record).filter(({ before, after }) => !hasWork(before) && hasWork(after));
  const latest = new Set(new Map(starts.map((write) => [write.path, write])).values());
  return starts.find((write) => latest.has(write) && hasWork(record.state.files.get(write.path)))?.at;
}
