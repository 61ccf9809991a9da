/** Takes some authors' changes out of the files, and leaves the others'. */

import { beforeMove } from "../authorship/carry.js";
import { languageOf } from "../authorship/layout/languages.js";
import { blobOf, modeOf, sameLines, textOf } from "../authorship/lines.js";
import { restsOn } from "../authorship/separate.js";
import {
  afterUndo,
  type ChangeFilter,
  fileLines,
  headLines,
  markOf,
  sameAuthors,
  stampsOf,
  unionOf,
  type Weave,
} from "../authorship/weave.js";
import { KiwiError } from "../core/errors.js";
import { blobId } from "../git/objects.js";
import { unfinishedIn } from "../git/unfinished.js";
import { type CheckedFile, sharingWhole } from "./check.js";
import { checkedOut } from "./head.js";
import { withMergedLinesApart } from "./merged-lines.js";
import type { OpenRecord } from "./open-record.js";
import { type Plan, type Rewrite, type RewriteOptions, rewrite } from "./rewrite.js";
import { contentOf, type FileContent, pickedFiles } from "./shares.js";

type UndoOptions = RewriteOptions & { paths?: string[] };

/** Takes the picked changes out of the files, as of the last scan. */
export function undo(record: OpenRecord, picks: ChangeFilter, options: UndoOptions): Rewrite {
  const files = pickedFiles(record, picks, options.paths);
  const { command } = unfinishedIn(record.repository) ?? {};
  if (!command || files.length === 0) return undoIn(record, files, picks, options);
  const gits = new Set<object>();
  const isOwn: ChangeFilter = (change) => !gits.has(change) && picks(change);
  const own = withMergedLinesApart(record, files, gits).filter(({ weave }) => stampsOf(weave).some(isOwn));
  if (own.length > 0) return undoIn(record, own, isOwn, options);
  throw new KiwiError("conflict", "nothing to undo", {
    detail: `those changes came with the unfinished ${command}. git ${command} --abort takes them back`,
  });
}

function undoIn(record: OpenRecord, picked: CheckedFile[], picks: ChangeFilter, options: UndoOptions): Rewrite {
  const files = new Map(picked.map((file) => [file.path, file]));
  const plans = new Map<string, Plan>();
  const conflicts: Rewrite["conflicts"] = [];
  const movedBack: Plan[] = [];
  for (const file of files.values()) {
    const { path, entry } = file;
    const origin = entry.from === undefined ? undefined : files.get(entry.from);
    const isTaken = movedBack.some((plan) => plan.path === origin?.path);
    const atOrigin = origin && !isTaken && !entry.head ? weaveAtOrigin(file, origin, picks) : undefined;
    const inWhole = atOrigin ? [] : sharingWhole(file, picks);
    const resting = unionOf([
      movedOver(record, file, picks) ?? restingOn(path, atOrigin ?? file.weave, picks),
      inWhole,
    ]);
    if (resting.length > 0) conflicts.push({ path, authors: resting });
    else if (origin && atOrigin) {
      // Others' lines go back to the old path, as they came along with the move.
      const weave = afterUndo(atOrigin, picks);
      const content = contentOf(record, path, entry, fileLines(weave));
      const plan = planOf(file, picks);
      const lost = new Set(plan.lost);
      plans.set(path, { ...plan, weave: [], carried: file.weave.filter((line) => markOf(line) && !lost.has(line)) });
      const permissions = entry.file?.mode === content?.mode ? entry.file?.permissions : undefined;
      movedBack.push({ ...planOf(origin, picks), weave, content, permissions });
    } else {
      const weave = afterUndo(file.weave, picks);
      const lines = fileLines(weave);
      const isHead = lines.length > 0 && sameLines(lines.slice(1), headLines(weave).slice(1));
      const content = isHead ? headContent(record, file, lines) : contentOf(record, path, entry, lines);
      plans.set(path, { ...planOf(file, picks), weave, content });
    }
  }
  for (const plan of movedBack) plans.set(plan.path, plan);
  return rewrite(record, [...plans.values()], conflicts, options);
}

function planOf({ path, entry, weave: present }: CheckedFile, picks: ChangeFilter): Omit<Plan, "weave"> {
  const lost = present.filter((line) => {
    const mark = markOf(line);
    return mark && picks(mark);
  });
  const authors = unionOf(entry.tallies.filter(picks).map((each) => each.authors));
  return { path, head: entry.head, present, authors, lost };
}

/** The other authors whose lines make no sense without the picked ones. */
function restingOn(path: string, weave: Weave, picks: ChangeFilter): string[] {
  if (restsOn(weave, (stamp) => !picks(stamp), languageOf(path)).length === 0) return [];
  const stamps = stampsOf(weave).filter((stamp) => !picks(stamp));
  const others = [...new Map(stamps.map((stamp) => [stamp.authors.join(), stamp])).values()];
  const resting = others.filter((other) => restsOn(weave, (stamp) => sameAuthors(stamp, other)).some(picks));
  return unionOf((resting.length > 0 ? resting : others).map(({ authors }) => authors));
}

/** The other authors of a file that the picked ones moved over a file of HEAD. Their lines would be left in the wrong one. */
function movedOver(
  record: OpenRecord,
  { entry: { head, from, tallies } }: CheckedFile,
  picks: ChangeFilter,
): string[] | undefined {
  const origin = head && from !== undefined ? record.state.files.get(from) : undefined;
  if (!origin || origin.file || !origin.tallies.every(picks)) return undefined;
  return unionOf(tallies.filter((each) => !picks(each)).map((each) => each.authors));
}

/** For a moved text file whose move is undone: its weave at the old path, with the others' lines. */
function weaveAtOrigin({ entry, weave }: CheckedFile, origin: CheckedFile, picks: ChangeFilter): Weave | undefined {
  const mover = origin.weave[0]?.removed;
  const isMove = mover && !origin.entry.file && origin.entry.tallies.every(picks);
  // The lines of a filtered file that was deleted may be those of its blob.
  if (!isMove || entry.tallies.every(picks) || entry.file?.opaque || origin.isFiltered) return undefined;
  return beforeMove(weave, headLines(origin.weave), mover, picks);
}

/**
 * HEAD's file as it lay in the working tree. The record's lines serve if they were seen there. They may also be the
 * blob's own, such as an LFS pointer or ciphertext, and then git checks the file out.
 */
function headContent(
  record: OpenRecord,
  { path, entry, isFiltered }: CheckedFile,
  lines: string[],
): FileContent | undefined {
  const [{ head, file }, mode, blob] = [entry, modeOf(lines), blobOf(lines)];
  if (!head || !mode || (file && !isFiltered && !blob)) return contentOf(record, path, entry, lines);
  const seen = blob ? record.versions.read(blob) : textOf(lines);
  if (seen && blobId(seen, head.blob.length) !== head.blob) {
    const stored = record.git(["hash-object", `--path=${path}`, "--stdin"], { input: seen, timeout: undefined });
    if (stored.stdout.toString().trim() === head.blob) return { mode, content: seen };
  }
  const content = checkedOut(record, path, head, { timeout: undefined });
  if (content) return { mode, content };
  throw new KiwiError("unavailable", `git cannot check out ${path}`, {
    detail: "its filter failed, as when Git LFS cannot fetch the content; no file was changed",
  });
}
