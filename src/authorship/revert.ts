/** Takes one write back out of a weave that may have changed since. The lines that it replaced return with their authors. */

import { byPart } from "./align.js";
import { diffLines, type Hunk } from "./line-diff.js";
import { isText, loneInLf, sameLines } from "./lines.js";
import { merge } from "./merge.js";
import { headLines, type Line, type Stamp, type Weave, withoutUnreplaced } from "./weave.js";
import { applyWrite } from "./write.js";

export interface Step {
  before: Weave;
  after: Weave;
  /** It was several writes, so what looks like a replacement may be a removal beside an insertion. */
  isSeveral?: boolean;
}

/**
 * `stamp` is new, and has the writer's name. `undefined` if a later change is in the way, or lies so close that the order
 * of the lines would be a guess. What HEAD has taken in of the step stays.
 */
export function revert({ before, after, isSeveral }: Step, present: Weave, stamp: Stamp): Weave | undefined {
  const [wanted, base, current] = [inFile(before), inFile(after), inFile(present)];
  const isSameHead = sameLines(headLines(before), headLines(present));
  if (isSameHead && sameMarks(after, present)) return before;

  const later = compare(base, current);
  const now = counterparts(base, current, later);
  const removed = new Set(present.flatMap((line) => (line.removed ? line.text : [])));
  const hunks: Hunk[] = [];
  for (const hunk of compare(base, wanted)) {
    const going = base.slice(hunk.oldStart, hunk.oldEnd).filter(({ added }) => added);
    const isCommitted =
      !isSameHead &&
      (going.some((line) => now.has(line) && !now.get(line)?.added) ||
        wanted.slice(hunk.newStart, hunk.newEnd).some(({ added, text }) => !added && !removed.has(text)));
    if (!isCommitted) hunks.push(hunk);
    else if (going.some((line) => now.get(line)?.added)) return undefined;
  }
  const edges = edgesOfInsertions(base, current, later, present);
  const isUnplaced = ({ oldStart, oldEnd, newStart, newEnd }: Hunk): boolean =>
    newEnd > newStart && (isSeveral || oldStart === oldEnd) && (edges.has(oldStart) || edges.has(oldEnd));
  if (hunks.some((hunk) => isText(wanted[hunk.newStart]?.text ?? "") && isUnplaced(hunk))) return undefined;
  const lines = merge(textsOf(base), textsOf(current), textsOf(wanted), hunks, false, later);
  if (!lines) return undefined;
  const { weave } = applyWrite(present, loneInLf(lines), { stamp });
  const returning = hunks.flatMap(({ newStart, newEnd }) => wanted.slice(newStart, newEnd));
  return withoutUnreplaced(restamped(inOrderOf(before, weave, stamp), stamp, returning, before));
}

/** The places in `base` beside which text was added since, other than by replacing line for line. */
function edgesOfInsertions(base: Line[], current: Line[], later: Hunk[], present: Weave): Set<number> {
  const removals = new Set(present.flatMap(({ text, removed }) => (removed ? `${removed.serial} ${text}` : [])));
  return new Set(
    later.flatMap(({ oldStart, oldEnd, newStart, newEnd }) => {
      const fresh = current.slice(newStart, newEnd).filter(({ text }) => isText(text));
      const replaces = ({ added }: Line, index: number): boolean =>
        removals.has(`${added?.serial} ${base[oldStart + index]?.text}`);
      const isInPlace = fresh.length === 0 || (fresh.length === oldEnd - oldStart && fresh.every(replaces));
      return isInPlace ? [] : [oldStart, oldEnd];
    }),
  );
}

/** A write puts its lines after all the removed ones. Those that return go before the ones that they preceded. */
function inOrderOf(before: Weave, weave: Weave, stamp: Stamp): Weave {
  const places = new Map(before.map(({ text }, index) => [text, index]));
  const ordered: Weave = [];
  for (const line of weave) {
    const follows = (other?: Line): boolean =>
      !!other?.removed && !other.added && (places.get(other.text) ?? -1) > (places.get(line.text) ?? before.length);
    let index = ordered.length;
    while (line.added === stamp && follows(ordered[index - 1])) index--;
    ordered.splice(index, 0, line);
  }
  return ordered;
}

/** Gives the changes that have `stamp` the marks that they had `before`. */
function restamped(weave: Weave, stamp: Stamp, returning: Line[], before: Weave): Weave {
  const adders = new Map(returning.flatMap(({ text, added }) => (added ? [[text, added]] : [])));
  const removers = new Map(before.flatMap(({ text, removed }) => (removed ? [[text, removed]] : [])));
  return weave.flatMap((line) => {
    if (line.added === stamp) return { ...line, added: adders.get(line.text) ?? stamp };
    if (line.removed !== stamp) return line;
    const removed = removers.get(line.text);
    return line.added && !removed ? [] : { ...line, removed: removed ?? stamp };
  });
}

/** Marks tell one `}` from another, so lines are matched by them first, and then what is left by its text. */
function compare(from: Line[], to: Line[]): Hunk[] {
  const [old, fresh] = [textsOf(from), textsOf(to)];
  return byPart(old, fresh, (body) =>
    diffLines(from.map(keyOf), to.map(keyOf), body).flatMap((hunk) => diffLines(old, fresh, hunk)),
  );
}

function counterparts(from: Line[], to: Line[], hunks: Hunk[]): Map<Line | undefined, Line | undefined> {
  const pairs = new Map<Line | undefined, Line | undefined>();
  let [old, fresh] = [0, 0];
  for (const { oldStart, oldEnd, newEnd } of [...hunks, { oldStart: from.length, oldEnd: 0, newEnd: 0 }]) {
    while (old < oldStart) pairs.set(from[old++], to[fresh++]);
    [old, fresh] = [oldEnd, newEnd];
  }
  return pairs;
}

function sameMarks(a: Weave, b: Weave): boolean {
  const keys = (weave: Weave): string[] => weave.map((line) => `${line.removed?.serial} ${keyOf(line)}`);
  return sameLines(keys(a), keys(b));
}

function keyOf({ text, added }: Line): string {
  return `${added?.serial} ${text}`;
}

function inFile(weave: Weave): Line[] {
  return weave.filter(({ removed }) => !removed);
}

function textsOf(lines: Line[]): string[] {
  return lines.map(({ text }) => text);
}
