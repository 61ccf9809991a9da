/** Which lines of each side are in conflict. Git marks them in the merged file, where they have other line numbers. */
import { diffLines, type Hunk } from "../authorship/line-diff.js";
import { isBinary } from "../authorship/lines.js";

/** The first and the last line, from 1. Where lines were only deleted, both are the line before them. */
export type LineRange = [number, number];

export interface Excerpt {
  lines: LineRange;
  text: string[];
}

export interface Region {
  sides: [Excerpt, Excerpt];
  /** The lines of the base that it replaces, from 0 and with an exclusive end. They stay put while both sides edit. */
  base: [number, number];
}

type Span = [start: number, end: number];

/** `labels` are the names that git put on the markers. There are no regions if a whole file conflicts. */
export function regionsOf(merged: string[], labels: [string, string], [base, ours, theirs]: string[][]): Region[] {
  const resolved: [string[], string[]] = [[], []];
  const spans: [Span, Span][] = [];
  const [opening, closing] = [new RegExp(`^(<+) ${labels[0]}\\b`), new RegExp(`^>+ ${labels[1]}\\b`)];
  let open: { starts: Span; separator: string; side: 0 | 1 } | undefined;
  for (const line of merged) {
    const marker = open ? undefined : opening.exec(line)?.[1];
    if (marker) {
      open = { starts: [resolved[0].length, resolved[1].length], separator: "=".repeat(marker.length), side: 0 };
    } else if (!open) for (const lines of resolved) lines.push(line);
    else if (open.side === 0 && line === open.separator) open.side = 1;
    else if (closing.test(line)) {
      spans.push([
        [open.starts[0], resolved[0].length],
        [open.starts[1], resolved[1].length],
      ]);
      open = undefined;
    } else resolved[open.side].push(line);
  }
  if (spans.length === 0) return [];
  const [toOurs, toTheirs] = [diffLines(resolved[0], ours ?? []), diffLines(resolved[1], theirs ?? [])];
  const toBase = diffLines(ours ?? [], base ?? []);
  return spans.map(([a, b]) => {
    const [inOurs, inTheirs] = [follow(a, toOurs), follow(b, toTheirs)];
    return { sides: [excerptOf(ours ?? [], inOurs), excerptOf(theirs ?? [], inTheirs)], base: follow(inOurs, toBase) };
  });
}

export function excerptOf(lines: string[], [start, end]: Span = [0, lines.length]): Excerpt {
  const last = Math.max(end, 1);
  return { lines: [Math.min(start + 1, last), last], text: lines.slice(start, end) };
}

/** A binary file has none. */
export function linesOf(content: Buffer | undefined): string[] {
  if (!content?.length || isBinary(content)) return [];
  return content
    .toString()
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
}

/** Where a span lies after these changes. It grows to take in a change that it ends inside of. */
function follow([start, end]: Span, hunks: Hunk[]): Span {
  const moved = (line: number, edge: "newStart" | "newEnd"): number => {
    const hunk = hunks.findLast(({ oldStart }) => (edge === "newStart" ? oldStart <= line : oldStart < line));
    if (!hunk) return line;
    return line < hunk.oldEnd ? hunk[edge] : line + hunk.newEnd - hunk.oldEnd;
  };
  const first = moved(start, "newStart");
  return [first, Math.max(first, moved(end, "newEnd"))];
}
