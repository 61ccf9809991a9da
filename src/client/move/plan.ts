/** Finds what on disk prevents a list of moves. `core/move.ts` checks the claims. */
import fs from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { badInput, KiwiError } from "../../core/errors.js";
import { foldersAbove, ROOT_KEY, withoutSlash } from "../../core/keys.js";
import type { Move } from "../../core/model.js";
import { type PathStyle, type ResolvedPath, resolvePath } from "../../workspace/paths.js";
import { statOf, upwardsFrom } from "../../workspace/stat.js";
import type { Workspace } from "../../workspace/workspace.js";

export interface ResolvedMove {
  from: ResolvedPath;
  to: ResolvedPath;
}

export function resolveMove(workspace: Workspace, move: Move, style: PathStyle): ResolvedMove {
  if (!move?.from || !move.to) throw badInput("invalid move", 'each move needs "from" and "to"');
  const [from, found] = [move.from.replace(/(?<=.)\/+$/, ""), move.to].map((path) =>
    resolvePath(workspace, path, { ...style, keepLink: true, slashIsRoot: style.slashIsRoot && "always" }),
  ) as [ResolvedPath, ResolvedPath];
  // Where the disk ignores case, a new spelling of a name resolves to the old one.
  const name = found.key === from.key && found.key !== ROOT_KEY ? basename(move.to) : basename(found.file);
  const to = {
    ...found,
    file: join(dirname(found.file), name),
    path: withoutSlash(found.path).replace(/[^/]*$/, () => name),
  };
  const isFolder = from.exists ? from.isFolder : found.isFolder || move.from.endsWith("/");
  const shown = (end: ResolvedPath): ResolvedPath => ({ ...end, path: withoutSlash(end.path) + (isFolder ? "/" : "") });
  return { from: shown(from), to: found.key === ROOT_KEY ? found : shown(to) };
}

/** The moves that can be resolved, and a line for each obstacle to any of them. */
export interface DiskPlan {
  resolved: ResolvedMove[];
  errors: string[];
}

export function planOnDisk(workspace: Workspace, moves: Move[], style: PathStyle): DiskPlan {
  if (moves.length === 0) throw badInput("moves is required");
  const resolved: ResolvedMove[] = [];
  const errors: string[] = [];
  for (const move of moves) {
    try {
      resolved.push(resolveMove(workspace, move, style));
    } catch (error) {
      if (!(error instanceof KiwiError)) throw error;
      errors.push(error.message);
    }
  }
  const sources = countKeys(resolved.map(({ from }) => from));
  const destinations = countKeys(resolved.map(({ to }) => to));
  for (const move of resolved) {
    const obstacle =
      obstacleTo(move, sources, destinations) ?? otherCopyIn(move, workspace) ?? storeIn(move.from, workspace);
    if (obstacle) errors.push(`cannot move ${move.from.path} to ${move.to.path}: ${obstacle}`);
  }
  return { resolved, errors };
}

export function shownMoves(moves: ResolvedMove[]): Move[] {
  return moves.map(({ from, to }) => ({ from: from.path, to: to.path }));
}

/** All moves of a plan happen at once, so a destination may be a path that another move leaves. */
function obstacleTo(
  { from, to }: ResolvedMove,
  sources: Map<string, number>,
  destinations: Map<string, number>,
): string | undefined {
  const isInside = (key: string, folders: Map<string, number>): boolean =>
    foldersAbove(key).some((folder) => folders.has(folder));
  if (!from.exists) return "the source does not exist";
  if (from.key === ROOT_KEY) return "the source is the whole workspace";
  if (from.path === to.path) return "they are the same path";
  if (sources.get(from.key) !== 1) return "the source is moved twice";
  if (destinations.get(to.key) !== 1) return "another move has the same destination";
  if (isInside(from.key, sources)) return "the source is in a folder that is moved too";
  if (isInside(to.key, sources)) return "the destination is in a folder that is moved away";
  if (isInside(to.key, destinations)) return "the destination is in the destination of another move";
  if (to.exists && !sources.has(to.key)) return "the destination exists";
  for (const folder of upwardsFrom(dirname(to.file))) {
    const stats = statOf(folder);
    if (stats) return stats.isDirectory() ? undefined : `${basename(folder)} is not a folder`;
  }
  return undefined;
}

/** A move claims its paths only in the caller's copy, so it may not reach into another. */
function otherCopyIn({ from, to }: ResolvedMove, { root }: Workspace): string | undefined {
  const other = [from, to].find(({ top }) => top !== root);
  return other && `${other.file} is in another working copy. Move files from within ${other.top}`;
}

/** A nested checkout or store keeps claims of its own, which a check of the folder would miss. */
function storeIn({ file, isFolder }: ResolvedPath, { stateFolder }: Workspace): string | undefined {
  if (stateFolder.startsWith(file + sep)) return "it holds kiwi's state";
  const folders = isFolder ? [file] : [];
  for (const folder of folders) {
    for (const entry of statOf(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : []) {
      if (entry.name === ".git") return `${relative(dirname(file), folder)} is a checkout of its own: move it with git`;
      if (entry.isDirectory()) folders.push(join(folder, entry.name));
    }
  }
  return undefined;
}

function countKeys(paths: ResolvedPath[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { key } of paths) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}
