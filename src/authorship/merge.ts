/**
 * Puts lost changes back into a file that may have changed since. Unlike git's merge, it lets changes to neighbouring
 * lines pass, and keeps both of two insertions at one place.
 */
import { byPart } from "./align.js";
import { diffLines, type Hunk } from "./line-diff.js";
import { BODY, blobOf, isText, loneInCrlf, loneInLf, MODE, modeOf, partOf, sameLines, usesCrlf } from "./lines.js";
import { fileLines, type Line, markOf, sameAuthors, type Weave } from "./weave.js";

/** Makes the lost changes again, and disturbs no line that was written since. `undefined` if that conflicts. */
export function reapply(earlier: Weave, lost: Set<Line>, present: string[], keepsBoth: boolean): string[] | undefined {
  const reverted = withReplaced(earlier, lost);
  const base: string[] = [];
  const hunks: Hunk[] = [];
  let [position, hunk]: [number, Hunk | undefined] = [0, undefined];
  earlier.forEach((line, index) => {
    if (!reverted.has(line)) {
      if (line.removed) return;
      base.push(line.text);
      [position, hunk] = [position + 1, undefined];
      return;
    }
    if (!hunk || partOf(line.text) !== partOf(earlier[index - 1]?.text ?? "")) {
      hunk = { oldStart: base.length, oldEnd: base.length, newStart: position, newEnd: position };
      hunks.push(hunk);
    }
    if (line.removed) hunk.oldEnd = base.push(line.text);
    else hunk.newEnd = ++position;
  });
  // A lone line is merged with the ending that it has in the weave.
  const wanted = earlier.flatMap(({ text, removed }) => (removed ? [] : text));
  const isCrlf = usesCrlf(base) && base.at(-1) !== "cut 1";
  const merged = merge(base, isCrlf ? loneInCrlf(present) : present, wanted, hunks, keepsBoth);
  return merged && loneInLf(merged);
}

/** Takes back those parts of an overwrite that hit the lost changes. `undefined` if they have changed again since. */
export function revertOverwrite(
  earlier: Weave,
  lost: Set<Line>,
  overwritten: string[],
  present: string[],
): string[] | undefined {
  const wanted = fileLines(earlier);
  /** For each place in the file, how many lost lines lie before it, and how many up to and at it. */
  const [before, upTo] = [[0], [0]];
  let count = 0;
  for (const line of earlier) {
    if (lost.has(line)) count++;
    if (!line.removed) before.push(count);
    upTo[before.length - 1] = count;
  }
  const hunks = diffParts(overwritten, wanted);
  const hits = hunks.filter(({ newStart, newEnd }) => (upTo[newEnd] ?? 0) > (before[newStart] ?? 0));
  return merge(overwritten, present, wanted, overwritten.length === 0 ? hunks : hits, false);
}

/** An added line goes back together with the removal of the line that it replaced. */
function withReplaced(weave: Weave, lost: Set<Line>): Set<Line> {
  const lines = new Set(lost);
  for (let index = weave.length - 1; index > 0; index--) {
    const [line, next] = [weave[index - 1], weave[index]];
    if (line?.removed && !line.added && next && lines.has(next) && sameAuthors(line.removed, markOf(next))) {
      lines.add(line);
    }
  }
  return lines;
}

export function diffParts(before: string[], after: string[]): Hunk[] {
  return byPart(before, after, (body) => diffLines(before, after, body));
}

interface Splice {
  start: number;
  end: number;
  lines: string[];
  part: number;
}

/** Makes in `present` the `hunks` that lead from `base` to `wanted`. `later` leads from `base` to `present`. */
export function merge(
  base: string[],
  present: string[],
  wanted: string[],
  hunks: Hunk[],
  keepsBoth: boolean,
  later: Hunk[] = diffParts(base, present),
): string[] | undefined {
  const splicesOf = (list: Hunk[], lines: string[]): Splice[] =>
    list.map(({ oldStart, oldEnd, newStart, newEnd }) => ({
      start: oldStart,
      end: oldEnd,
      lines: lines.slice(newStart, newEnd),
      part: partOf((newStart < newEnd ? lines[newStart] : base[oldStart]) ?? ""),
    }));
  // Two files that were each made from nothing have no common ground.
  if (base.length === 0 && present.length > 0 && !sameLines(present, wanted)) return undefined;
  const splices = [...splicesOf(hunks, wanted), ...splicesOf(later, present)].sort(
    (a, b) => a.start - b.start || a.part - b.part || a.end - b.end,
  );

  const pieces: string[][] = [];
  let last: Splice | undefined;
  for (const splice of splices) {
    if (last?.start === splice.start && last.end === splice.end && last.part === splice.part) {
      if (sameLines(last.lines, splice.lines)) continue;
      if (!keepsBoth || splice.part !== BODY) return undefined;
    }
    if (last && splice.start < last.end) return undefined;
    pieces.push(base.slice(last?.end ?? 0, splice.start), splice.lines);
    last = splice;
  }
  const merged = [...pieces, base.slice(last?.end ?? 0)].flat();
  return isFile(merged) ? merged : undefined;
}

/** Lines that merge one by one may still make no file, such as text in a file that the other side deleted. */
export function isFile(lines: string[]): boolean {
  if (lines.length === 0) return true;
  const isWhole = blobOf(lines) !== undefined;
  if (!modeOf(lines) || partOf(lines[1] ?? "\n") === MODE) return false;
  return isWhole ? lines.length === 2 : modeOf(lines) !== "120000" && (lines.length === 1 || lines.some(isText));
}
