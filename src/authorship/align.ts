/**
 * Decides which lines a write changed. Blank lines and closing braces let a diff be read in several ways, and the wrong
 * one would give an author's `}` to another. An edit tool says where it struck. Within that, or without it, the reading
 * that splits nobody's block wins.
 */
import { diffLines, type Hunk, isOneSided } from "./line-diff.js";
import { BODY, ENDING, MODE, partBounds } from "./lines.js";
import { type Line, type Stamp, sameAuthors, sameWrite } from "./weave.js";

export interface PlacedHunk extends Hunk {
  /** The neighbour that an insertion was made next to, which matters where removed lines lie between the two. */
  beside?: "previous" | "next";
  /** Whose it is, if not the writer's. */
  stamp?: Stamp;
  /** It only lays lines out anew or corrects them, so nobody loses any. */
  keepsAuthor?: boolean;
}

/** `struck` bounds the changes to the body. No hunk spans two parts of the file. */
export function align(present: Line[], after: string[], writer: Stamp, struck?: Hunk[]): PlacedHunk[] {
  const before = present.map((line) => line.text);
  return byPart(before, after, (body) => {
    const ranges = struck && covers(struck, body, before, after) ? struck : undefined;
    return (ranges ?? [body]).flatMap((range) => {
      const hunks = alignWithin(present, before, after, writer, range);
      return ranges ? hunks.map((hunk) => ({ ...hunk, beside: neighbourOf(hunk, range) })) : hunks;
    });
  });
}

/** `before` is the text of `present`. */
export function alignWithin(present: Line[], before: string[], after: string[], writer: Stamp, range: Hunk): Hunk[] {
  return slide(diffLines(before, after, range), range, present, after, writer);
}

/** Compares the mode and the ending, and leaves the body to `compareBody`. */
export function byPart(before: string[], after: string[], compareBody: (body: Hunk) => PlacedHunk[]): PlacedHunk[] {
  const [old, fresh] = [partBounds(before), partBounds(after)];
  const range = (part: number): Hunk => ({
    oldStart: old[part] ?? 0,
    oldEnd: old[part + 1] ?? 0,
    newStart: fresh[part] ?? 0,
    newEnd: fresh[part + 1] ?? 0,
  });
  return [
    ...diffLines(before, after, range(MODE)),
    ...compareBody(range(BODY)),
    ...diffLines(before, after, range(ENDING)),
  ];
}

/** Whether all that lies outside the ranges is unchanged. */
function covers(ranges: Hunk[], body: Hunk, before: string[], after: string[]): boolean {
  let [old, fresh] = [body.oldStart, body.newStart];
  for (const range of [...ranges, { ...body, oldStart: body.oldEnd, newStart: body.newEnd }]) {
    if (range.oldStart < old || range.oldStart - old !== range.newStart - fresh) return false;
    while (old < range.oldStart) if (before[old++] !== after[fresh++]) return false;
    [old, fresh] = [range.oldEnd, range.newEnd];
  }
  return true;
}

function neighbourOf(hunk: Hunk, range: Hunk): PlacedHunk["beside"] {
  const [isFirst, isLast] = [hunk.oldStart === range.oldStart, hunk.oldEnd === range.oldEnd];
  if (isFirst === isLast) return undefined;
  return isLast ? "previous" : "next";
}

/** Moves each insertion or removal to the best of its equivalent places, and joins those that can meet. */
function slide(hunks: Hunk[], range: Hunk, present: Line[], after: string[], writer: Stamp): Hunk[] {
  const placed: Hunk[] = [];
  const inserts = (hunk: Hunk): boolean => hunk.oldStart === hunk.oldEnd;
  const isSameKind = (a: Hunk, b: Hunk): boolean => isOneSided(b) && inserts(a) === inserts(b);
  /** Whether the line at this distance from its start equals the one at that distance from its end. */
  const repeats = (hunk: Hunk, offset: number): boolean =>
    inserts(hunk)
      ? after[hunk.newStart + offset] === after[hunk.newEnd + offset]
      : present[hunk.oldStart + offset]?.text === present[hunk.oldEnd + offset]?.text;

  hunks.forEach((hunk, index) => {
    if (!isOneSided(hunk)) {
      placed.push(hunk);
      return;
    }
    const [previous, next] = [placed.at(-1), hunks[index + 1]];
    const floor = (previous?.oldEnd ?? range.oldStart) - hunk.oldStart;
    const ceiling = (next?.oldStart ?? range.oldEnd) - hunk.oldEnd;
    let [up, down] = [0, 0];
    while (up > floor && repeats(hunk, up - 1)) up--;
    while (down < ceiling && repeats(hunk, down)) down++;

    if (next && down === ceiling && isSameKind(hunk, next)) {
      Object.assign(next, { oldStart: hunk.oldStart + down, newStart: hunk.newStart + down });
    } else if (previous && up === floor && isSameKind(hunk, previous)) {
      Object.assign(previous, { oldEnd: hunk.oldEnd + up, newEnd: hunk.newEnd + up });
    } else {
      const shift = up === down ? 0 : bestShift(hunk, up, down, present, writer);
      const { oldStart, oldEnd, newStart, newEnd } = hunk;
      placed.push({
        oldStart: oldStart + shift,
        oldEnd: oldEnd + shift,
        newStart: newStart + shift,
        newEnd: newEnd + shift,
      });
    }
  });
  return placed;
}

/** Above all it splits no block. A removal then takes the writer's own lines before HEAD's, and those before another's. */
function bestShift({ oldStart, oldEnd }: Hunk, up: number, down: number, present: Line[], writer: Stamp): number {
  const weight = (position: number): number => {
    const { added, text = "" } = present[position] ?? {};
    // Of two blank lines the new one goes, or its author would commit a change that the file does not have.
    return added ? (sameAuthors(added, writer) || text.trim() === "" ? 0 : 2) : 1;
  };
  const splits = (position: number): number => {
    const block = present[position]?.added;
    return sameWrite(block, present[position - 1]?.added) ? (sameAuthors(block, writer) ? 0.25 : 1) : 0;
  };
  const splitCost = 2 * (oldEnd - oldStart) + 1;
  let removal = 0;
  let best = { shift: 0, cost: Number.POSITIVE_INFINITY };
  for (let shift = up; shift <= down; shift++) {
    const cost = removal + splitCost * (splits(oldStart + shift) + splits(oldEnd + shift));
    if (cost <= best.cost) best = { shift, cost };
    removal += weight(oldEnd + shift) - weight(oldStart + shift);
  }
  return best.shift;
}
