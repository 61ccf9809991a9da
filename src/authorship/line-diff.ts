/**
 * Compares two lists of lines in near-linear time. The library finds the shortest diff, which is quadratic at worst, so
 * it gets only small problems: a large one is cut at the lines that occur once on each side, or else into windows.
 */
import { diffArrays } from "diff";

/** Lines `oldStart` to `oldEnd` became lines `newStart` to `newEnd`. Each end is exclusive. */
export interface Hunk {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

const WINDOW = 256;
/** The steps that the library may take in one diff. What is left after that counts as replaced. */
const EFFORT = 3_000_000;
/** What it counts for to search a line for anchors again. The first search is free. */
const ANCHOR_STEPS = 8;

export function diffLines(before: string[], after: string[], range: Hunk = whole(before, after)): Hunk[] {
  const hunks: Hunk[] = [];
  let effort = EFFORT;

  const add = (hunk: Hunk): void => {
    if (hunk.oldStart === hunk.oldEnd && hunk.newStart === hunk.newEnd) return;
    const last = hunks.at(-1);
    if (last?.oldEnd !== hunk.oldStart || last.newEnd !== hunk.newStart) hunks.push(hunk);
    else Object.assign(last, { oldEnd: hunk.oldEnd, newEnd: hunk.newEnd });
  };

  /** Compares one window, and gives what is left. The window's far half may be misaligned by the cut, so it is redone. */
  const compareWindow = (rest: Hunk): Hunk => {
    const [old, fresh] = [
      before.slice(rest.oldStart, Math.min(rest.oldEnd, rest.oldStart + WINDOW)),
      after.slice(rest.newStart, Math.min(rest.newEnd, rest.newStart + WINDOW)),
    ];
    const isLast = fitsWindow(rest);
    let { oldStart, newStart } = rest;
    let edits = 0;
    for (const { added, removed, count } of diffArrays(old, fresh)) {
      if (added || removed) edits += count;
      if (!isLast && Math.max(oldStart - rest.oldStart, newStart - rest.newStart) >= WINDOW / 2) continue;
      const [oldEnd, newEnd] = [oldStart + (added ? 0 : count), newStart + (removed ? 0 : count)];
      if (added || removed) add({ oldStart, oldEnd, newStart, newEnd });
      [oldStart, newStart] = [oldEnd, newEnd];
    }
    effort -= (edits * edits) / 2;
    return { ...rest, oldStart, newStart };
  };

  const compare = (part: Hunk, depth: number): void => {
    let rest = trimmed(before, after, part);
    const isCut = !isOneSided(rest) && !fitsWindow(rest) && effort > 0;
    if (isCut) effort -= ANCHOR_STEPS * depth * (rest.oldEnd - rest.oldStart + rest.newEnd - rest.newStart);
    const anchors = isCut ? anchorsOf(before, after, rest) : [];
    for (const [oldEnd, newEnd] of anchors ?? []) {
      if (oldEnd > rest.oldStart || newEnd > rest.newStart) compare({ ...rest, oldEnd, newEnd }, depth + 1);
      rest = { ...rest, oldStart: oldEnd + 1, newStart: newEnd + 1 };
    }
    if (anchors?.length) {
      compare(rest, depth + 1);
      return;
    }
    while (anchors && effort > 0 && !isOneSided(rest) && !isOneForOne(rest)) {
      rest = trimmed(before, after, compareWindow(rest));
    }
    add(rest);
  };

  compare(range, 0);
  return hunks;
}

/** The pairs of positions at which the two lists agree. */
export function* matchingLines(before: string[], after: string[]): Generator<[number, number]> {
  let [old, fresh] = [0, 0];
  const end = { oldStart: before.length, oldEnd: 0, newEnd: 0 };
  for (const hunk of [...diffLines(before, after), end]) {
    while (old < hunk.oldStart) yield [old++, fresh++];
    [old, fresh] = [hunk.oldEnd, hunk.newEnd];
  }
}

function whole(before: string[], after: string[]): Hunk {
  return { oldStart: 0, oldEnd: before.length, newStart: 0, newEnd: after.length };
}

export function isOneSided({ oldStart, oldEnd, newStart, newEnd }: Hunk): boolean {
  return oldStart === oldEnd || newStart === newEnd;
}

function isOneForOne({ oldStart, oldEnd, newStart, newEnd }: Hunk): boolean {
  return oldEnd - oldStart === 1 && newEnd - newStart === 1;
}

function fitsWindow({ oldStart, oldEnd, newStart, newEnd }: Hunk): boolean {
  return oldEnd - oldStart <= WINDOW && newEnd - newStart <= WINDOW;
}

/** Without the lines that both sides begin and end with. */
export function trimmed(before: string[], after: string[], { oldStart, oldEnd, newStart, newEnd }: Hunk): Hunk {
  while (oldStart < oldEnd && newStart < newEnd && before[oldStart] === after[newStart]) {
    oldStart++;
    newStart++;
  }
  while (oldStart < oldEnd && newStart < newEnd && before[oldEnd - 1] === after[newEnd - 1]) {
    oldEnd--;
    newEnd--;
  }
  return { oldStart, oldEnd, newStart, newEnd };
}

/**
 * The longest run, in order, of lines that occur once on each side, as in patience diff. `undefined` if the sides have
 * no line in common.
 */
function anchorsOf(before: string[], after: string[], range: Hunk): [number, number][] | undefined {
  const REPEATED = -1;
  const positionsIn = (lines: string[], start: number, end: number): Map<string, number> => {
    const positions = new Map<string, number>();
    for (let index = start; index < end; index++) {
      const line = lines[index] ?? "";
      positions.set(line, positions.has(line) ? REPEATED : index);
    }
    return positions;
  };
  const inAfter = positionsIn(after, range.newStart, range.newEnd);
  type Link = { pair: [number, number]; previous?: Link };
  /** The last link of the best run of each length. */
  const ends: Link[] = [];
  let hasCommon = false;
  for (const [line, old] of positionsIn(before, range.oldStart, range.oldEnd)) {
    const fresh = inAfter.get(line);
    if (fresh === undefined) continue;
    hasCommon = true;
    if (old === REPEATED || fresh === REPEATED) continue;
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle]?.pair[1] ?? 0) < fresh) low = middle + 1;
      else high = middle;
    }
    ends[low] = { pair: [old, fresh], previous: ends[low - 1] };
  }
  const anchors: [number, number][] = [];
  for (let link = ends.at(-1); link; link = link.previous) anchors.push(link.pair);
  return hasCommon ? anchors.reverse() : undefined;
}

/** How many lines must go and come to make one list of the other. */
export function distance(a: string[], b: string[]): number {
  return diffLines(a, b).reduce((sum, hunk) => sum + hunk.oldEnd - hunk.oldStart + hunk.newEnd - hunk.newStart, 0);
}

/** Whether the way from `before` to `after` leads through `middle`: that change was made, and perhaps others as well. */
export function liesBetween(before: string[], middle: string[], after: string[]): boolean {
  return distance(before, middle) + distance(middle, after) <= distance(before, after);
}
