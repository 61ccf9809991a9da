/**
 * Brings a weave up to date with a new version of its file. Afterwards the weave still holds HEAD's lines, and holds the
 * new version's. The difference is the writer's, but for new layout and a person's corrections, which stay with the
 * author of the code.
 */

import { align, type PlacedHunk } from "./align.js";
import { type Corrector, withCorrections } from "./corrections.js";
import { applyHunk } from "./hunk.js";
import { withImportsSorted } from "./layout/imports.js";
import type { Language } from "./layout/languages.js";
import { alignLayout } from "./layout/relayout.js";
import { isLaidOutIn, MOST_SEARCHED } from "./likeness.js";
import type { Hunk } from "./line-diff.js";
import {
  blobOf,
  isDistinctive,
  isLoneLine,
  isText,
  loneInCrlf,
  partOf,
  sameLines,
  usesCrlf,
  withEnding,
} from "./lines.js";
import {
  fileLines,
  headLines,
  type Line,
  markOf,
  type Stamp,
  sameAuthors,
  unmarked,
  type Weave,
  withoutUnreplaced,
} from "./weave.js";

/** How far below a hunk the rewording of one of its lines is looked for. */
const FOLLOWING = 5;

export interface Write extends Corrector {
  /** Where an edit struck that quoted what it replaced. */
  struck?: Hunk[];
  /** Without it, every line that differs is the writer's. */
  language?: Language;
}

export interface Written {
  weave: Weave;
  /** The lines of the earlier weave whose change is no longer in the file, the writer's own among them. */
  lost: Line[];
}

export function applyWrite(weave: Weave, after: string[], write: Write): Written {
  if (sameLines(after, headLines(weave))) {
    return { weave: unmarked(after), lost: weave.filter(markOf) };
  }
  const present = fileLines(weave);
  // A lone line takes the ending of the lines that it loses or gains, so that it does not count as changed.
  if (isLoneLine(after)) {
    const isCrlf = isLoneLine(present)
      ? weave.some(({ text, removed }) => text === "cut 2" && !removed)
      : usesCrlf(present);
    return applyHunks(weave, isCrlf ? loneInCrlf(after) : after, write);
  }
  if (!isLoneLine(present)) return applyHunks(weave, after, write);
  const converted = weave.map((line) => ({ ...line, text: withEnding(line.text, usesCrlf(after) ? "\r\n" : "\n") }));
  const isSame = [headLines, fileLines].every((linesOf) => sameLines(linesOf(converted), linesOf(weave)));
  if (!isSame) return applyHunks(weave, after, write);
  const written = applyHunks(converted, after, write);
  const lost = new Set<Line | undefined>(written.lost);
  return { ...written, lost: weave.filter((_, index) => lost.has(converted[index])) };
}

function applyHunks(earlier: Weave, after: string[], write: Write): Written {
  const { stamp, struck, language } = write;
  const isWhole = [after, fileLines(earlier)].some((lines) => lines.length === 0 || blobOf(lines) !== undefined);
  const isShared = !isWhole && earlier.some((line) => markOf(line) && !sameAuthors(markOf(line), stamp));
  const weave = isShared && language && !struck ? withImportsSorted(earlier, after) : earlier;
  const present = weave.filter((line) => !line.removed);
  const positions = weave.flatMap((line, index) => (line.removed ? [] : index));
  let hunks: PlacedHunk[] = align(present, after, stamp, struck);
  const hitsOthers = ({ oldStart, oldEnd }: Hunk): boolean =>
    present.slice(oldStart, oldEnd).some(({ added }) => added && !sameAuthors(added, stamp));
  // Each line of HEAD has to lie beside its new form, so that its removal passes to whoever deletes that.
  const laysOutSeveral = ({ oldStart, oldEnd, newStart, newEnd }: Hunk): boolean => {
    const old = present.slice(oldStart, oldEnd).flatMap(({ text, added }) => (added ? [] : text));
    if (old.length < 2) return false;
    return old.filter(isDistinctive).some(isLaidOutIn(after.slice(newStart, newEnd), old.length <= MOST_SEARCHED));
  };
  const layoutMatters = struck
    ? isShared && hunks.some(hitsOthers)
    : !isWhole && hunks.some((hunk) => isShared || laysOutSeveral(hunk));
  if (language && layoutMatters) {
    hunks = withCorrections(weave, after, alignLayout(weave, after, hunks, { stamp, language }), write);
  }

  const staying = stayingWrites(present, hunks);
  const result: Written = { weave: [], lost: [] };
  let next = 0;
  const keepUntil = (end: number): void => {
    for (const line of weave.slice(next, end)) result.weave.push(line);
    next = end;
  };
  hunks.forEach((hunk, index) => {
    const fresh = after.slice(hunk.newStart, hunk.newEnd);
    const part = partOf(fresh[0] ?? present[hunk.oldStart]?.text ?? "");
    // The hunk takes in the removed lines on both sides of it. Between two hunks, they go with the second.
    const following = hunks[index + 1];
    const isMet = following?.oldStart === hunk.oldEnd && following.oldEnd > hunk.oldEnd && hunk.oldEnd > hunk.oldStart;
    let start = Math.max(next, (positions[hunk.oldStart - 1] ?? -1) + 1);
    let end = isMet ? (positions[hunk.oldEnd - 1] ?? 0) + 1 : (positions[hunk.oldEnd] ?? weave.length);
    while (start < end && partOf(weave[start]?.text ?? "") < part) start++;
    while (end > start && partOf(weave[end - 1]?.text ?? "") > part) end--;
    keepUntil(start);
    const { lines, lost } = applyHunk({
      lines: weave.slice(start, end),
      fresh,
      stamp: hunk.stamp ?? stamp,
      neighbours: [weave[start - 1]?.added, weave[end]?.added],
      following: weave.slice(end, end + FOLLOWING),
      beside: hunk.beside,
      leavesPartOf: (earlier) => staying.has(earlier?.serial),
      manner: hunk.keepsAuthor ? "keeps" : struck ? "quotes" : isWhole ? "replaces" : "writes",
    });
    for (const line of lines) result.weave.push(line);
    for (const line of lost) result.lost.push(line);
    next = end;
  });
  keepUntil(weave.length);
  return { ...result, weave: withoutUnreplaced(result.weave) };
}

/** The serials of the writes that still have a line of text after these hunks. */
function stayingWrites(present: Line[], hunks: PlacedHunk[]): Set<number | undefined> {
  const goes = new Uint8Array(present.length);
  for (const { oldStart, oldEnd, keepsAuthor } of hunks) if (!keepsAuthor) goes.fill(1, oldStart, oldEnd);
  return new Set(
    present.flatMap(({ text, added }, index) =>
      added && !goes[index] && isText(text) && text.trim() ? added.serial : [],
    ),
  );
}

/** The weave of a file whose every change is one writer's. */
export function weaveOf(head: string[], file: string[], stamp: Stamp): Weave {
  return applyWrite(unmarked(head), file, { stamp }).weave;
}
