/**
 * Which other worktrees may conflict with a tool's change. Nearly always none does, and that must cost an edit next to
 * nothing: each one's file is compared with the merge base's, and git looks at no working tree.
 */

import fs from "node:fs";
import { join } from "node:path";
import { readObjects } from "../git/objects.js";
import type { Worktree } from "../git/repository.js";
import { withLf } from "../record/line-endings.js";
import { withRecord } from "../record/record.js";
import { isDirectory, statOf } from "../workspace/stat.js";
import { committedChanges, foldersOf, isFileIn, type Options, type Pair } from "./pairs.js";

/** A pair of worktrees that have both changed the same files, and so need a trial merge. */
export interface Overlap {
  pair: Pair;
  /** The files that both changed in place. Absent if one was added, deleted or moved, so that any file may matter. */
  paths?: string[];
}

/** The caller is the first side of each pair. */
export function findOverlaps(pairs: Pair[], paths: string[], options: Options): Overlap[] {
  const here = pairs[0]?.sides[0].worktree;
  if (!here) return [];
  const bases = new Map<string, Buffer | undefined>();
  const load = (some: Pair[], pathsOf: (pair: Pair) => string[]): void => {
    const names = [...new Set(some.flatMap((pair) => pathsOf(pair).map((path) => `${pair.bases[0]}:${path}`)))];
    for (const [at, content] of readObjects(here.top, names, options).entries()) bases.set(names[at] ?? "", content);
  };
  const inBase = (pair: Pair, path: string): Buffer | undefined => bases.get(`${pair.bases[0]}:${path}`);
  const folders = [...new Set(paths.flatMap(foldersOf))];
  const lacking = ({ sides }: Pair): string[] =>
    folders.filter((folder) => !isDirectory(join(sides[1].worktree.top, folder)));
  load(pairs, (pair) => [...paths, ...lacking(pair)]);

  // A file that the base lacks may be a renamed one, which the other side knows by a name that was deleted here.
  const withNew = pairs.filter((pair) => paths.some((path) => !inBase(pair, path)));
  const deleted = deletedHere(here, withNew, options);
  load(withNew, deleted);

  return pairs.flatMap((pair): Overlap | [] => {
    const there = pair.sides[1].worktree;
    const differs = (path: string): boolean => !isUnchanged(there, path, inBase(pair, path));
    const changed = paths.filter(differs);
    const isMoved =
      changed.some((path) => !inBase(pair, path) || !isFileIn(here, path) || !isFileIn(there, path)) ||
      lacking(pair).some((folder) => inBase(pair, folder) || isFileIn(there, folder)) ||
      (withNew.includes(pair) && deleted(pair).some(differs)) ||
      paths.some((path) => !isFileIn(here, path) && hasLostFolder(here, path));
    if (isMoved) return { pair };
    return changed.length > 0 ? { pair, paths: changed } : [];
  });
}

function deletedHere(here: Worktree, pairs: Pair[], options: Options): (pair: Pair) => string[] {
  if (pairs.length === 0) return () => [];
  const ownSides = pairs.map(({ sides: [side], bases }): Pair => ({ sides: [side, side], bases }));
  const committed = committedChanges(here.top, ownSides, options);
  const uncommitted = withRecord(here, (record) => record.changes(), { env: options.env, readOnly: true })
    .filter(({ path, removed }) => removed > 0 && !isFileIn(here, path))
    .map(({ path }) => path);
  return ({ sides, bases }) => [
    ...uncommitted,
    ...(committed.get(`${sides[0].head} ${bases[0]}`) ?? []).flatMap(({ path, isDeletion }) =>
      isDeletion ? path : [],
    ),
  ];
}

/** A folder that was moved away conflicts with a file that the other side added to it. */
function hasLostFolder({ top }: Worktree, path: string): boolean {
  const folder = foldersOf(path).at(-1);
  return folder !== undefined && (!isDirectory(join(top, folder)) || fs.readdirSync(join(top, folder)).length === 0);
}

/** In doubt, as with a link or a filter, it counts as changed, and the merge decides. */
function isUnchanged({ top }: Worktree, path: string, base: Buffer | undefined): boolean {
  const stats = statOf(join(top, path), { follow: false });
  if (!stats || !base) return !stats && !base;
  if (!stats.isFile() || stats.size < base.length || stats.size > base.length * 2) return false;
  const content = fs.readFileSync(join(top, path));
  return content.equals(base) || withLf(content).equals(base);
}
