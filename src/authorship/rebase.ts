/**
 * Puts a file's uncommitted changes on another version of HEAD's file, which is called upstream here.
 *
 * 1. Changes that both sides have become part of the base, and so drop out.
 * 2. The rest of upstream's changes go into the weave as HEAD's lines. Unlike in git's merge, they may adjoin a marked line.
 */
import { committedShare, recognise } from "./carry.js";
import { diffLines, type Hunk, liesBetween } from "./line-diff.js";
import { BODY, isDistinctive, isText, partOf, sameLines } from "./lines.js";
import { diffParts, isFile } from "./merge.js";
import {
  afterCommit,
  fileLines,
  headLines,
  type Line,
  markOf,
  runsOf,
  type Stamp,
  sameAuthors,
  shareOf,
  stampsOf,
  unionOf,
  unmarked,
  type Weave,
} from "./weave.js";
import { weaveOf } from "./write.js";

/** Where both sides insert at one place: whose lines come first, or that it is a conflict. */
export type Order = "upstream" | "local" | "conflict";

/** `inTheWay` has the authors of the lines that conflict. */
export type Rebased = { weave: Weave; inTheWay?: undefined } | { weave?: undefined; inTheWay: string[] };

export function rebase(earlier: Weave, upstream: string[], order: Order = "upstream"): Rebased {
  const weave = withoutShared(earlier, upstream);
  const [base, file] = [headLines(weave), fileLines(weave)];
  if (sameLines(base, upstream)) return { weave };
  if (sameLines(base, file)) return { weave: unmarked(upstream) };
  // Two new files with no line in common are different files. One that a side has deleted takes no changes.
  const hasNoBase = headLines(earlier).length === 0 && !base.some(isText);
  if (hasNoBase || upstream.length === 0 || file.length === 0) return { inTheWay: authorsOf(weave) };
  const rebased = withHunks(weave, diffParts(base, upstream), upstream, order);
  if (!rebased.weave) return rebased;
  const isSound = sameLines(headLines(rebased.weave), upstream) && isFile(fileLines(rebased.weave));
  return isSound ? rebased : { inTheWay: authorsOf(weave) };
}

/** A three-way merge by the same rules. `undefined` if it conflicts. */
export function mergeLines(base: string[], upstream: string[], local: string[], order?: Order): string[] | undefined {
  const { weave } = rebase(weaveOf(base, local, { authors: [], serial: 0, at: 0, ctime: 0 }), upstream, order);
  return weave && fileLines(weave);
}

/** The same file with the same authors, as changes to another base. */
export function onBase(weave: Weave, base: string[]): Weave {
  if (sameLines(base, headLines(weave))) return weave;
  const picks = committedShare(weave, base, []);
  if (picks) return afterCommit(weave, picks);
  const stamps = stampsOf(weave).sort((a, b) => a.serial - b.serial);
  const unknown: Stamp = { serial: 0, at: 0, ctime: 0, ...stamps.at(-1), authors: authorsOf(weave) };
  const fresh = recognise(weaveOf(base, fileLines(weave), unknown), unknown, weave, true).weave;
  // Removed lines go with the lines that took their place.
  const replacerIn = (run: Line[]): Stamp | undefined => {
    const writers = run.flatMap(({ added }) => added ?? []);
    return writers.every((each) => sameAuthors(each, writers[0])) ? writers[0] : undefined;
  };
  return runsOf(fresh).flatMap((run) => {
    const removed = replacerIn(run) ?? unknown;
    return run.map((line) => (line.removed === unknown ? { ...line, removed } : line));
  });
}

/** The weave once its base has the local changes that upstream has too. */
export function withoutLocalIn(earlier: Weave, upstream: string[]): Weave {
  const picks = committedShare(earlier, upstream, []);
  if (picks) return afterCommit(earlier, picks);
  const base = headLines(earlier);
  const inserted = diffParts(base, upstream).map(({ newStart, newEnd }) => upstream.slice(newStart, newEnd));
  const [texts, exact] = [new Set(upstream), new Set(inserted.map((lines) => lines.join("")))];
  const { weave, blocks } = inBlocks(earlier);
  const candidates = blocks.filter(
    ({ added }) =>
      added.every((text) => texts.has(text)) && (added.some(saysEnough) || exact.has(added.join("") || "-")),
  );
  const picking = (some: Block[]): ((stamp: object) => boolean) => {
    const stamps = new Set<object>(some.flatMap((block) => [...block.stamps.values()]));
    return (stamp) => stamps.has(stamp);
  };
  const shared = mostOf(candidates, (some) => liesBetween(base, shareOf(weave, picking(some)), upstream));
  return shared.length > 0 ? afterCommit(weave, picking(shared)) : earlier;
}

/** Then the other way round, for upstream's changes that are only a part of a local one. */
function withoutShared(earlier: Weave, upstream: string[]): Weave {
  const weave = withoutLocalIn(earlier, upstream);
  const [base, file] = [headLines(weave), fileLines(weave)];
  const texts = new Set(file);
  const candidates = diffParts(base, upstream).filter(({ newStart, newEnd }) => {
    const added = upstream.slice(newStart, newEnd);
    return added.some(saysEnough) && added.every((text) => texts.has(text));
  });
  const applying = (hunks: Hunk[]): string[] => [
    ...hunks.flatMap(({ oldStart, newStart, newEnd }, index) => [
      ...base.slice(hunks[index - 1]?.oldEnd ?? 0, oldStart),
      ...upstream.slice(newStart, newEnd),
    ]),
    ...base.slice(hunks.at(-1)?.oldEnd ?? 0),
  ];
  return onBase(weave, applying(mostOf(candidates, (some) => liesBetween(base, applying(some), file))));
}

/** A blank line or a bracket on both sides may be chance. */
function saysEnough(text: string): boolean {
  return isDistinctive(text) || partOf(text) !== BODY;
}

/** One author's marks within one run of marked lines. */
interface Block {
  added: string[];
  /** Its own copy of each stamp, by which it can be picked apart from the rest of that write. */
  stamps: Map<Stamp, Stamp>;
}

function inBlocks(earlier: Weave): { weave: Weave; blocks: Block[] } {
  const blocks: Block[] = [];
  const weave = runsOf(earlier).flatMap((run) => {
    const byAuthor = new Map<string, Block>();
    const own = (stamp: Stamp | undefined, added?: string): Stamp | undefined => {
      if (!stamp) return undefined;
      const block: Block = byAuthor.get(stamp.authors.join()) ?? { added: [], stamps: new Map() };
      if (block.stamps.size === 0) blocks.push(block);
      byAuthor.set(stamp.authors.join(), block);
      if (added !== undefined) block.added.push(added);
      if (!block.stamps.has(stamp)) block.stamps.set(stamp, { ...stamp });
      return block.stamps.get(stamp);
    };
    return run.map(({ text, added, removed }) => ({ text, added: own(added, text), removed: own(removed) }));
  });
  return { weave, blocks };
}

/** As many of the items as pass together, in their order. Halving keeps the tests few where most of them pass. */
function mostOf<T>(items: T[], passes: (some: T[]) => boolean, taken: T[] = []): T[] {
  if (items.length === 0 || passes([...taken, ...items])) return [...taken, ...items];
  if (items.length === 1) return taken;
  const half = items.length >> 1;
  return mostOf(items.slice(half), passes, mostOf(items.slice(0, half), passes, taken));
}

function withHunks(weave: Weave, hunks: Hunk[], upstream: string[], order: Order): Rebased {
  const positions = weave.flatMap(({ added }, index) => (added ? [] : index));
  const [pieces, conflicts]: [Line[][], Line[][]] = [[], []];
  let next = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of hunks) {
    const fresh = upstream.slice(newStart, newEnd);
    const [previous = -1, first = weave.length] = [positions[oldStart - 1], positions[oldStart]];
    let [start, end] = [first, (positions[oldEnd - 1] ?? 0) + 1];
    if (oldStart < oldEnd) {
      const hit = weave.slice(start, end).filter(({ added, removed }) => added ?? removed);
      const isRemovedByBoth = fresh.length === 0 && !hit.some(({ added }) => added) && !isReplaced(weave, start, end);
      if (!isRemovedByBoth) conflicts.push(hit);
    } else {
      const around = [weave[previous], weave[first]].flatMap((line) => line ?? []);
      const gap = weave.slice(previous + 1, first).filter(({ text }) => partOf(text) === partOf(fresh[0] ?? ""));
      const follows = weave[previous]?.removed !== undefined && isText(weave[previous].text);
      if (follows && sameAuthors(weave[previous]?.removed, weave[first]?.removed)) conflicts.push(around);
      else if (gap.length > 0 && ((order === "conflict" && !follows) || areRivals(gap, fresh))) conflicts.push(gap);
      start = end = Math.max(next, follows || order === "local" ? first : previous + 1);
    }
    pieces.push(weave.slice(next, start), unmarked(fresh));
    next = end;
  }
  if (conflicts.some((lines) => lines.length > 0)) return { inTheWay: authorsOf(conflicts.flat()) };
  return { weave: [...pieces, weave.slice(next)].flat().sort((a, b) => partOf(a.text) - partOf(b.text)) };
}

/** Whether some of these lines were removed to make way for their remover's own. */
function isReplaced(weave: Weave, start: number, end: number): boolean {
  const removers = weave.slice(start, end).flatMap(({ removed }) => removed ?? []);
  const isMarked = (index: number): boolean => Boolean(weave[index]?.added ?? weave[index]?.removed);
  let [from, to] = [start, end];
  while (removers.length > 0 && isMarked(from - 1)) from--;
  while (removers.length > 0 && isMarked(to)) to++;
  return weave.slice(from, to).some(({ added }) => removers.some((remover) => sameAuthors(remover, added)));
}

/** Whether two insertions at one place look like two forms of one thing, which must not both be kept. */
function areRivals(gap: Line[], fresh: string[]): boolean {
  if (partOf(fresh[0] ?? "") !== BODY) return true;
  const [local, other] = [gap.filter(markOf).map(({ text }) => text), fresh].map((all) => all.filter(isDistinctive));
  if (!local?.length || !other?.length) return false;
  const changed = diffLines(local, other).reduce((sum, { oldStart, oldEnd }) => sum + oldEnd - oldStart, 0);
  return (
    local.includes(other[0] ?? "") ||
    other.includes(local[0] ?? "") ||
    (local.length - changed) * 2 > Math.min(local.length, other.length)
  );
}

function authorsOf(lines: Line[]): string[] {
  return unionOf(stampsOf(lines).map(({ authors }) => authors));
}
