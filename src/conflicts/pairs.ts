/** What each worktree has changed since it parted from another, and which two are worth a trial merge. */
import { basename, join } from "node:path";
import { branchOf, headOf, isObjectId, type Worktree } from "../git/repository.js";
import { entriesOf, type GitOptions, git } from "../git/run.js";
import { readText, statOf } from "../workspace/stat.js";

export interface Options extends Pick<GitOptions, "env" | "timeout"> {
  /** Lets a trial merge in a partial clone download the files that it lacks. They go when the trial ends. */
  fetches?: boolean;
}

export interface Side {
  worktree: Worktree;
  head: string;
  /** The commits of a merge that is under way. */
  merging: string[];
}

export interface Pair {
  sides: [Side, Side];
  /** Their merge bases. Merges in both directions can leave several. */
  bases: string[];
}

/** What one side of a pair has changed since their first base. */
export interface Work {
  side: Side;
  committed: string[];
  /** With the uncommitted ones. */
  paths: Set<string>;
  deleted: string[];
  /** The folders in which it changed a file. */
  folders: Set<string>;
  /** The folders in which it deleted one. */
  thinned: Set<string>;
}

export interface Comparison extends Pair {
  work: [Work, Work];
  /** The files whose content can decide the merge, or `undefined` if any can, since it may be a renamed one. */
  relevant?: Set<string>;
}

/** A worktree that is missing, or has no commit yet, has nothing to merge. */
export function sidesOf(worktrees: Worktree[]): Side[] {
  return worktrees.flatMap((worktree) => {
    const head = worktree.missing ? undefined : headOf(worktree);
    const merging = readText(join(worktree.gitFolder, "MERGE_HEAD"))?.split("\n").filter(isObjectId) ?? [];
    return head ? { worktree, head, merging } : [];
  });
}

/** The branch, also during a rebase. A detached worktree goes by its own name. */
export function labelOf({ worktree }: Side): string {
  const rebased = ["rebase-merge", "rebase-apply"]
    .map((folder) => readText(join(worktree.gitFolder, folder, "head-name"))?.match(/^refs\/heads\/(.+)/)?.[1])
    .find(Boolean);
  return branchOf(worktree) ?? rebased ?? `${worktree.name ?? basename(worktree.top)} (detached)`;
}

/** Leaves out those with no history in common, which git would refuse to merge. */
export function withBases(cwd: string, couples: [Side, Side][], options: Options): Pair[] {
  const rangeOf = ([a, b]: [Side, Side]): string => `${a.head}...${b.head}`;
  const ranges = [...new Set(couples.filter(([a, b]) => a.head !== b.head).map(rangeOf))];
  const bases = new Map<string, string[]>();
  // A command line on Windows holds 32,000 characters.
  for (let start = 0; start < ranges.length; start += 200) {
    const some = ranges.slice(start, start + 200);
    // For `A...B` it prints B, A, and then each base after a `^`.
    const output = git(cwd, ["rev-parse", ...some], options);
    for (const [, b, a, rest = ""] of output.matchAll(/(\w+)\n(\w+)\n((?:\^\w+\n)*)/g)) {
      bases.set(`${a}...${b}`, rest.match(/\w+/g) ?? []);
    }
  }
  return couples
    .map((sides) => ({ sides, bases: bases.get(rangeOf(sides)) ?? [sides[0].head] }))
    .filter((pair) => pair.bases.length > 0);
}

export function uncommittedPaths({ top }: Worktree, options: Options): string[] {
  const args = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"];
  return entriesOf(git(top, args, options)).map((entry) => entry.slice("XY ".length).replace(/\/$/, ""));
}

/** The pairs that may conflict. The others changed nothing in common, and need no merge. */
export function compare(cwd: string, pairs: Pair[], uncommitted: Map<Side, string[]>, options: Options): Comparison[] {
  const committed = committedChanges(cwd, pairs, options);
  const known = new Map<string, Work>();
  const workOf = (side: Side, base = ""): Work => {
    const key = `${side.worktree.gitFolder} ${base}`;
    const inCommits = committed.get(`${side.head} ${base}`) ?? [];
    const work = known.get(key) ?? describeWork(side, inCommits, uncommitted.get(side) ?? []);
    known.set(key, work);
    return work;
  };
  return pairs.flatMap((pair): Comparison | [] => {
    const [a, b] = [workOf(pair.sides[0], pair.bases[0]), workOf(pair.sides[1], pair.bases[0])];
    const common = new Set([...a.paths].filter((path) => b.paths.has(path)));
    const isIntricate =
      pair.bases.length > 1 || pair.sides.some(({ merging }) => merging.length > 0) || reshapes(a, b) || reshapes(b, a);
    if (isIntricate) return { ...pair, work: [a, b] };
    return common.size > 0 ? { ...pair, work: [a, b], relevant: common } : [];
  });
}

export interface CommittedChange {
  path: string;
  isDeletion: boolean;
}

/** By `HEAD BASE`, for both sides of each pair. */
export function committedChanges(cwd: string, pairs: Pair[], options: Options): Map<string, CommittedChange[]> {
  const wanted = pairs.flatMap(({ sides, bases: [base] }) =>
    sides.flatMap(({ head }) => (head === base ? [] : `${head} ${base}`)),
  );
  const ranges = [...new Set(wanted)];
  if (ranges.length === 0) return new Map();
  const args = ["diff-tree", "--stdin", "--always", "-r", "-z", "--name-status", "--no-renames"];
  const fields = entriesOf(git(cwd, args, { ...options, input: `${ranges.join("\n")}\n` }));
  const lists: CommittedChange[][] = [];
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at] ?? "";
    if (isObjectId(field)) lists.push([]);
    else lists.at(-1)?.push({ path: fields[++at] ?? "", isDeletion: field === "D" });
  }
  return new Map(ranges.map((range, position) => [range, lists[position] ?? []]));
}

/** `a/b/c` gives `a`, then `a/b`. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export function isFileIn({ top }: Worktree, path: string): boolean {
  return statOf(join(top, path), { follow: false })?.isDirectory() === false;
}

function describeWork(side: Side, inCommits: CommittedChange[], uncommitted: string[]): Work {
  const committed = inCommits.map(({ path }) => path);
  const deleted = [
    ...inCommits.flatMap(({ path, isDeletion }) => (isDeletion ? path : [])),
    ...uncommitted.filter((path) => !isFileIn(side.worktree, path)),
  ];
  const paths = new Set([...committed, ...uncommitted]);
  const [folders, thinned] = [new Set([...paths].flatMap(foldersOf)), new Set(deleted.flatMap(foldersOf))];
  return { side, committed, paths, deleted, folders, thinned };
}

/** Whether one side may have moved a file or folder that the other changed, or has a file where it has a folder. */
function reshapes(one: Work, other: Work): boolean {
  if (one.deleted.some((path) => other.paths.has(path))) return true;
  return [...other.folders].some((folder) => one.paths.has(folder) || one.thinned.has(folder));
}
