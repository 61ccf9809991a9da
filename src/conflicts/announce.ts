/** Tells each agent of a conflict once. A conflict is the same for as long as it is about the same lines of the base. */

import { OUTSIDE } from "../core/actors.js";
import { digest } from "../digest.js";
import { append } from "../maps.js";
import { liveAgents } from "../sessions/agents.js";
import { postNotice, postToPerson, withdrawNotices } from "../sessions/inbox.js";
import { Memos } from "../sessions/memos.js";
import { type FileConflict, mergeOnTrial } from "./find.js";
import { commitsTouching, isCopiedInto } from "./history.js";
import { conflictForPerson, conflictNotice } from "./message.js";
import type { Overlap } from "./overlaps.js";
import { compare, type Options, type Pair, type Side, uncommittedPaths, withBases } from "./pairs.js";
import type { Region } from "./regions.js";
import { withTrial } from "./trial.js";

export interface Occasion {
  actor: string;
  /** What the tool changed. */
  paths: string[];
  /** Every worktree. */
  sides: Side[];
}

export function announce(overlaps: Overlap[], { actor, paths, sides }: Occasion, options: Options): void {
  const here = overlaps[0]?.pair.sides[0];
  if (!here) return;
  const repository = here.worktree;
  const isCovered = (overlap: Overlap, path: string): boolean => overlap.paths?.includes(path) ?? true;
  const uncommitted = uncommittedOf(overlaps, options);
  const comparisons = compare(
    repository.top,
    overlaps.map(({ pair }) => pair),
    uncommitted,
    options,
  );
  const conflicts = mergeOnTrial(comparisons, uncommitted, options).filter((conflict) =>
    overlaps.some((overlap) => overlap.pair.sides[1] === conflict.sides[1] && isCovered(overlap, conflict.path)),
  );

  const memos = new Memos(repository);
  const before = memos.list("conflict");
  // The memos of the compared files are replaced, so that a conflict that was resolved and returns is told again.
  const compared = before.filter(({ pair, path }) =>
    overlaps.some((overlap) => pair === keyOf(overlap.pair) && isCovered(overlap, path)),
  );
  const after: typeof before = [];
  const news = new Map<string, FileConflict[]>();
  const leftBehind = new Map<Side, boolean>();
  const changed = new Set(paths);
  for (const conflict of conflicts) {
    const [pair, path, there] = [keyOf(conflict), conflict.path, conflict.sides[1]];
    const earlier = before.filter((told) => told.pair === pair && told.path === path);
    const others = readersOf(conflict).filter((reader) => reader !== actor);
    const isRelated = conflict.kind !== "contents" || changed.has(path) || earlier.length === 0;
    const fresh = new Map<string, Region[]>();
    for (const region of conflict.regions) {
      const known = earlier.filter(({ base }) => base[0] <= region.base[1] && region.base[0] <= base[1]);
      const told = known.flatMap(({ actors }) => actors);
      const readers = isRelated ? [actor, ...others].filter((reader) => !told.includes(reader)) : [];
      if (readers.length > 0) {
        if (!leftBehind.has(there)) leftBehind.set(there, isLeftBehind(there, sides, options));
        if (leftBehind.get(there)) continue;
      }
      for (const reader of readers) append(fresh, reader, region);
      after.push({ pair, path, base: region.base, actors: [...new Set([...told, ...readers])] });
    }
    for (const [reader, regions] of fresh) append(news, reader, { ...conflict, regions });
  }
  const standing = new Set(after.map(subjectOf));
  const resolved = compared.filter((told) => !standing.has(subjectOf(told)));
  for (const reader of new Set(resolved.flatMap(({ actors }) => actors))) {
    withdrawNotices(repository, reader, new Set(resolved.map(subjectOf)));
  }
  for (const [reader, found] of news) {
    const about = found.map((conflict) => subjectOf({ pair: keyOf(conflict), path: conflict.path }));
    postNotice(repository, reader, conflictNotice(found, reader === actor ? 0 : 1, options.env), about);
    postToPerson(repository, reader, conflictForPerson(found), about);
  }
  memos.delete("conflict", compared);
  memos.add("conflict", after);
}

/** Where files were only changed in place, no other file matters, and `git status` is spared. */
function uncommittedOf(overlaps: Overlap[], options: Options): Map<Side, string[]> {
  const sides = [...new Set(overlaps.flatMap(({ pair }) => pair.sides))];
  return new Map(
    sides.map((side) => {
      const own = overlaps.filter(({ pair }) => pair.sides.includes(side));
      const named = new Set(own.flatMap(({ paths }) => paths ?? []));
      return [side, own.every(({ paths }) => paths) ? [...named] : uncommittedPaths(side.worktree, options)];
    }),
  );
}

/** The other side's authors. If none of them is still there, whoever has taken over its worktree. */
function readersOf({ sides: [, { worktree }], actors: [, authors] }: FileConflict): string[] {
  const live = liveAgents(worktree);
  const agents = authors.filter((author) => author !== OUTSIDE);
  if (agents.some((author) => live.some(({ actor }) => actor === author))) return agents;
  const heirs = live.filter(({ top, actor }) => top === worktree.top && !actor.includes("/"));
  return heirs.length > 0 ? heirs.map(({ actor }) => actor) : agents;
}

/** A linked worktree with nothing of its own: no uncommitted work, and no commit that the main checkout lacks. */
function isLeftBehind(side: Side, sides: Side[], options: Options): boolean {
  const main = sides.find(({ worktree }) => worktree.name === undefined);
  if (!main || main === side) return false;
  const [pair] = withBases(main.worktree.top, [[main, side]], options);
  if (!pair) return false;
  const isLanded = (): boolean => {
    const work = compare(main.worktree.top, [pair], new Map(), options)[0]?.work[1];
    if (!work) return false;
    const history = commitsTouching(main, pair.bases[0] ?? "", work.committed, options);
    return withTrial(main, options, (trial) => isCopiedInto(history, work, trial));
  };
  return (pair.bases.includes(side.head) || isLanded()) && uncommittedPaths(side.worktree, options).length === 0;
}

function subjectOf({ pair, path }: { pair: string; path: string }): string {
  return `${pair} ${path}`;
}

function keyOf({ sides }: Pick<Pair, "sides">): string {
  return digest(
    sides
      .map(({ worktree }) => worktree.gitFolder)
      .sort()
      .join("\n"),
  );
}
