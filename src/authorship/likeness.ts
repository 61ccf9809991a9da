/** Rough tests of whether a line lives on in other text. They tell a change from a loss, and give no line to an author. */
import type { Line } from "./weave.js";

/** What formatters add, drop and swap. */
const PUNCTUATION = /[ \t\r\n;,'"`()]/g;
/** Each search may read the whole text. */
export const MOST_SEARCHED = 2000;
/** A shorter line may be part of another by chance. */
const SHORTEST_SEARCHED = 20;

/** Makes a test of whether a line lives on in these, which it does if more than half of its words are there. */
export function resemblanceTo(lines: string[]): (line: string) => boolean {
  const likeness = likenessTo(lines);
  return (line) => likeness(line) > 0.5;
}

/** Makes a measure of how much of a line's words these lines have, from 0 to 1. */
export function likenessTo(lines: string[]): (line: string) => number {
  const wordsOf = (line: string): string[] => line.match(/[\w\x80-\xff]+/g) ?? [];
  let words: Set<string> | undefined;
  return (line) => {
    words ??= new Set(lines.flatMap(wordsOf));
    const own = wordsOf(line);
    return own.filter((word) => words?.has(word)).length / (own.length || 1);
  };
}

/** Those of these added lines that `text` has in another layout, even if joined or wrapped. */
export function laidOutIn(lines: Line[], text: string[]): Line[] {
  const isThere = isLaidOutIn(text, lines.length <= MOST_SEARCHED);
  return lines.filter((line) => line.added && isThere(line.text));
}

/** Makes a test of whether `text` has a line in any layout. Only if it `searches` does it find one that was joined or wrapped. */
export function isLaidOutIn(text: string[], searches = true): (line: string) => boolean {
  const words = text.map(bare);
  const [whole, joined] = [new Set(words), searches ? words.join("") : ""];
  return (line) => {
    const wanted = bare(line);
    return whole.has(wanted) || (wanted.length >= SHORTEST_SEARCHED && joined.includes(wanted));
  };
}

function bare(line: string): string {
  return line.replace(PUNCTUATION, "");
}
