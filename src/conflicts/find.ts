/** Merges pairs of worktrees on trial, with their uncommitted work, and says where and whose the conflicts are. */
import fs from "node:fs";
import { join } from "node:path";
import { attempt } from "../attempt.js";
import { OUTSIDE } from "../core/actors.js";
import { type ChangeRecord, withRecord } from "../record/record.js";
import type { Change } from "../record/shares.js";
import { listAgents } from "../sessions/agents.js";
import { scanUnlessCommitting } from "../sessions/in-flight.js";
import { makersOf } from "../sessions/makers.js";
import { statOf } from "../workspace/stat.js";
import { type Commit, commitsTouching, isCopiedInto } from "./history.js";
import type { Comparison, Options, Side, Work } from "./pairs.js";
import { type Excerpt, excerptOf, linesOf, type Region, regionsOf } from "./regions.js";
import { type ConflictedFile, type Merge, type Trial, withTrial } from "./trial.js";

/** A larger file is read only if both sides changed it, and not in case it is a renamed one. */
const LARGEST_RENAMED = 10 * 2 ** 20;

export interface FileConflict extends Pick<ConflictedFile, "path" | "kind" | "aliases" | "blobs"> {
  sides: [Side, Side];
  /** What each side calls the file, since one may have renamed it. */
  names: [string, string];
  /** Whose the lines are, on each side. */
  actors: [string[], string[]];
  /** At least one. If it is not lines that conflict, it is the whole file. */
  regions: Region[];
}

interface Outcome {
  comparison: Comparison;
  commits: [string, string];
  merge: Merge;
  histories: [Commit[], Commit[]];
}

export function mergeOnTrial(
  comparisons: Comparison[],
  uncommitted: Map<Side, string[]>,
  options: Options,
): FileConflict[] {
  const first = comparisons[0]?.sides[0];
  if (!first) return [];
  const found = withTrial(first, options, (trial) => {
    const sides = [...new Set(comparisons.flatMap((comparison) => comparison.sides))];
    const snapshots = sides.map((side) => ({ side, paths: neededOf(side, uncommitted.get(side) ?? [], comparisons) }));
    const ids = trial.snapshots(snapshots);
    const idOf = (side: Side): string => ids[sides.indexOf(side)] ?? side.head;
    trial.prepare(
      first,
      comparisons.flatMap(({ relevant, work }) => [...(relevant ?? [...work[0].paths, ...work[1].paths])]),
    );
    const couples = comparisons.map(({ sides: [a, b] }): [string, string] => [idOf(a), idOf(b)]);
    const outcomes = trial.merge(couples).flatMap((merge, position) => {
      const [comparison, commits] = [comparisons[position], couples[position]];
      return comparison && commits && merge.conflicts.length > 0
        ? review(comparison, commits, merge, trial, options)
        : [];
    });
    return locate(outcomes, trial);
  });
  return attribute(found, options);
}

function neededOf(side: Side, paths: string[], comparisons: Comparison[]): string[] {
  const own = comparisons.filter(({ sides }) => sides.includes(side));
  const needsAll = own.some(({ relevant }) => !relevant);
  const mayBeRenamed = (file: string): boolean => {
    const stats = statOf(file, { follow: false });
    return !stats?.isFile() || (stats.size <= LARGEST_RENAMED && attempt(() => fs.accessSync(file, fs.constants.R_OK)));
  };
  const isCommon = (path: string): boolean => own.some(({ work }) => work.every((each) => each.paths.has(path)));
  return paths.filter((path) => isCommon(path) || (needsAll && mayBeRenamed(join(side.worktree.top, path))));
}

/** If one side's commits were copied into the other, merges again as if they had been merged into it. */
function review(
  comparison: Comparison,
  commits: [string, string],
  merge: Merge,
  trial: Trial,
  options: Options,
): Outcome {
  const { work, bases } = comparison;
  // A file that one side has deleted may be a conflicted one under its old name.
  const conflicted = merge.conflicts
    .flatMap(({ path, aliases }) => [path, ...aliases])
    .concat(...work.map(({ deleted }) => deleted));
  const historyOf = (one: 0 | 1, other: 0 | 1): Commit[] =>
    commitsTouching(work[one].side, bases[0] ?? "", [...conflicted, ...work[other].committed], options);
  const histories: Outcome["histories"] = [historyOf(0, 1), historyOf(1, 0)];
  for (const [one, other] of [[0, 1] as const, [1, 0] as const]) {
    if (!isCopiedInto(histories[one], work[other], trial)) continue;
    const [joined = ""] = trial.commits([{ parents: [commits[one], work[other].side.head] }]);
    const again: [string, string] = one === 0 ? [joined, commits[1]] : [commits[0], joined];
    return { comparison, commits: again, merge: trial.merge([again])[0] ?? merge, histories };
  }
  return { comparison, commits, merge, histories };
}

type Located = Omit<FileConflict, "actors"> & Pick<Outcome, "histories">;

function locate(outcomes: Outcome[], trial: Trial): Located[] {
  const files = outcomes.flatMap((outcome) => outcome.merge.conflicts.map((file) => ({ ...outcome, file })));
  const namesOf = ({ merge, file }: (typeof files)[number]): (string | undefined)[] => [
    `${merge.tree}:${file.path}`,
    ...[0, 1, 2].map((stage) => file.blobs[stage]),
  ];
  const names = [...new Set(files.flatMap(namesOf))].filter((name) => name !== undefined);
  const contents = new Map<string | undefined, string[]>(
    trial.read(names).map((each, at) => [names[at], linesOf(each)]),
  );
  return files.map((each) => {
    const [merged = [], base = [], ours = [], theirs = []] = namesOf(each).map((name) => contents.get(name));
    const regions = regionsOf(merged, each.commits, [base, ours, theirs]);
    if (regions.length === 0) regions.push({ sides: [excerptOf(ours), excerptOf(theirs)], base: [0, base.length] });
    const { file, comparison, histories } = each;
    const nameOn = (one: 0 | 1): string => nameIn(comparison.work[one], each.commits[one], file, one, trial);
    const names: Located["names"] = [nameOn(0), nameOn(1)];
    return { ...file, names, aliases: [...file.aliases, ...names], sides: comparison.sides, histories, regions };
  });
}

/** Git shows a conflict in a renamed file under the new name alone, so the other is found by the side's content. */
function nameIn({ paths }: Work, commit: string, { path, blobs }: ConflictedFile, one: 0 | 1, trial: Trial): string {
  const blob = blobs[one + 1];
  return (blob && !paths.has(path) && trial.pathsOf(commit, blob).find((each) => paths.has(each))) || path;
}

/** Whoever wrote the lines, or else committed the file, or else is at work in that worktree. */
function attribute(found: Located[], { env }: Options): FileConflict[] {
  const repository = found[0]?.sides[0].worktree;
  if (!repository) return [];
  const agents = listAgents(repository, Date.now());
  const changes = new Map<Side, Change[]>();
  for (const side of new Set(found.flatMap(({ sides }) => sides))) {
    const named = found.flatMap(({ sides, path, aliases }) => (sides.includes(side) ? [path, ...aliases] : []));
    const paths = [...new Set(named)];
    const read = (record: ChangeRecord): Change[] => {
      // No hook may have seen a person's save yet.
      scanUnlessCommitting(record, paths);
      return record.changes(paths);
    };
    changes.set(side, withRecord(side.worktree, read, { env, readOnly: true }));
  }
  return found.map(({ histories, ...conflict }) => {
    const names = [conflict.path, ...conflict.aliases];
    const actorsOf = (one: 0 | 1): string[] => {
      const side = conflict.sides[one];
      const inFile = (changes.get(side) ?? []).filter(({ path }) => names.includes(path));
      const excerpts = conflict.regions.map(({ sides }) => sides[one]);
      const commits = histories[one].filter(({ paths }) => paths.some((path) => names.includes(path)));
      const isOnlyWork = inFile.length === 1 && commits.length === 0;
      const candidates = [
        (isOnlyWork ? inFile : inFile.filter((change) => reaches(change, excerpts))).flatMap(({ authors }) => authors),
        makersOf(
          repository,
          commits.map(({ id }) => id),
        ).map(({ actor }) => actor),
        inFile.flatMap(({ authors }) => authors),
        agents.filter(({ top }) => top === side.worktree.top).map(({ actor }) => actor),
      ];
      return [...new Set(candidates.find((actors) => actors.length > 0) ?? [OUTSIDE])];
    };
    return { ...conflict, actors: [actorsOf(0), actorsOf(1)] };
  });
}

/** Removed lines are numbered as the line after them. */
function reaches(change: Change, excerpts: Excerpt[]): boolean {
  return [...change.diff().matchAll(/^([+-])(\d+): /gm)].some(([, sign, number]) =>
    excerpts.some(({ lines: [from, to] }) => Number(number) >= from && Number(number) <= to + Number(sign === "-")),
  );
}
