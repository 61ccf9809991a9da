/**
 * `kiwi conflicts`: where the worktrees of a repository would not merge, with their commits and their uncommitted work.
 *
 *     pairs.ts     what each side changed, and which pairs need a merge at all
 *     trial.ts     git's own merge, in a temporary repository
 *     history.ts   a branch that was squashed or rebased into the other
 *     regions.ts   the lines in conflict
 *     find.ts      puts those together, and names the agents
 *     notice.ts    tells agents of the conflict that an edit has just made
 */
import { type Repository, type Worktree, worktreesOf } from "../../git/repository.js";
import type { MergeConflict } from "../api.js";
import { type FileConflict, mergeOnTrial } from "./find.js";
import { compare, labelOf, type Options, type Side, sidesOf, uncommittedPaths, withBases } from "./pairs.js";

export interface ConflictOptions extends Options {
  /** Include the lines of both sides. */
  sides?: boolean;
  /** Saves a `git status` in each worktree, for a caller that has just run one. */
  uncommitted?(worktree: Worktree): string[];
}

export function findConflicts(repository: Repository, options: ConflictOptions = {}): MergeConflict[] {
  const git = { env: options.env, timeout: options.timeout };
  const isHere = ({ worktree }: Side): number => Number(worktree.gitFolder === repository.gitFolder);
  const sides = sidesOf(worktreesOf(repository)).sort((a, b) => isHere(b) - isHere(a));
  const couples = sides.flatMap((a, position) => sides.slice(position + 1).map((b): [Side, Side] => [a, b]));
  const pairs = withBases(repository.top, couples, git);
  if (pairs.length === 0) return [];
  const pathsIn = options.uncommitted ?? ((worktree: Worktree) => uncommittedPaths(worktree, git));
  const uncommitted = new Map(sides.map((side) => [side, pathsIn(side.worktree)]));
  return mergeOnTrial(compare(repository.top, pairs, uncommitted, git), uncommitted, git).map((conflict) =>
    describe(conflict, options),
  );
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
