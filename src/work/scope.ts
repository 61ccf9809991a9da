/** Turns the paths that a caller gives into one repository and paths in the record's form. */
import { dirname } from "node:path";
import type { Paths } from "../client/claims.js";
import { badInput } from "../core/errors.js";
import { type Repository, repositoryAround } from "../git/repository.js";
import { resolvePath, topOf } from "../workspace/paths.js";
import { pathFrom } from "../workspace/stat.js";
import type { Workspace } from "../workspace/workspace.js";

export interface Scope {
  repository: Repository;
  /** A path that is gone may have been a file or a folder, so it is here as both. */
  paths?: string[];
  /** Those that are not on the disk. */
  missing: string[];
  /** Whether one of them is a folder now. */
  hasFolder: boolean;
}

/** Without paths, `folder` decides between the workspace's repository and a submodule. */
export function scopeOf(workspace: Workspace, folder: string, typed: Paths | undefined): Scope {
  const found = [typed ?? []].flat().map((input) => {
    const { file, isFolder, exists } = resolvePath(workspace, input, { keepLink: true });
    if (topOf(workspace, file, isFolder) !== workspace.root) {
      throw badInput("path is in another worktree", `run the command there for ${input}`);
    }
    const repository = requireRepository(isFolder ? file : dirname(file));
    const path = pathFrom(repository.top, file);
    return {
      repository,
      isFolder,
      missing: exists ? [] : [path],
      paths: path === "" ? ["./"] : exists && !isFolder ? [path] : [path, `${path}/`],
    };
  });
  // An empty list must not come to mean everything.
  if (typed !== undefined && found.length === 0) throw badInput("paths is empty", "leave it out to mean every file");
  const repository = found[0]?.repository ?? requireRepository(folder);
  const other = found.find((each) => each.repository.top !== repository.top)?.repository;
  if (other) throw badInput("the paths are in two repositories", `${repository.top} and ${other.top}`);
  return {
    repository,
    paths: typed === undefined ? undefined : found.flatMap(({ paths }) => paths),
    missing: found.flatMap(({ missing }) => missing),
    hasFolder: found.some(({ isFolder }) => isFolder),
  };
}

function requireRepository(folder: string): Repository {
  const repository = repositoryAround(folder);
  if (repository) return repository;
  throw badInput("not in a git repository", "outside git, kiwi has claims but keeps no record of changes");
}
