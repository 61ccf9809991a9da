/** What a file shows of an edit, when it is not just as the edit would have left it. */
import { compareLayout, wordsOf } from "./layout/groups.js";
import type { Language } from "./layout/languages.js";
import { diffLines, liesBetween } from "./line-diff.js";
import { isDistinctive, sameLines } from "./lines.js";
import type { Weave } from "./weave.js";

/** Whether an edit that gives `expected` was made, and then something else, such as a formatter's change. */
export function wasMade(
  present: string[],
  expected: string[],
  found: string[],
  language: Language,
  hasRun: boolean,
): boolean {
  if (liesBetween(present, expected, found)) return true;
  // A person may refuse an edit, and write a line of their own that has all of its words.
  if (!hasRun && !hasNewLines(present, expected, found, language)) return false;
  const [before, middle, after] = [present, expected, found].map((lines) => wordsOf(lines, language));
  return Boolean(before && middle && after && !sameLines(before, middle) && liesBetween(before, middle, after));
}

/** Whether `found` has each line that the edit brings, in any layout. */
function hasNewLines(present: string[], expected: string[], found: string[], language: Language): boolean {
  const missing = new Uint8Array(expected.length);
  for (const { newStart, newEnd } of diffLines(present, expected)) missing.fill(1, newStart, newEnd);
  for (const { oldStart, oldEnd } of compareLayout(expected, found, language).groups) missing.fill(0, oldStart, oldEnd);
  return !expected.some((line, index) => missing[index] && isDistinctive(line));
}

/**
 * Whether a file that is not as `expected` may still hold something of the edit: one of its new lines, or, if the tool
 * `hasRun`, any new line. A file that was only reset meanwhile has none, and that is not the editor's doing.
 */
export function mayShow(weave: Weave, expected: string[], found: string[], hasRun: boolean): boolean {
  const known = new Set(weave.map(({ text }) => text));
  const brought = new Set(expected.filter((line) => !known.has(line) && isDistinctive(line)));
  if (hasRun) return brought.size === 0 || found.some((line) => !known.has(line));
  return found.some((line) => brought.has(line));
}
