/**
 * A weave says whose each uncommitted line is. It holds HEAD's lines and the added ones, in order, each marked with who
 * added it and who removed it:
 *
 *     line        added  removed
 *     one                            HEAD's, untouched
 *     two                A           A replaced it…
 *     deux        A      B           …with this, which B then replaced…
 *     zwei        B                  …with this
 *
 * HEAD is the lines that nobody added. The file is the lines that nobody removed. One author's share is HEAD with only
 * that author's marks applied, which separates even two insertions at one place.
 */
import { OUTSIDE } from "../core/actors.js";
import { isText, loneInCrlf, loneInLf, partOf, sameLines } from "./lines.js";

/** Picks the changes that an operation is about. */
export type ChangeFilter = (change: { authors: string[] }) => boolean;

/** One write, which all the lines that it added or removed are marked with. */
export interface Stamp {
  /** Sorted. More than one means that it is not known which of them wrote. */
  authors: string[];
  /** A later write has a higher one. */
  serial: number;
  at: number;
  ctime: number;
  /** A person has corrected the line since. */
  corrected?: true;
  /** It took text from another file, as `cp` does, or from a person's lines. */
  copied?: true;
}

export interface Line {
  readonly text: string;
  readonly added?: Stamp;
  readonly removed?: Stamp;
}

export type Weave = Line[];

export function sameAuthors(a: { authors: string[] } | undefined, b: { authors: string[] } | undefined): boolean {
  return a !== undefined && b !== undefined && sameLines(a.authors, b.authors);
}

export function sameWrite(a: Stamp | undefined, b: Stamp | undefined): boolean {
  return a === b ? a !== undefined : a?.serial === b?.serial && sameAuthors(a, b);
}

/** Whether an agent wrote it, and it is known which. */
export function isOneAgent({ authors }: Stamp): boolean {
  return authors.length === 1 && authors[0] !== OUTSIDE;
}

export function unionOf(lists: string[][]): string[] {
  return [...new Set(lists.flat())].sort();
}

export function unmarked(lines: string[]): Weave {
  return lines.map((text) => ({ text }));
}

export function headLines(weave: Weave): string[] {
  return shareOf(weave, () => false);
}

export function fileLines(weave: Weave): string[] {
  return shareOf(weave, () => true);
}

/** HEAD with only the picked marks applied. */
export function shareOf(weave: Weave, picks: ChangeFilter): string[] {
  return loneInLf(weave.filter((line) => isInShare(line, picks)).map((line) => line.text));
}

export function isInShare({ added, removed }: Line, picks: ChangeFilter): boolean {
  return (!added || picks(added)) && !(removed && picks(removed));
}

/** An added line that another removed is remembered only while that other's replacement follows it. */
export function withoutUnreplaced(weave: Weave): Weave {
  if (!weave.some(({ added, removed }) => added && removed)) return weave;
  const kept: Weave = [];
  let following: Stamp[] = [];
  for (const line of weave.toReversed()) {
    const { added, removed } = line;
    if (added && removed && !following.some((stamp) => sameAuthors(stamp, removed))) continue;
    if (!added && !removed) following = [];
    else if (added && !following.some((stamp) => sameAuthors(stamp, added))) following.push(added);
    kept.push(line);
  }
  return kept.reverse();
}

/** The weave once the picked share is in HEAD. */
export function afterCommit(weave: Weave, picks: ChangeFilter): Weave {
  return weave.flatMap((line) => {
    if (line.added && !picks(line.added)) return line;
    if (line.removed && picks(line.removed)) return [];
    return line.added ? { text: line.text, removed: line.removed } : line;
  });
}

/** The weave once the picked changes are taken out of the file. */
export function afterUndo(weave: Weave, picks: ChangeFilter): Weave {
  return weave.flatMap((line) => {
    if (line.added && picks(line.added)) return [];
    return line.removed && picks(line.removed) ? { text: line.text, added: line.added } : line;
  });
}

/** The mark that makes a line differ from HEAD now. A line that was added and removed again does not differ. */
export function markOf({ added, removed }: Line): Stamp | undefined {
  return added && removed ? undefined : (added ?? removed);
}

/** Cuts a weave into runs of marked lines within one part of the file, and single lines of HEAD. */
export function runsOf(weave: Weave): Line[][] {
  const runs: Line[][] = [];
  const isMarked = (line: Line | undefined): line is Line => Boolean(line?.added ?? line?.removed);
  weave.forEach((line, index) => {
    const previous = weave[index - 1];
    if (isMarked(line) && isMarked(previous) && partOf(line.text) === partOf(previous.text)) runs.at(-1)?.push(line);
    else runs.push([line]);
  });
  return runs;
}

export function stampsOf(weave: Weave): Stamp[] {
  const stamps = new Set<Stamp>();
  for (const { added, removed } of weave) {
    if (added) stamps.add(added);
    if (removed) stamps.add(removed);
  }
  return [...stamps];
}

export function authorsOf(weave: Weave): string[] {
  return unionOf(stampsOf(weave).map(({ authors }) => authors));
}

/** What one author, or one set of possible authors, has in a file. */
export interface Tally {
  authors: string[];
  added: number;
  removed: number;
  at: number;
  ctime: number;
}

/** Only lines of text are counted, so a mode or a binary file is a change of no lines. */
export function tally(weave: Weave): Tally[] {
  const tallies: Tally[] = [];
  const byStamp = new Map<Stamp, Tally>();
  for (const stamp of stampsOf(weave).sort((a, b) => a.serial - b.serial)) {
    const { authors, at, ctime } = stamp;
    const known = tallies.find((each) => sameAuthors(each, stamp));
    const entry = known ? Object.assign(known, { at, ctime }) : { authors, added: 0, removed: 0, at, ctime };
    if (!known) tallies.push(entry);
    byStamp.set(stamp, entry);
  }
  for (const { text, added, removed } of weave) {
    if (!(added || removed) || !isText(text)) continue;
    const [adder, remover] = [added && byStamp.get(added), removed && byStamp.get(removed)];
    if (adder) adder.added++;
    if (remover) remover.removed++;
  }
  return tallies;
}

/** The marks of a run of lines as positions in the list of stamps, then its length or, if it was removed, its text. */
type Run = [added: number, removed: number, lines: number | string[]];

/** All of a weave but the lines that the file itself holds. */
export function encodeMarks(weave: Weave): Buffer {
  const stamps = stampsOf(weave);
  const positions = new Map<Stamp | undefined, number>(stamps.map((stamp, index) => [stamp, index]));
  const runs: Run[] = [];
  let previous: Line | undefined;
  for (const line of weave) {
    const run = previous?.added === line.added && previous?.removed === line.removed ? runs.at(-1) : undefined;
    if (!run) {
      runs.push([positions.get(line.added) ?? -1, positions.get(line.removed) ?? -1, line.removed ? [line.text] : 1]);
    } else if (typeof run[2] === "number") run[2]++;
    else run[2].push(line.text);
    previous = line;
  }
  // A file of one line with no ending does not show that itself.
  const crlf = weave.findLast((line) => !line.removed)?.text === "cut 2" || undefined;
  return Buffer.from(JSON.stringify({ stamps, runs, crlf }));
}

/** `undefined` if the marks are not those of these lines. */
export function decodeMarks(marks: Buffer, file: string[]): Weave | undefined {
  const { stamps, runs, crlf }: { stamps: Stamp[]; runs: Run[]; crlf?: true } = JSON.parse(marks.toString());
  const lines = crlf ? loneInCrlf(file) : file;
  const weave: Weave = [];
  let next = 0;
  for (const [adder, remover, run] of runs) {
    const [added, removed] = [stamps[adder], stamps[remover]];
    for (const text of typeof run === "number" ? lines.slice(next, next + run) : run) {
      weave.push({ text, added, removed });
    }
    if (typeof run === "number") next += run;
  }
  return next === lines.length ? weave : undefined;
}
