/** Carries authors from one weave to another: across a move of HEAD, a rename, or a spell in a stash. */

import { groupBy } from "../maps.js";
import { laidOutIn } from "./likeness.js";
import { matchingLines } from "./line-diff.js";
import { isDistinctive, partOf, sameLines } from "./lines.js";
import { type EarlierLines, rewoven } from "./reweave.js";
import {
  type ChangeFilter,
  fileLines,
  headLines,
  type Line,
  markOf,
  type Stamp,
  sameAuthors,
  shareOf,
  tally,
  type Weave,
} from "./weave.js";
import { weaveOf } from "./write.js";

/** With more authors than this in one file, only commits of one author, or of all, are told exactly. */
const MOST_COMBINED = 6;

/** If the new HEAD is the old one with some authors' shares, picks those. The committers' shares are tried first. */
export function committedShare(weave: Weave, head: string[], committers: string[]): ChangeFilter | undefined {
  const commits = ({ authors }: { authors: string[] }): number => Number(authors.some((a) => committers.includes(a)));
  const owners = tally(weave).sort((a, b) => commits(b) - commits(a));
  const choices =
    owners.length > MOST_COMBINED
      ? [...owners.map((owner) => [owner]), owners]
      : Array.from({ length: 2 ** owners.length - 1 }, (_, n) => owners.filter((_, bit) => (n + 1) & (1 << bit)));
  return choices
    .map(
      (choice): ChangeFilter =>
        (stamp) =>
          choice.some((owner) => sameAuthors(owner, stamp)),
    )
    .find((picks) => sameLines(shareOf(weave, picks), head));
}

/** Those of these changed lines that a later HEAD holds, perhaps as a commit hook has formatted them. */
export function committedAmong(lines: Line[], difference: Weave): Line[] {
  const exact = pairUp(lines, difference.filter(markOf));
  const paired = new Set(exact.values());
  const rest = difference.filter((line) => line.added && !paired.has(line)).map(({ text }) => text);
  const formatted = new Set(
    laidOutIn(
      lines.filter((line) => !exact.has(line)),
      rest,
    ),
  );
  return lines.filter((line) => exact.has(line) || formatted.has(line));
}

export interface Recognised {
  weave: Weave;
  /** The earlier lines that are back. */
  found: Line[];
}

/**
 * Gives the lines stamped `unknown` back to those who made the same change before. A lone `}` proves nothing, nor does
 * a line that HEAD has too, so lines are taken by the block. `expected`: the earlier lines should be here, and so part of
 * a block will do. `isCarried`: git may have brought them back, and so any line with words is proof.
 */
export function recognise(
  weave: Weave,
  unknown: Stamp,
  lines: Line[],
  expected: boolean,
  { earlierLinesOf, isCarried }: { earlierLinesOf?: EarlierLines; isCarried?: boolean } = {},
): Recognised {
  const earlier = lines.filter(markOf);
  const pairs = pairUp(
    earlier,
    weave.filter((line) => markOf(line) === unknown),
  );
  const common = new Set(expected || isCarried ? [] : weave.flatMap((line) => (markOf(line) ? [] : line.text.trim())));
  const isProof = ({ text, added }: Line): boolean => isDistinctive(text) && !(added && common.has(text.trim()));
  const blocks = new Map<Stamp | undefined, { missing: number; isKnown: boolean }>();
  for (const line of earlier) {
    const block = blocks.get(markOf(line)) ?? { missing: 0, isKnown: false };
    if (pairs.has(line)) block.isKnown ||= isProof(line);
    else block.missing++;
    blocks.set(markOf(line), block);
  }
  const anyIsBack = [...blocks.values()].some(({ missing, isKnown }) => isKnown && missing === 0);
  const origins = new Map<Line, Line>();
  for (const [line, twin] of pairs) {
    const { missing, isKnown } = blocks.get(markOf(line)) ?? {};
    if (missing === 0 ? isKnown || expected || anyIsBack : isKnown && (expected || anyIsBack)) origins.set(twin, line);
  }
  // A line that makes way for new text is removed by whoever wrote that, whoever had removed it before.
  let isReplaced = false;
  for (const line of expected ? [] : weave.toReversed()) {
    if (markOf(line) !== unknown) isReplaced = false;
    else if (line.added) isReplaced = !origins.has(line);
    else if (isReplaced) origins.delete(line);
  }
  const found = [...origins.values()];
  return { weave: found.length > 0 ? rewoven(weave, lines, origins, earlierLinesOf) : weave, found };
}

/**
 * A write that brings lost lines back may bring lines of HEAD too, away from where the weave has them as removed. Then
 * the file is compared afresh, or their remover would commit the removal of lines that are there. That may read
 * another's change in another way, as with two swapped lines, and must not give it to the writer.
 */
export function withHeadsBack(weave: Weave, stamp: Stamp): Weave {
  const gone = new Set(weave.flatMap(({ text, added, removed }) => (removed && !added ? text : [])));
  if (!weave.some(({ text, added }) => added === stamp && isDistinctive(text) && gone.has(text))) return weave;
  const fresh = recognise(weaveOf(headLines(weave), fileLines(weave), stamp), stamp, weave, true).weave;
  const writtenIn = (lines: Weave): string[] =>
    lines.flatMap((line) => (markOf(line) === stamp && isDistinctive(line.text) ? line.text : []));
  const written = new Set(writtenIn(weave));
  return writtenIn(fresh).every((text) => written.has(text)) ? fresh : weave;
}

/** The weave of a file at a path that HEAD does not have. What was HEAD's at the old path is the mover's here. */
export function afterMove(weave: Weave, mover: Stamp): Weave {
  const own = weave.filter(({ added, removed }) => added || !sameAuthors(removed, mover));
  // The earliest serial, since the others' lines now lie inside it.
  const moved = { ...mover, serial: 0 };
  return own.map((line) => (line.added ? line : { ...line, added: moved }));
}

/**
 * The reverse of `afterMove`: the weave of a moved file as if it lay at its old path, where HEAD has `head`. What the
 * mover has of HEAD's lines is HEAD's again, and the rest of those count as removed by the mover.
 */
export function beforeMove(weave: Weave, head: string[], mover: Stamp, picks: ChangeFilter): Weave {
  const own = weave.filter(({ added }) => added && picks(added));
  const pairs = [
    ...matchingLines(
      own.map(({ text }) => text),
      head,
    ),
  ];
  const positions = new Map(pairs.map(([index, position]) => [own[index], position]));
  const lines: Weave = [];
  let [next, matched] = [0, 0];
  const removeUntil = (end: number): void => {
    for (; next < end; next++) lines.push({ text: head[next] ?? "", removed: mover });
  };
  for (const line of weave) {
    const position = positions.get(line);
    if (line.added && picks(line.added)) removeUntil(pairs[matched]?.[1] ?? head.length);
    lines.push(position === undefined ? line : { text: line.text, removed: line.removed });
    if (position !== undefined) [next, matched] = [position + 1, matched + 1];
  }
  removeUntil(head.length);
  return lines.sort((a, b) => partOf(a.text) - partOf(b.text));
}

/** Pairs lines that make the same change: those in the same order first, and then any. */
function pairUp(earlier: Line[], later: Line[]): Map<Line, Line> {
  const keyOf = ({ text, added }: Line): string => (added ? "+" : "-") + text;
  const pairs = new Map<Line, Line>();
  for (const [old, fresh] of matchingLines(earlier.map(keyOf), later.map(keyOf))) {
    const [line, twin] = [earlier[old], later[fresh]];
    if (line && twin) pairs.set(line, twin);
  }
  const taken = new Set(pairs.values());
  const spare = groupBy(later.filter((line) => !taken.has(line)).reverse(), keyOf);
  for (const line of earlier) {
    const twin = pairs.has(line) ? undefined : spare.get(keyOf(line))?.pop();
    if (twin) pairs.set(line, twin);
  }
  return pairs;
}
