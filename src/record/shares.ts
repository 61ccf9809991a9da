/** Reads the record: whose each change is, what an edit would hit, and HEAD with only some authors' changes. */

import { describe, quote } from "../authorship/describe.js";
import { applyEdit, type Edit } from "../authorship/edit.js";
import { languageOf } from "../authorship/layout/languages.js";
import { matchingLines } from "../authorship/line-diff.js";
import { blobOf, type FileMode, isText, linesOf, modeOf, sameLines, textOf } from "../authorship/lines.js";
import { restsOn, rewordedBy } from "../authorship/separate.js";
import {
  type ChangeFilter,
  fileLines,
  headLines,
  isOneAgent,
  type Line,
  type Stamp,
  sameAuthors,
  shareOf,
  type Tally,
  tally,
  unionOf,
  type Weave,
  withoutUnreplaced,
} from "../authorship/weave.js";
import { applyWrite, weaveOf } from "../authorship/write.js";
import { badInput } from "../core/errors.js";
import { blobId } from "../git/objects.js";
import { groupBy } from "../maps.js";
import type { FileChange } from "../work/api.js";
import { type CheckedFile, checkAgainstGit, sharingWhole } from "./check.js";
import { checkedOut, linesOfEntries } from "./head.js";
import { branchesOf } from "./on-branch.js";
import { jointStamp, type OpenRecord } from "./open-record.js";
import { covers, isFolder } from "./paths.js";
import { type ChangedFile, type Snapshot, UNREAD } from "./storage/state.js";
import { readContent, readFile, statFile } from "./working-file.js";

/** The uncommitted lines that one author added or removed in one file. */
export interface Change {
  path: string;
  /** One author if that is certain, or else each possible one. */
  authors: string[];
  certain: boolean;
  kind?: FileChange;
  /** The branches that `kiwi commit --branch` has put some of its lines on. */
  branches?: string[];
  added: number;
  removed: number;
  /** When its latest line was seen. */
  at: number;
  /** The file's `ctimeMs` at that time. */
  ctime: number;
  /** Its `-` and `+` lines, with line numbers. They may be a person's, so a hook never shows them. */
  diff(): string;
  /** The same for a model, with only the numbers of lines that no agent wrote. */
  quote(): string;
}

/** One file of HEAD, with only some authors' changes. */
export interface Share {
  path: string;
  /** HEAD's entry. Absent if the file is new. */
  head?: { mode: FileMode; blob: string };
  /** Absent if they deleted the file. */
  after?: FileContent;
  /** The other authors whose uncommitted lines theirs rest on. If there are any, `after` must not be committed. */
  restsOn: string[];
  /** `git add` would store its CRLF as it is. */
  keepsCrlf?: boolean;
  /** The file is one whole change of several authors, so `after` has the others' lines too. */
  includesOthers?: boolean;
  /** The agents that have since reworded lines which `after` has in their earlier form. */
  rewordedBy?: string[];
}

/** A file as it lies in the working tree, before git's line-end conversion and filters. A link's content is its target. */
export interface FileContent {
  mode: FileMode;
  content: Buffer;
}

/** One file before and after a change. Each is absent where there was no file. */
export interface FileStep {
  path: string;
  before?: FileContent;
  after?: FileContent;
}

/** Sorted by path. */
function changedFilesAt({ state }: OpenRecord, paths?: string[]): [string, ChangedFile][] {
  const named = new Set(paths);
  const folders = paths?.filter(isFolder) ?? [""];
  const entries =
    folders.length > 0
      ? state.files.entries().filter(([path]) => named.has(path) || folders.some((folder) => covers(folder, path)))
      : [...named].flatMap((path): [string, ChangedFile][] => {
          const entry = state.files.get(path);
          return entry ? [[path, entry]] : [];
        });
  return entries.sort(([a], [b]) => (a < b ? -1 : 1));
}

/** The files in which the filter picks a change, checked against git. Every diff, commit and undo starts here. */
export function pickedFiles(record: OpenRecord, picks: ChangeFilter, paths?: string[]): CheckedFile[] {
  const files = changedFilesAt(record, paths).flatMap(([path, entry]) =>
    entry.tallies.some(picks) ? { path, entry } : [],
  );
  const weaves = presentWeaves(record, files);
  return checkAgainstGit(
    record,
    files.map((file) => ({ ...file, weave: weaves.get(file.path) ?? [] })),
  );
}

/** What was not kept is made again from the file itself, and from HEAD. */
function presentWeaves(record: OpenRecord, files: { path: string; entry: ChangedFile }[]): Map<string, Weave> {
  const weaves = new Map<string, Weave>();
  const missing = files.flatMap(({ path, entry }) => {
    const kept = record.weaveOf(entry);
    const file = kept ? undefined : readFile(record, path, entry.head);
    const weave = kept ?? (file?.info?.blob === entry.file?.blob ? record.weaveOf(entry, file?.lines) : undefined);
    if (weave) weaves.set(path, weave);
    return weave || !file ? [] : { path, entry, file };
  });
  const heads = linesOfEntries(
    record,
    missing.flatMap(({ path, entry, file }) => (entry.head ? { path, entry: entry.head, file } : [])),
  );
  for (const { path, entry, file } of missing) {
    weaves.set(path, weaveOf(heads.get(path) ?? [], file.lines, jointStamp(entry)));
  }
  return weaves;
}

export function presentWeave(record: OpenRecord, path: string, entry: ChangedFile): Weave {
  return presentWeaves(record, [{ path, entry }]).get(path) ?? [];
}

/** As of the last scan, sorted by path. */
export function changesAt(record: OpenRecord, paths?: string[]): Change[] {
  return changedFilesAt(record, paths).flatMap(([path, entry]) =>
    entry.tallies.map((each) => ({
      ...changeOf(path, each, () => presentWeave(record, path, entry)),
      kind: kindOf(entry),
      branches: branchesOf(entry, each),
      ...withoutQuoteIfUnkept(entry),
    })),
  );
}

/** As `changesAt`, but a line that only came along with a rename counts as neither added nor removed. */
export function changesBeyondRenames(record: OpenRecord): Change[] {
  const changes = changesAt(record);
  const renames = changes.filter(({ kind }) => kind === "renamed");
  const removals = groupBy(renames.length > 0 ? changes : [], ({ path, kind }) => kind === "deleted" && path);
  for (const added of renames) {
    const entry = record.state.files.get(added.path);
    const removed = removals.get(entry?.from ?? "")?.find((each) => sameAuthors(each, added));
    const origin = removed && record.state.files.get(removed.path);
    if (!entry || !origin) continue;
    const moved =
      origin.head?.blob === entry.file?.blob
        ? Math.min(added.added, removed.removed)
        : movedLines(record, entry, presentWeave(record, added.path, entry)).size;
    added.added = Math.max(0, added.added - moved);
    removed.removed = Math.max(0, removed.removed - moved);
  }
  return changes;
}

/** The lines of a renamed file that its mover only brought along from HEAD. */
function movedLines(record: OpenRecord, { from, head }: ChangedFile, weave: Weave): Set<Line | undefined> {
  const origin = from === undefined || head ? undefined : record.state.files.get(from);
  if (from === undefined || !origin || origin.file) return new Set();
  const before = presentWeave(record, from, origin);
  const mover = before[0]?.removed;
  const old = before.filter(({ text, added, removed }) => isText(text) && !added && sameAuthors(removed, mover));
  const fresh = weave.filter(({ text, added }) => isText(text) && sameAuthors(added, mover));
  const pairs = matchingLines(
    old.map(({ text }) => text),
    fresh.map(({ text }) => text),
  );
  return new Set([...pairs].map(([, position]) => fresh[position]));
}

/**
 * The changes whose lines this edit would remove, alter or bring back, each cut down to those lines. `undefined` if
 * the edit does not apply to the file as it is.
 */
export function changesHitBy(record: OpenRecord, path: string, edit: Edit): Change[] | undefined {
  const entry = record.state.files.get(path);
  const weave = entry && presentWeave(record, path, entry);
  const present = weave
    ? fileLines(weave)
    : (record.cleanFiles.get(path)?.lines ?? readFile(record, path, undefined).lines);
  const edited = applyEdit(textOf(present), edit);
  if (!edited || !weave) return edited && [];

  const { content, struck } = edited;
  const after = linesOf(modeOf(present) ?? "100644", blobId(content, record.head?.length), content);
  // The edit is judged as that of an agent which has no line in the file.
  const { lost } = applyWrite(weave, after, { stamp: { authors: [""], serial: 0, at: 0, ctime: 0 }, struck });
  const moved = movedLines(record, entry, weave);
  const hit = new Set(lost.filter((line) => !moved.has(line)));
  return tally([...hit]).map((each) => ({ ...changeOf(path, each, () => weave, hit), ...withoutQuoteIfUnkept(entry) }));
}

/** Where a version was not kept, neither were the marks that tell which lines a person corrected. */
function withoutQuoteIfUnkept({ unkept }: ChangedFile): Partial<Change> {
  return unkept ? { quote: () => "" } : {};
}

function kindOf({ head, file, from }: ChangedFile): Change["kind"] {
  if (!file) return "deleted";
  if (!head) return from ? "renamed" : "new";
  if (head.mode !== file.mode) return "mode";
  return file.opaque && file.mode !== "120000" && !file.blob.startsWith(UNREAD) ? "binary" : undefined;
}

function changeOf(path: string, counts: Tally, weave: () => Weave, among?: Set<Line>): Change {
  const picks = (stamp: Stamp, line: Line): boolean => (among?.has(line) ?? true) && sameAuthors(stamp, counts);
  const certain = counts.authors.length === 1;
  return { path, ...counts, certain, diff: () => describe(weave(), picks), quote: () => quote(weave(), picks) };
}

/** Each file in which the filter picks a change, as of the last scan. */
export function sharesOf(record: OpenRecord, picks: ChangeFilter, paths?: string[]): Share[] {
  return pickedFiles(record, picks, paths).flatMap((file): Share | [] => {
    const { path, entry, keepsCrlf } = file;
    // A record of kiwi 0.2 may still hold lines that were removed and not replaced.
    const weave = withoutUnreplaced(file.weave);
    const inWhole = sharingWhole(file, picks);
    const lines = inWhole.length > 0 ? fileLines(weave) : shareOf(weave, picks);
    const rewordings = rewordedBy(weave, picks);
    // An author commits its earlier form in place of another agent's, but never of text that may be a person's.
    const needed = [...restsOn(weave, picks, languageOf(path)), ...rewordings.filter((stamp) => !isOneAgent(stamp))];
    const others = unionOf([...needed.map(({ authors }) => authors), inWhole]);
    // An author who only took out another's uncommitted lines has changed nothing of HEAD.
    if (others.length === 0 && sameLines(lines, headLines(weave))) return [];
    // In another's new file, the lines have no mode of their own.
    const shown = others.length > 0 && !modeOf(lines) ? [`mode ${entry.file?.mode ?? "100644"}`, ...lines] : lines;
    const after = contentOf(record, path, entry, shown);
    const reworders = unionOf(rewordings.filter(isOneAgent).map(({ authors }) => authors));
    return {
      path,
      head: entry.head,
      after,
      restsOn: others,
      rewordedBy: reworders,
      keepsCrlf,
      includesOthers: inWhole.length > 0,
    };
  });
}

/** The file that these lines of a snapshot's weave make. */
export function contentOf(
  record: OpenRecord,
  path: string,
  { head, file }: Partial<Snapshot>,
  lines: string[],
): FileContent | undefined {
  const [mode, blob] = [modeOf(lines), blobOf(lines)];
  if (!mode || !blob) return mode && { mode, content: textOf(lines) };
  let content = record.versions.read(blob);
  if (!content && readFile(record, path, head).info?.blob === blob) {
    const stats = statFile(record, path);
    content = stats && readContent(record, path, stats);
  }
  // HEAD's content is named by its blob, or by the file that it was first seen as.
  if (!content && head && blob !== file?.blob) content = checkedOut(record, path, head, { timeout: undefined });
  if (!content && !blob.startsWith(UNREAD)) content = checkedOut(record, path, { mode, blob });
  if (!content) throw badInput(`the content of ${path} was not kept`);
  return { mode, content };
}
