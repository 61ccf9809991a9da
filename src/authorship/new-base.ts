/** Stands a weave on a base that has some of its changes. The file stays as it is, and those lines are no longer changes. */

import { committedShare, recognise } from "./carry.js";
import { type Hunk, liesBetween } from "./line-diff.js";
import { BODY, isDistinctive, partOf, sameLines } from "./lines.js";
import { diffParts } from "./merge.js";
import {
  afterCommit,
  authorsOf,
  type ChangeFilter,
  fileLines,
  headLines,
  isInShare,
  type Line,
  runsOf,
  type Stamp,
  sameAuthors,
  shareOf,
  stampsOf,
  type Weave,
  withoutUnreplaced,
} from "./weave.js";
import { weaveOf } from "./write.js";

/** The same file with the same authors, as changes to another base. */
export function onBase(earlier: Weave, base: string[]): Weave {
  const weave = withoutLocalIn(earlier, base);
  if (sameLines(base, headLines(weave))) return weave;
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

/** The same, where `base` has an earlier form of the picked share. Others' marks stay as they are. `stamp` marks what has none. */
export function onShare(weave: Weave, picks: ChangeFilter, base: string[], stamp: Stamp): Weave {
  const hunks = diffParts(base, shareOf(weave, picks)).reverse();
  const result: Weave = [];
  let [position, addedUntil] = [0, 0];
  const removeUpTo = (end: number): void => {
    for (let hunk = hunks.at(-1); hunk && hunk.newStart <= end; hunk = hunks.at(-1)) {
      for (const text of base.slice(hunk.oldStart, hunk.oldEnd)) result.push({ text, removed: stamp });
      addedUntil = hunk.newEnd;
      hunks.pop();
    }
  };
  for (const line of weave) {
    if (isInShare(line, picks)) {
      removeUpTo(position);
      result.push({ ...line, added: position++ < addedUntil ? (line.added ?? stamp) : undefined });
    } else if (line.added && !picks(line.added)) result.push(line);
  }
  removeUpTo(position);
  return withoutUnreplaced(result.sort((a, b) => partOf(a.text) - partOf(b.text)));
}

/** The weave once its base has the local changes that upstream has too. */
export function withoutLocalIn(earlier: Weave, upstream: string[]): Weave {
  const picks = committedShare(earlier, upstream, []);
  if (picks) return afterCommit(earlier, picks);
  const byAuthor = withoutBlocksIn(earlier, upstream, ({ authors }) => authors.join());
  return withoutBlocksIn(byAuthor, upstream, ({ serial }) => String(serial));
}

function withoutBlocksIn(earlier: Weave, upstream: string[], keyOf: (stamp: Stamp) => string): Weave {
  const base = headLines(earlier);
  const inserted = diffParts(base, upstream).map(({ newStart, newEnd }) => upstream.slice(newStart, newEnd));
  const [texts, exact] = [new Set(upstream), new Set(inserted.map((lines) => lines.join("")))];
  const { weave, blocks } = inBlocks(earlier, keyOf);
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
export function withoutShared(earlier: Weave, upstream: string[]): Weave {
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
  const shared = mostOf(candidates, (some) => liesBetween(base, applying(some), file));
  return shared.length > 0 ? onBase(weave, applying(shared)) : weave;
}

/** A blank line or a bracket on both sides may be chance. */
function saysEnough(text: string): boolean {
  return isDistinctive(text) || partOf(text) !== BODY;
}

/** One author's marks, or one write's, within one run of marked lines. */
interface Block {
  added: string[];
  /** Its own copy of each stamp, by which it can be picked apart from the rest of that write. */
  stamps: Map<Stamp, Stamp>;
}

function inBlocks(earlier: Weave, keyOf: (stamp: Stamp) => string): { weave: Weave; blocks: Block[] } {
  const blocks: Block[] = [];
  const weave = runsOf(earlier).flatMap((run) => {
    const byKey = new Map<string, Block>();
    const own = (stamp: Stamp | undefined, added?: string): Stamp | undefined => {
      if (!stamp) return undefined;
      const block: Block = byKey.get(keyOf(stamp)) ?? { added: [], stamps: new Map() };
      if (block.stamps.size === 0) blocks.push(block);
      byKey.set(keyOf(stamp), block);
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
