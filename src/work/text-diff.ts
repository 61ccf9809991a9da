/** Compares two texts line by line, in near-linear time. */
import { diffLines } from "../authorship/line-diff.js";

const CONTEXT = 3;

/** Lines that both texts have, and then the change that follows them. The last part has no change. */
export interface Part {
  same: string[];
  removed: string[];
  added: string[];
}

export function partsOf(before: string, after: string): Part[] {
  const [old = [], fresh = []] = [before, after].map((text): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  let next = 0;
  const parts = diffLines(old, fresh).map(({ oldStart, oldEnd, newStart, newEnd }) => {
    const same = old.slice(next, oldStart);
    next = oldEnd;
    return { same, removed: old.slice(oldStart, oldEnd), added: fresh.slice(newStart, newEnd) };
  });
  return [...parts, { same: old.slice(next), removed: [], added: [] }];
}

/** The hunks of a unified diff. */
export function unifiedHunks(before: string, after: string): string {
  const signed = (sign: string, lines: string[]): string =>
    lines.map((line) => sign + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`)).join("");
  const range = (start: number, end: number): string => `${start === end ? start : start + 1},${end - start}`;
  const parts = partsOf(before, after);
  let patch = "";
  let [old, fresh] = [0, 0];
  let hunk: { old: number; fresh: number; body: string } | undefined;
  for (const [index, { same, removed, added }] of parts.entries()) {
    const isLast = index === parts.length - 1;
    if (hunk && (isLast || same.length > 2 * CONTEXT)) {
      const tail = same.slice(0, CONTEXT);
      const ranges = `-${range(hunk.old, old + tail.length)} +${range(hunk.fresh, fresh + tail.length)}`;
      patch += `@@ ${ranges} @@\n${hunk.body}${signed(" ", tail)}`;
      hunk = undefined;
    }
    const lead = hunk ? same : same.slice(-CONTEXT);
    hunk ??= { old: old + same.length - lead.length, fresh: fresh + same.length - lead.length, body: "" };
    hunk.body += signed(" ", lead) + signed("-", removed) + signed("+", added);
    old += same.length + removed.length;
    fresh += same.length + added.length;
  }
  return patch;
}
