/** When versions go: with age, for room, or when their file is to be forgotten. */

import fs from "node:fs";
import { attempt } from "../attempt.js";
import { worktreesOf } from "../git/repository.js";
import { namesIn, statOf } from "../workspace/stat.js";
import { BULK_SHARE, isBulk, type Sized } from "./bulk.js";
import { inputFile } from "./calls.js";
import { allLosses, isListed, isRestorable, type Loss, storedLosses } from "./losses.js";
import type { OpenRecord } from "./open-record.js";
import type { Snapshot } from "./storage/state.js";
import { roomFor } from "./storage/versions.js";
import { loggedWrites, replaceWrites } from "./writes.js";

const MIB = 1024 * 1024;
const PRUNE_EVERY_MS = 6 * 60 * 60 * 1000;
/** Pruning for room frees more than is needed, so that the next edit does not prune again. */
const PRUNED_TO = 0.75;
/** Old versions of bulk files (`bulk.ts`) may take this fraction of the room for bulk. The rest is for current ones. */
const BULK_HISTORY = 1 / 2;
/** Below this part of the limit, a copy does not look at what the other worktrees take. */
const SMALL = 1 / 32;

const allowances = new WeakMap<OpenRecord, number>();
const prunedForRoom = new WeakSet<OpenRecord>();

/** Names the limit that a new version would pass. Drops superseded versions if that helps. */
export function limitOnRoom(record: OpenRecord, version: Sized): string | undefined {
  const { state, limits } = record;
  const { summary } = state;
  const room = roomFor(version.size);
  const share = version.inCrowd ? BULK_SHARE.crowd : BULK_SHARE.all;
  const isPastShare = (): boolean =>
    isBulk(version, limits) && (summary.bulkBytes ?? 0) + room > allowanceOf(record) * share;
  const isPastTotal = (): boolean => summary.bytes + room > allowanceOf(record);
  if (summary.bytes + room <= limits.totalBytes * SMALL || !(isPastShare() || isPastTotal())) return undefined;
  if (summary.hasSuperseded && !prunedForRoom.has(record)) {
    prunedForRoom.add(record);
    prune(record, isPastTotal() ? allowanceOf(record) * PRUNED_TO - version.size : allowanceOf(record));
  }
  if (isPastShare()) return "large files and crowds of new ones have used up their part of the room";
  return isPastTotal() ? `all versions together may take at most ${limits.totalBytes / MIB} MiB` : undefined;
}

/** Worktrees share the limit. Each may use what the others leave, and at least an equal part. */
function allowanceOf(record: OpenRecord): number {
  let allowance = allowances.get(record);
  if (allowance === undefined) {
    const { totalBytes } = record.limits;
    const taken = record.others().reduce((sum, other) => sum + other.state.summary.bytes, 0);
    allowance = Math.max(totalBytes - taken, totalBytes / Math.max(1, worktreesOf(record.repository).length));
    allowances.set(record, allowance);
  }
  return allowance;
}

export function pruneIfDue(record: OpenRecord): void {
  const { bytes, prunedBytes = 0, hasSuperseded } = record.state.summary;
  // A file that is rewritten often would otherwise fill the room before its own limit is applied.
  if (hasSuperseded && bytes - prunedBytes > record.limits.pathBytes) prune(record, allowanceOf(record));
  if (Math.abs(record.now - record.state.summary.prunedAt) <= PRUNE_EVERY_MS || !record.folder.isLocked) return;
  for (const other of record.others()) {
    if (isSpent(other)) attempt(() => fs.rmSync(other.folder.path, { recursive: true }));
  }
  prune(record, allowanceOf(record));
}

/** The record of a worktree that git no longer has is kept only as long as lines that went with it can be restored. */
function isSpent(record: OpenRecord): boolean {
  const { repository, state, folder, now, limits } = record;
  if (fs.existsSync(repository.gitFolder)) return false;
  const isRecent = now - (statOf(folder.path)?.mtimeMs ?? 0) <= limits.keptMs;
  return !allLosses(record).some(isRestorable) && !(isRecent && state.files.entries().length > 0);
}

/**
 * Keeps these, each kind newest first, while they fit:
 *
 * 1. The present versions. Those of bulk must fit in its part of the room.
 * 2. Those that hold listed losses, small ones first.
 * 3. The others, small ones first.
 */
function prune(record: OpenRecord, room: number): void {
  const { state, versions, folder, now, limits } = record;
  const [history, losses] = [state.history(), storedLosses(record)];
  if (!folder.isLocked) return;
  const bulkRoom = allowanceOf(record) * BULK_SHARE.all;
  const kept = new Set<string>();
  const bytesByPath = new Map<string, number>();
  let [bytes, bulkBytes] = [0, 0];
  const isBulky = ({ file, inCrowd }: Snapshot): boolean => isBulk({ size: file?.size ?? 0, inCrowd }, limits);
  const keep = (ids: string[], bulky: boolean, fits: (needed: number) => boolean): boolean => {
    const fresh = ids.filter((id) => !kept.has(id));
    const needed = fresh.reduce((sum, id) => sum + versions.roomOf(id), 0);
    if (needed > 0 && !fits(needed)) return false;
    for (const id of fresh) kept.add(id);
    bytes += needed;
    if (bulky) bulkBytes += needed;
    return true;
  };
  const keepPast = (path: string, snapshot: Snapshot, ids: string[], time: number, isLost = false): boolean => {
    const [bulky, taken, start] = [isBulky(snapshot), bytesByPath.get(path) ?? 0, bytes];
    const fits = (needed: number): boolean =>
      bytes + needed <= room &&
      (taken < limits.pathBytes || (isLost && !bulky)) &&
      (!bulky || bulkBytes + needed <= bulkRoom * (isLost ? 1 : BULK_HISTORY));
    if (now - time > limits.keptMs || !keep(ids, bulky, fits)) return false;
    bytesByPath.set(path, taken + bytes - start);
    return true;
  };

  for (const [path, entry] of state.files.entries()) {
    const bulky = isBulky(entry);
    const fits = (needed: number): boolean => !bulky || bulkBytes + needed <= bulkRoom || entry.tallies.length > 1;
    if (!(entry.unkept && entry.inCrowd) && !keep(idsOf(entry), bulky, fits)) {
      state.files.set(path, { ...entry, marks: undefined, unkept: true });
    }
  }
  const newestFirst = losses
    .flatMap(({ path, list }) => list.map((each) => ({ path, each })))
    .sort((a, b) => b.each.at - a.each.at);
  const staying = new Set<Loss | Snapshot>();
  const keepLosses = (bulky: boolean, isLost: boolean): void => {
    for (const { path, each } of newestFirst) {
      if (isBulky(each.before) !== bulky || isListed(each) !== isLost) continue;
      if (keepPast(path, each.before, idsOfLoss(each), each.at, isLost)) staying.add(each);
    }
  };
  for (const bulky of [false, true]) keepLosses(bulky, true);
  for (const bulky of [false, true]) {
    for (const each of history.toReversed()) {
      if (isBulky(each) === bulky && keepPast(each.path, each, idsOf(each), each.until)) staying.add(each);
    }
    keepLosses(bulky, false);
  }
  const writes = loggedWrites(record).filter(({ at }) => now - at <= limits.keptMs);
  // The history has neither a deleted file's marks, nor those that a commit has replaced.
  for (const { path, at, before, after } of writes.toReversed()) {
    for (const each of [before, after]) if (each?.marks) keepPast(path, each, [each.marks], at);
  }
  replaceWrites(record, writes);
  for (const id of versions.inUse) keep([id], versions.roomOf(id) > limits.smallBytes, () => true);

  for (const name of versions.names()) if (!kept.has(name)) versions.remove(name);
  state.replaceHistory(history.filter((each) => staying.has(each)));
  for (const { table, path, list } of losses) {
    const left = list.filter((each) => staying.has(each));
    if (left.length < list.length) table.set(path, left.length > 0 ? left : undefined);
  }
  removeLeftovers(record);
  Object.assign(state.summary, { bytes, bulkBytes, prunedBytes: bytes, prunedAt: now });
}

/** Deletes all that is kept of the picked files, and gives the number of their versions. They keep their authors. */
export function forgetVersions(record: OpenRecord, picks: (path: string) => boolean): number {
  const { state, versions } = record;
  const history = state.history();
  const forgotten = new Set<string>();
  const kept = new Set<string>();
  const sort = (path: string, snapshot: Snapshot, ids = idsOf(snapshot)): void => {
    if (!picks(path)) for (const id of ids) kept.add(id);
    else if (snapshot.file && versions.has(snapshot.file.blob)) forgotten.add(snapshot.file.blob);
  };
  for (const snapshot of history) sort(snapshot.path, snapshot);
  for (const { table, path, list } of storedLosses(record)) {
    for (const loss of list) sort(path, loss.before, idsOfLoss(loss));
    if (picks(path)) table.set(path, undefined);
  }
  for (const [path, entry] of state.files.entries()) {
    sort(path, entry);
    if (!picks(path)) continue;
    // Marks hold the text of removed lines, so they are kept only if all of those are in HEAD anyway.
    const holdsOnlyHead = record.weaveOf(entry)?.every(({ added, removed }) => !(added && removed));
    const marks = holdsOnlyHead ? entry.marks : undefined;
    if (marks) kept.add(marks);
    state.files.set(path, { ...entry, marks, unkept: true, forgotten: true });
  }
  for (const name of versions.names()) {
    const room = kept.has(name) ? 0 : versions.roomOf(name);
    if (room > 0 && versions.remove(name)) state.summary.bytes = Math.max(0, state.summary.bytes - room);
  }
  // What is left of bulk is counted again by the next scan.
  if (state.summary.bulkBytes) state.summary.prunedAt = 0;
  state.replaceHistory(history.filter(({ path }) => !picks(path)));
  removeLeftovers(record);
  return forgotten.size;
}

/** What killed processes left behind. */
function removeLeftovers({ folder, state }: OpenRecord): void {
  const inputs = state.calls.map(inputFile);
  for (const name of namesIn(folder.path)) {
    if (name.endsWith(".tmp") || (name.startsWith("call-") && !inputs.includes(name))) folder.remove(name);
  }
}

function idsOf({ file, marks }: Snapshot): string[] {
  return [file?.blob, marks].filter((id) => id !== undefined);
}

function idsOfLoss({ before, after }: Loss): string[] {
  return typeof after === "object" ? [...idsOf(before), after.blob] : idsOf(before);
}
