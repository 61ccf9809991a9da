/** Works out what moving HEAD means for each file and for the index. It writes only git objects. */
import { dirname, join } from "node:path";
import { OUTSIDE } from "../../core/actors.js";
import { KiwiError } from "../../core/errors.js";
import { changesIn, type Difference } from "../../git/differences.js";
import { SUBMODULE, sameEntry } from "../../git/objects.js";
import { git, gitFailure, runGit, startGit } from "../../git/run.js";
import { groupBy } from "../../maps.js";
import type { PullPlan } from "../../record/pull.js";
import type { ChangeRecord } from "../../record/record.js";
import { elapsedMs, sleep } from "../../sleep.js";
import { statOf } from "../../workspace/stat.js";
import type { CommitContext } from "../commit/context.js";
import { CONFLICT, mergeEntries, readAhead, type Side } from "../merge-entries.js";
import { treeOf, writeBlob } from "../share-tree.js";
import { INDEX_LOCK_WAIT_MS, refuseIfUnmerged } from "../staging.js";
import { type Journal, unfinishedPull } from "./journal.js";
import { renamedAmong, renamesHere } from "./renames.js";

/** How many of a file's versions upstream are searched for lines that it took in and then changed. */
const MOST_VERSIONS = 50;
const READ_TREE = ["read-tree", "-m", "-u", "--no-recurse-submodules"];

interface Move {
  from?: string;
  /** `from`, or the empty tree. */
  base: string;
  to: string;
  incoming: Difference[];
  staged: Difference[];
}

interface MovePlan extends Pick<PullPlan, "conflicts" | "apply"> {
  /** The files that it may change. */
  paths: string[];
  /** HEAD with upstream's changes to the files that nobody has changed here. Git checks that out. */
  tree: string;
  /** What then remains to be done in the index. */
  index: Difference[];
  journal: Journal;
}

export function planMove(context: CommitContext, record: ChangeRecord, move: Move): MovePlan {
  const { from, base, to, incoming } = move;
  refuseIfUnmerged(move.staged, "pull");
  const staged = new Map(move.staged.map(({ path, after }) => [path, after]));
  const changes = groupBy(record.changes(), ({ path }) => path);
  const isChanged = ({ path, before }: Difference): boolean =>
    changes.has(path) || (staged.has(path) && before?.mode !== SUBMODULE && staged.get(path)?.mode !== SUBMODULE);
  const origins = renamedAmong(
    context,
    [base, to],
    incoming.filter((each) => !each.after && isChanged(each)),
  );
  const isContested = (change: Difference): boolean => isChanged(change) || origins.has(change.path);
  const [contested, clean] = [incoming.filter(isContested), incoming.filter((each) => !isContested(each))];
  const earlier = new Map(unfinishedPull(context)?.files.map((file) => [file.path, file]));
  const inIndex = ({ path, before }: Difference): Side => (staged.has(path) ? staged.get(path) : before);

  // A file that has its new name here too, and no longer the old one, is merged as any other.
  const isGone = (path: string): boolean => changes.get(path)?.[0]?.kind === "deleted";
  const moving = new Map([...origins].filter(([path, old]) => !(isGone(old.path) && changes.has(path))));
  const left = new Set([...moving.values()]);
  const renamedHere = renamesHere(context, record, move, origins);
  const historyOf = historyIn(context, move);
  const files = record.planPull(
    contested.flatMap((change) => {
      const { path, after } = change;
      const old = moving.get(path);
      if (left.has(change)) return [];
      if (old)
        return { path, from: old.path, before: old.before, after, isStaged: false, history: () => historyOf(old.path) };
      const isStaged = staged.has(path) && sameEntry(staged.get(path), after);
      const [renamed, written] = [renamedHere.get(path), earlier.get(path)?.written];
      return { ...change, renamed, isStaged, written, history: () => historyOf(path) };
    }),
  );

  const inTheWay = new Set(
    blocked(
      context,
      incoming.filter((each) => !isChanged(each)),
      incoming,
    ),
  );
  const oldNames = new Set(origins.values());
  const stagedAfter = (change: Difference, source: Difference): Side | typeof CONFLICT => {
    const planned = earlier.get(change.path);
    if (planned && [planned.before, planned.after].some((side) => sameEntry(side, inIndex(change))))
      return planned.after;
    const renamed = renamedHere.get(change.path);
    if (oldNames.has(change) || (renamed && change.before && !inIndex(change))) return undefined;
    const merged = mergeEntries(context, [renamed?.base ?? source.before, change.after, inIndex(source)]);
    if (merged !== CONFLICT || !files.results.has(change.path)) return merged;
    if (hasUnstaged(context, source.path, inIndex(source))) return merged;
    // The working file's merge knew who wrote each line and what is on a branch, so it may pass where this one does not.
    const after = files.contents.get(change.path);
    if (!after) return files.contents.has(change.path) ? undefined : inIndex(source);
    return { mode: after.mode, blob: writeBlob(context, after.content, change.path) };
  };
  // Where a new name is staged, upstream's change goes into that entry too.
  const followers = contested.flatMap((change): Difference | [] => {
    const path = renamedHere.get(change.path)?.to ?? change.path;
    return path !== change.path && staged.get(path) ? { ...change, path } : [];
  });
  const bothSides = [...contested, ...followers].filter(({ path }) => staged.has(path));
  readAhead(
    context,
    bothSides.flatMap((change) => [change.before, change.after, inIndex(change)]),
  );
  const unstored: { path: string; after: Side }[] = [];
  const index = [...contested, ...followers].flatMap((change): Difference | [] => {
    const { path, before } = change;
    const source = (staged.has(path) ? undefined : origins.get(path)) ?? change;
    const merged = stagedAfter(change, source);
    if (merged === CONFLICT) inTheWay.add(source.path);
    if (merged === CONFLICT) return [];
    if (merged?.content) unstored.push({ path: String(unstored.length), after: merged });
    // A removal names a blob, even where the index has none left.
    return { ...change, before: inIndex(change) ?? before, after: merged && { mode: merged.mode, blob: merged.blob } };
  });
  if (unstored.length > 0) treeOf(context, undefined, unstored);
  for (const { path } of files.conflicts) inTheWay.delete(path);
  const authorsOf = (path: string): string[] => [
    ...new Set(changes.get(path)?.flatMap(({ authors }) => authors) ?? [OUTSIDE]),
  ];
  const conflicts = [...files.conflicts, ...[...inTheWay].map((path) => ({ path, authors: authorsOf(path) }))];

  const tree = treeOf(context, from, clean);
  const trial =
    conflicts.length > 0
      ? undefined
      : runGit(context.top, [...READ_TREE, "-n", base, tree], { ...context.options, writes: true });
  if (trial && trial.status !== 0) {
    const detail = `${trial.message.split("\n", 1)[0]?.replace(/\.$/, "")}. Nothing was changed`;
    throw new KiwiError("conflict", "git cannot check out upstream's files", { detail });
  }
  const journal: Journal = {
    ...{ from, to },
    files: index.map((change) => ({
      ...change,
      written: files.results.get(renamedHere.get(change.path)?.to ?? change.path),
    })),
  };
  const paths = [...incoming.map(({ path }) => path), ...[...renamedHere.values()].map(({ to }) => to)];
  return { conflicts, apply: files.apply, paths, tree, index, journal };
}

export async function checkOut({ top, options }: CommitContext, base: string, tree: string): Promise<void> {
  for (const deadline = elapsedMs() + INDEX_LOCK_WAIT_MS; ; await sleep(50)) {
    const result = await startGit(top, [...READ_TREE, base, tree], { ...options, writes: true, detached: true });
    if (result.status === 0) return;
    if (!result.message.includes("index.lock") || elapsedMs() > deadline) throw gitFailure(READ_TREE, result);
  }
}

function hasUnstaged({ top, options }: CommitContext, path: string, inIndex: Side): boolean {
  // Git compares only the files that the index has, so not one after `git rm --cached`.
  if (!inIndex) return statOf(join(top, path), { follow: false }) !== undefined;
  return runGit(top, ["--literal-pathspecs", "diff-files", "--quiet", "--", path], options).status !== 0;
}

/** Gives a file's versions upstream, oldest first. Git is asked once, when they are first needed. */
function historyIn({ top, options }: CommitContext, { from, to }: Move): (path: string) => Side[] {
  const range = ["--reverse", "--topo-order", to, ...(from ? [`^${from}`] : [])];
  let history: Map<string, Difference[]> | undefined;
  return (path) => {
    history ??= groupBy(changesIn(top, range, options), (each) => each.path);
    const versions = history.get(path)?.slice(0, MOST_VERSIONS) ?? [];
    return versions.flatMap(({ after }) => (after && after.mode !== SUBMODULE ? after : []));
  };
}

/** What lies where upstream's new files belong. Git would overwrite an ignored file, of which no version is kept. */
function blocked({ top, options }: CommitContext, clean: Difference[], incoming: Difference[]): string[] {
  const deleted = new Set(incoming.flatMap(({ path, after }) => (after ? [] : path)));
  return clean.flatMap(({ path, before, after }) => {
    if (before || after?.mode === SUBMODULE) return [];
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
      if (statOf(join(top, folder), { follow: false })?.isDirectory() === false)
        return deleted.has(folder) ? [] : folder;
    }
    const stats = statOf(join(top, path), { follow: false });
    if (!stats) return [];
    // Where letter case does not count, it may be the file that upstream has renamed.
    const isRenamed = (old: string): boolean =>
      old.toLowerCase() === path.toLowerCase() && statOf(join(top, old), { follow: false })?.ino === stats.ino;
    if (!stats.isDirectory()) return [...deleted].some(isRenamed) ? [] : path;
    return git(top, ["--literal-pathspecs", "ls-files", "-z", "--others", "--", `${path}/`], options)
      .split("\0")
      .slice(0, -1);
  });
}
