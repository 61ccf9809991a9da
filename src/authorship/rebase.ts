/**
 * Puts a file's uncommitted changes on another version of HEAD's file, which is called upstream here.
 *
 * 1. Changes that both sides have become part of the base, and so drop out.
 * 2. The rest of upstream's changes go into the weave as HEAD's lines. Unlike in git's merge, they may adjoin a marked line.
 */

import { isLaidOutIn } from "./likeness.js";
import { diffLines, type Hunk } from "./line-diff.js";
import { BODY, isDistinctive, isText, openBrackets, partOf, sameLines } from "./lines.js";
import { diffParts, isFile } from "./merge.js";
import { withoutShared } from "./new-base.js";
import {
  authorsOf,
  fileLines,
  headLines,
  type Line,
  markOf,
  sameAuthors,
  sameWrite,
  unmarked,
  type Weave,
} from "./weave.js";
import { weaveOf } from "./write.js";

/** Where both sides insert at one place: whose lines come first, or that it is a conflict. */
export type Order = "upstream" | "local" | "conflict";

/** `inTheWay` has the authors of the lines that conflict. */
export type Rebased = { weave: Weave; inTheWay?: undefined } | { weave?: undefined; inTheWay: string[] };

export function rebase(earlier: Weave, upstream: string[], order: Order = "upstream"): Rebased {
  const weave = withoutShared(earlier, upstream);
  const [base, file] = [headLines(weave), fileLines(weave)];
  if (sameLines(base, upstream)) return { weave };
  if (sameLines(base, file)) return { weave: unmarked(upstream) };
  // Two files that were each filled from nothing have no common ground. One that a side has deleted takes no changes.
  const hasNoBase = !base.some((text) => partOf(text) === BODY);
  if (hasNoBase || upstream.length === 0 || file.length === 0) return { inTheWay: authorsOf(weave) };
  const rebased = withHunks(weave, diffParts(base, upstream), upstream, order);
  if (!rebased.weave) return rebased;
  const merged = fileLines(rebased.weave);
  // Both sides may have removed one block, and each a different `}` with it.
  const [open, ...others] = [base, upstream, file].map(openBrackets);
  const splitsBlock = others.every((count) => count === open) && openBrackets(merged) !== open;
  const isSound = sameLines(headLines(rebased.weave), upstream) && isFile(merged) && !splitsBlock;
  return isSound ? rebased : { inTheWay: authorsOf(weave) };
}

/** A three-way merge by the same rules. `undefined` if it conflicts. */
export function mergeLines(base: string[], upstream: string[], local: string[], order?: Order): string[] | undefined {
  const { weave } = rebase(weaveOf(base, local, { authors: [], serial: 0, at: 0, ctime: 0 }), upstream, order);
  return weave && fileLines(weave);
}

function withHunks(weave: Weave, hunks: Hunk[], upstream: string[], order: Order): Rebased {
  const positions = weave.flatMap(({ added }, index) => (added ? [] : index));
  const [pieces, conflicts]: [Line[][], Line[][]] = [[], []];
  let next = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of hunks) {
    const fresh = upstream.slice(newStart, newEnd);
    const [previous = -1, first = weave.length] = [positions[oldStart - 1], positions[oldStart]];
    let [start, end] = [first, (positions[oldEnd - 1] ?? 0) + 1];
    if (oldStart < oldEnd) {
      const hit = weave.slice(start, end).filter(({ added, removed }) => added ?? removed);
      const isRemovedByBoth = fresh.length === 0 && !hit.some(({ added }) => added) && !isReplaced(weave, start, end);
      if (!isRemovedByBoth) conflicts.push(hit);
    } else {
      const around = [weave[previous], weave[first]].flatMap((line) => line ?? []);
      const gap = weave.slice(previous + 1, first).filter(({ text }) => partOf(text) === partOf(fresh[0] ?? ""));
      const follows = weave[previous]?.removed !== undefined && isText(weave[previous].text);
      if (follows && sameWrite(weave[previous]?.removed, weave[first]?.removed)) conflicts.push(around);
      else if (gap.length > 0 && ((order === "conflict" && !follows) || areRivals(gap, fresh))) conflicts.push(gap);
      start = end = Math.max(next, follows || order === "local" ? first : previous + 1);
    }
    pieces.push(weave.slice(next, start), unmarked(fresh));
    next = end;
  }
  if (conflicts.some((lines) => lines.length > 0)) return { inTheWay: authorsOf(conflicts.flat()) };
  return { weave: [...pieces, weave.slice(next)].flat().sort((a, b) => partOf(a.text) - partOf(b.text)) };
}

/** Whether some of these lines were removed to make way for their remover's own. */
function isReplaced(weave: Weave, start: number, end: number): boolean {
  const removers = weave.slice(start, end).flatMap(({ removed }) => removed ?? []);
  const isMarked = (index: number): boolean => Boolean(weave[index]?.added ?? weave[index]?.removed);
  let [from, to] = [start, end];
  while (removers.length > 0 && isMarked(from - 1)) from--;
  while (removers.length > 0 && isMarked(to)) to++;
  return weave.slice(from, to).some(({ added }) => removers.some((remover) => sameAuthors(remover, added)));
}

/** Whether two insertions at one place look like two forms of one thing, which must not both be kept. */
function areRivals(gap: Line[], fresh: string[]): boolean {
  if (partOf(fresh[0] ?? "") !== BODY) return true;
  const [local, other] = [gap.filter(markOf).map(({ text }) => text), fresh].map((all) => all.filter(isDistinctive));
  if (!local?.length || !other?.length) return false;
  const changed = diffLines(local, other).reduce((sum, { oldStart, oldEnd }) => sum + oldEnd - oldStart, 0);
  return (
    isLaidOutIn(local)(other[0] ?? "") ||
    isLaidOutIn(other)(local[0] ?? "") ||
    (local.length - changed) * 2 > Math.min(local.length, other.length)
  );
}
