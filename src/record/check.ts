/**
 * Makes the marks answer to git, just before a diff, a commit or an undo. With no marks applied, a weave must give
 * HEAD's blob, and with all of them the working file. A wrong mark can then give a line to the wrong author, but can
 * never invent or drop one.
 */

import { blobOf, MODE, modeOf, partOf, textOf } from "../authorship/lines.js";
import { type ChangeFilter, fileLines, headLines, markOf, unionOf, type Weave } from "../authorship/weave.js";
import { KiwiError } from "../core/errors.js";
import { some } from "../core/quoting.js";
import { blobsToStage, filteredAmong, unreportedAmong } from "../git/add.js";
import { blobId, sameEntry } from "../git/objects.js";
import { commitMarkers } from "../sessions/commit-marker.js";
import { treeEntries } from "./head.js";
import { forgetChange } from "./keep.js";
import { isCrlfFormOf } from "./line-endings.js";
import type { OpenRecord } from "./open-record.js";
import { scan } from "./scan/scan.js";
import type { ChangedFile, TreeEntry } from "./storage/state.js";
import { readFile } from "./working-file.js";

const MOST_NAMED = 5;

export interface WovenFile {
  path: string;
  entry: ChangedFile;
  weave: Weave;
}

export interface CheckedFile extends WovenFile {
  /** Git converts it by more than line endings. */
  isFiltered: boolean;
  /** Its lines are not those that git stores, so it is one whole change. */
  isWhole: boolean;
  /** Git stores its CRLF as it is. */
  keepsCrlf: boolean;
}

/** Leaves out the files whose changes git does not report. Throws if the marks of another do not add up. */
export function checkAgainstGit(record: OpenRecord, candidates: WovenFile[]): CheckedFile[] {
  const { top } = record.repository;
  const options = { env: record.env };
  const pathsOf = (list: WovenFile[]): string[] => list.map(({ path }) => path);
  // Of a file that `git status` has just shown as changed, it has also given HEAD's entry.
  const listed = record.lastStatus?.head === record.head ? record.lastStatus?.files : undefined;
  const shown = new Map<string, TreeEntry | undefined>();
  for (const { path } of candidates) {
    const status = listed?.get(path);
    if (status && !status.isOnlyStaged && status.head !== "unknown") shown.set(path, status.head);
  }
  const toAsk = pathsOf(candidates).filter((path) => !shown.has(path));
  const unreported = unreportedAmong(top, toAsk, options);
  for (const path of unreported) forgetChange(record, path);
  const files = candidates.filter(({ path }) => !unreported.has(path));
  const filtered = filteredAmong(top, pathsOf(files), options);
  const heads = new Map([...shown, ...treeEntries(record, record.head, toAsk)]);
  // While a commit's hooks run, the files may not show what is really in them.
  const isCommitting = commitMarkers(record.repository).length > 0;

  const causes = new Map<string, string>();
  const sides = files.map((file) => {
    const { path, entry, weave } = file;
    const [head, present] = [sideOf(headLines(weave)), sideOf(fileLines(weave))];
    const working = readFile(record, path, entry.head);
    const isNewer = isCommitting || (working.stats?.ctimeMs ?? 0) > record.now;
    const isOnDisk = gives(present, working.info);
    if (!isOnDisk && !(isNewer && gives(present, entry.file))) causes.set(path, "the file");
    // Without CR or a filter, git stores the bytes as they are.
    const mayConvert = isOnDisk && (filtered.has(path) || present.content?.includes("\r\n"));
    return { file, head, present, content: mayConvert ? present.content : undefined };
  });
  const converted = sides.flatMap(({ file: { path }, content }) => (content ? { path, content } : []));
  const staged = blobsToStage(top, converted, options);

  const checked = sides.map(({ file, head, present, content }): CheckedFile => {
    const { path, entry } = file;
    const [inHead, toStage, isFiltered] = [heads.get(path), staged.get(path), filtered.has(path)];
    const dropsCr = content !== undefined && isCrlfFormOf(content, toStage);
    const isStoredAsIs = !content || blobId(content, toStage?.length) === toStage;
    const showsCrlfKept = isStoredAsIs && content?.includes("\r\n") === true;
    const isBlob = gives(head, inHead);
    const isHead = isBlob || (!showsCrlfKept && head.content !== undefined && isCrlfFormOf(head.content, inHead?.blob));
    const hasOtherLines = head.blob ? !present.blob : isFiltered && inHead !== undefined && !isHead;
    const isWhole = hasOtherLines || !(isStoredAsIs || dropsCr);
    // A whole change is committed as the file and undone by checking out HEAD's, so HEAD's lines play no part.
    const standsOnHead = isHead || isFiltered || head.blob !== undefined;
    if (!standsOnHead || head.mode !== inHead?.mode || !sameEntry(entry.head, inHead)) causes.set(path, "HEAD");
    const keepsCrlf = !isWhole && !dropsCr && (showsCrlfKept || (isBlob && head.content?.includes("\r\n") === true));
    return { ...file, isFiltered, isWhole, keepsCrlf };
  });
  if (causes.size > 0) throw mismatch(record, causes);
  return checked;
}

/** The other authors of a whole change in which the picked ones have a part. A mode is a change of its own. */
export function sharingWhole({ isWhole, weave }: CheckedFile, picks: ChangeFilter): string[] {
  const marks = isWhole ? weave.flatMap((line) => (partOf(line.text) === MODE ? [] : (markOf(line) ?? []))) : [];
  return marks.some(picks) ? unionOf([...new Set(marks)].flatMap((mark) => (picks(mark) ? [] : [mark.authors]))) : [];
}

/** One end of a weave. A file that has no lines is named by its `blob`. */
interface Side {
  mode?: string;
  blob?: string;
  content?: Buffer;
}

function sideOf(lines: string[]): Side {
  const blob = blobOf(lines);
  return { mode: modeOf(lines), blob, content: blob || lines.length === 0 ? undefined : textOf(lines) };
}

function gives({ mode, blob, content }: Side, entry: TreeEntry | undefined): boolean {
  return mode === entry?.mode && (content ? blobId(content, entry?.blob.length) : blob) === entry?.blob;
}

/** The error for marks that do not add up. The files are scanned again first, so that a retry can succeed. */
function mismatch(record: OpenRecord, causes: Map<string, string>): KiwiError {
  const { files } = record.state;
  for (const path of causes.keys()) {
    const entry = files.get(path);
    if (entry) files.set(path, { ...entry, signature: undefined, checked: undefined });
  }
  if (commitMarkers(record.repository).length === 0) scan(record, undefined);
  const list = some(
    [...causes].map(([path, side]) => `${path} did not match ${side}`),
    MOST_NAMED,
  );
  return new KiwiError("conflict", "the recorded changes do not add up to what git sees", {
    detail: `the record of ${list}. Nothing was changed, and kiwi has compared them afresh. See whose the lines are with kiwi status, then run this command again`,
  });
}
