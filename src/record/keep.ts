/** Enters a file's new state in the record, and keeps its version if the limits allow. */

import { encodeMarks, markOf, stampsOf, tally, type Weave } from "../authorship/weave.js";
import { blobId, sameEntry } from "../git/objects.js";
import { isBulk, type Sized } from "./bulk.js";
import { followNotes } from "./on-branch.js";
import type { OpenRecord } from "./open-record.js";
import { limitOnRoom } from "./retention.js";
import { type ChangedFile, type FileInfo, snapshotOf, type TreeEntry } from "./storage/state.js";
import { accessFor, type WorkingFile } from "./working-file.js";

const MIB = 1024 * 1024;
const MOST_NAMED = 3;

export interface FileState {
  path: string;
  head?: TreeEntry;
  file: WorkingFile;
  weave: Weave;
  by: string[];
  from?: string;
  /** Its last name, which HEAD need not have. */
  movedFrom?: string;
  inCrowd?: boolean;
}

/** Gives the reason if the version was not kept. */
export function enter(record: OpenRecord, next: FileState): string | undefined {
  const { path, head, file, weave, by, from, inCrowd } = next;
  const { state, now } = record;
  const previous = state.files.get(path);
  const isChanged = weave.some(markOf);
  const isSameVersion = previous !== undefined && sameEntry(previous.file, file.info);
  if (previous?.file && !previous.unkept && !(isSameVersion && isChanged)) {
    // A large log that has only grown holds all of its last version, which the next pruning then deletes.
    if (previous.file.size > record.limits.smallBytes && isChanged && startsWith(file, previous.file))
      state.summary.prunedAt = 0;
    else state.addToHistory({ path, ...snapshotOf(previous), until: now });
  }
  const onBranches = followNotes(record, previous, next);
  if (!isChanged) {
    state.files.set(path, undefined);
    return undefined;
  }
  const entry: ChangedFile = {
    head,
    file: file.info,
    tallies: tally(weave),
    ...(isSameVersion ? { by: previous.by, at: previous.at, forgotten: previous.forgotten } : { by, at: now }),
    signature: file.signature,
    checked: true,
    inCrowd: inCrowd || undefined,
    from: from ?? (sameEntry(head, previous?.head) ? previous?.from : undefined),
    onBranches,
  };
  const reason = entry.forgotten ? "they were forgotten" : store(record, path, entry, file, weave);
  if (reason) entry.unkept = true;
  state.files.set(path, entry);
  // The weaves of 30,000 files would fill the memory, and that of one author's file can be made again.
  if (entry.tallies.length > 1 || !reason) record.weaves.set(entry, weave);
  return isSameVersion || !file.info || !record.folder.isLocked ? undefined : reason;
}

function startsWith({ content }: WorkingFile, { size, blob }: FileInfo): boolean {
  return content !== undefined && content.length > size && blobId(content.subarray(0, size), blob.length) === blob;
}

/** For a file that has no change, though no line of it was lost. Its last version stays in the history. */
export function forgetChange(record: OpenRecord, path: string): void {
  enter(record, { path, file: { lines: [] }, weave: [], by: [] });
}

/** Why a version cannot be kept now. */
export function obstacleToKeeping(record: OpenRecord, version: Sized): string | undefined {
  const { fileBytes, versionsPerCall } = record.limits;
  if (version.size > fileBytes) return `a file may have at most ${fileBytes / MIB} MiB`;
  if (record.versionsLeft <= 0) return `one call keeps at most ${versionsPerCall.toLocaleString("en")} new versions`;
  if (!record.folder.isLocked) return "the record cannot be written";
  return limitOnRoom(record, version);
}

function store(
  record: OpenRecord,
  path: string,
  entry: ChangedFile,
  file: WorkingFile,
  weave: Weave,
): string | undefined {
  const { info, content } = file;
  if (info && !content && entry.inCrowd) return "there are too many new files";
  const isNew = !info || !record.versions.has(info.blob);
  const version: Sized = { size: info?.size ?? 0, inCrowd: entry.inCrowd };
  const obstacle = isNew ? obstacleToKeeping(record, version) : undefined;
  if (obstacle || (info && !content)) return obstacle ?? "there was no time to read them";

  if (isNew) record.versionsLeft--;
  const { summary } = record.state;
  const bytesBefore = summary.bytes;
  const access = accessFor(record, path, file.stats);
  let isStored = !info || !content || record.versions.store(info.blob, content, access, path);
  const stamps = stampsOf(weave);
  if (isStored && (entry.head || stamps.length > 1 || stamps[0]?.copied || stamps[0]?.corrected)) {
    const marks = encodeMarks(weave);
    entry.marks = blobId(marks);
    isStored = record.versions.store(entry.marks, marks, access, path);
  }
  if (isBulk(version, record.limits)) summary.bulkBytes = (summary.bulkBytes ?? 0) + summary.bytes - bytesBefore;
  return isStored ? undefined : "the record cannot be written";
}

/** Says what was not kept, in one sentence for each reason. */
export function reportUnkept(record: OpenRecord, unkept: Map<string, string[]>): void {
  for (const [reason, paths] of unkept) {
    const more = paths.length > MOST_NAMED ? ` and ${(paths.length - MOST_NAMED).toLocaleString("en")} more files` : "";
    record.folder.report(`did not keep a version of ${paths.slice(0, MOST_NAMED).join(", ")}${more}: ${reason}`);
  }
}
