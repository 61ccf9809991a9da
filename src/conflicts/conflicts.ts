/**
 * `kiwi conflicts`: where the worktrees of a repository would not merge, with their commits and their uncommitted work.
 *
 *     pairs.ts     what each side changed, and which pairs need a merge at all
 *     trial.ts     git's own merge, in a temporary repository
 *     drivers.ts   the repository's own merge drivers
 *     history.ts   a branch that was squashed or rebased into the other
 *     regions.ts   the lines in conflict
 *     find.ts      puts those together, and names the agents
 *     uncompared.ts   why a pair has no answer
 *     notice.ts    tells agents of the conflict that an edit has just made
 */
import { KiwiError, messageOf } from "../core/errors.js";
import { type Repository, type Worktree, worktreesOf } from "../git/repository.js";
import type { MergeConflict, UncomparedPair } from "../work/api.js";
import { type FileConflict, mergeOnTrial } from "./find.js";
import { compare, labelOf, type Options, type Side, sidesOf, uncommittedPaths, withBases } from "./pairs.js";
import { checkHistory, uncompared, withHiddenMain } from "./uncompared.js";

export interface ConflictOptions extends Options {
  /** Include the lines of both sides. */
  sides?: boolean;
  /** Saves a `git status` in each worktree, for a caller that has just run one. */
  uncommitted?(worktree: Worktree): string[];
}

export interface ConflictReport {
  conflicts: MergeConflict[];
  uncompared: UncomparedPair[];
}

export function findConflicts(repository: Repository, options: ConflictOptions = {}): ConflictReport {
  const git = { env: options.env, timeout: options.timeout, fetches: options.fetches };
  const isHere = ({ worktree }: Side): number => Number(worktree.gitFolder === repository.gitFolder);
  const worktrees = worktreesOf(repository);
  const sides = sidesOf(worktrees).sort((a, b) => isHere(b) - isHere(a));
  const pathsIn = options.uncommitted ?? ((worktree: Worktree) => uncommittedPaths(worktree, git));
  const uncommitted = new Map<Side, string[]>();
  const report: ConflictReport = { conflicts: [], uncompared: withHiddenMain(worktrees, sides, git) };

  const tryCouples = (couples: [Side, Side][]): void => {
    try {
      checkHistory(repository, couples, git);
      const pairs = withBases(repository.top, couples, git);
      for (const side of pairs.flatMap((pair) => pair.sides)) {
        if (!uncommitted.has(side)) uncommitted.set(side, pathsIn(side.worktree));
      }
      const found = mergeOnTrial(compare(repository.top, pairs, uncommitted, git), uncommitted, git);
      for (const conflict of found) report.conflicts.push(describe(conflict, options));
    } catch (error) {
      // Pairs share their runs of git, but one that fails must not hide the answers of the others.
      if (couples.length > 1) for (const couple of couples) tryCouples([couple]);
      else report.uncompared.push(...couples.map((couple) => uncompared(couple, messageOf(error))));
    }
  };
  tryCouples(sides.flatMap((a, position) => sides.slice(position + 1).map((b): [Side, Side] => [a, b])));
  return report;
}

/** For a caller that gets only a list, in which an empty one must mean that there are none. */
export function everyConflict(repository: Repository, options: ConflictOptions): MergeConflict[] {
  const { conflicts, uncompared: pairs } = findConflicts(repository, options);
  if (pairs.length === 0) return conflicts;
  const detail = pairs.map(({ branches, reason }) => `${branches.join(" and ")}: ${reason}`).join("; ");
  throw new KiwiError("bad_input", "cannot tell", { detail, uncompared: pairs });
}

function describe(
  { path, kind, sides, actors, regions, blobs }: FileConflict,
  options: ConflictOptions,
): MergeConflict {
  const [a, b] = sides;
  const ranges = regions.map((region) => region.sides[0].lines);
  return {
    path,
    branches: [labelOf(a), labelOf(b)],
    worktrees: [a.worktree.name ?? null, b.worktree.name ?? null],
    actors: [...new Set(actors.flat())],
    lines: [ranges[0]?.[0] ?? 1, ranges.at(-1)?.[1] ?? 1],
    kind,
    ...(options.sides && {
      sides: ([0, 1] as const).map((one) => ({
        actors: actors[one],
        has_file: blobs[one + 1] !== undefined,
        excerpts: regions.map((region) => region.sides[one]),
      })),
    }),
  };
}
