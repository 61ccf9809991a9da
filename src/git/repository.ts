/** Where a repository is and what it has checked out. Running git would take most of a hook's time, so files are read. */
import fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf } from "../core/errors.js";
import { gitFolderOf } from "../workspace/checkout.js";
import { readText, realPath, statOf, upwardsFrom } from "../workspace/stat.js";
import { tryGit } from "./run.js";
import { coreFlag, namedWorktree } from "./settings.js";

const BRANCHES = "refs/heads/";
/** What the file `HEAD` says where the refs are in a reftable, which only git can read. */
const IN_REFTABLE = "ref: refs/heads/.invalid";

/** The repository that tracks a file. For a file in a submodule, that is the submodule. */
export interface Repository {
  top: string;
  gitFolder: string;
  /** The git folder that all worktrees share. */
  commonFolder: string;
}

export interface Worktree extends Repository {
  /** Git's name for a linked worktree. The main checkout has none. */
  name?: string;
  /** Git still lists it, but its folder was deleted, moved or unmounted. */
  missing: boolean;
}

/** The repository whose top is this very folder. */
export function repositoryAt(top: string): Repository | undefined {
  const gitFolder = gitFolderOf(top);
  if (!gitFolder) return undefined;
  return { top, gitFolder, commonFolder: resolve(gitFolder, readText(join(gitFolder, "commondir"))?.trim() ?? "") };
}

export function repositoryAround(folder: string): Repository | undefined {
  for (const top of upwardsFrom(folder)) {
    const repository = repositoryAt(top);
    if (repository) return repository;
  }
  return undefined;
}

/** The commit that is checked out. There is none before the first commit. */
export function headOf({ gitFolder, commonFolder }: Repository): string | undefined {
  const head = readRef(join(gitFolder, "HEAD"))?.trim();
  let id = head;
  if (head?.startsWith("ref: ")) {
    const ref = head.slice("ref: ".length);
    id = head === IN_REFTABLE ? head : (readRef(join(commonFolder, ref))?.trim() ?? packedRef(commonFolder, ref));
  }
  if (id?.startsWith("ref: ")) id = askAbout(gitFolder, ["rev-parse", "--verify", "-q", "HEAD"]);
  return id && isObjectId(id) ? id : undefined;
}

/** The branch that is checked out, by its short name. A detached `HEAD` has none. */
export function branchOf({ gitFolder }: Repository): string | undefined {
  const head = readText(join(gitFolder, "HEAD"))?.trim();
  const ref = head === IN_REFTABLE ? askAbout(gitFolder, ["symbolic-ref", "-q", "HEAD"]) : head?.slice("ref: ".length);
  return ref?.startsWith(BRANCHES) ? ref.slice(BRANCHES.length) : undefined;
}

/** Every worktree, this one too: the main checkout if there is one, then the linked ones by name. */
export function worktreesOf(repository: Repository): Worktree[] {
  const { commonFolder } = repository;
  const folder = join(commonFolder, "worktrees");
  const linked = (statOf(folder)?.isDirectory() ? fs.readdirSync(folder).sort() : []).flatMap((name) => {
    const gitFolder = join(folder, name);
    // A worktree that was moved by hand works, though git's pointer to it is out of date.
    if (gitFolder === repository.gitFolder) return { ...repository, name, missing: false };
    const pointer = readText(join(gitFolder, "gitdir"))?.trim();
    if (!pointer) return [];
    const top = dirname(resolve(gitFolder, pointer));
    return { top, gitFolder, commonFolder, name, missing: gitFolderOf(top) !== realPath(gitFolder) };
  });
  // A repository that has no other worktree is taken to be a checkout, which spares most hooks a look at the settings.
  const top = linked.length > 0 && isBare(repository) ? undefined : mainCheckoutOf(repository);
  return top ? [{ top, gitFolder: commonFolder, commonFolder, missing: false }, ...linked] : linked;
}

/** Whether the repository has no main checkout. It may still have linked worktrees. */
export function isBare({ commonFolder }: Repository): boolean {
  return coreFlag({ gitFolder: commonFolder, commonFolder }, "bare") === true;
}

/** The bare repository whose git folder is this folder, or is above it. */
export function bareRepositoryAround(folder: string): Repository | undefined {
  const top = [...upwardsFrom(folder)].find((each) => statOf(join(each, "HEAD")) && statOf(join(each, "objects")));
  const repository = top === undefined ? undefined : { top, gitFolder: top, commonFolder: top };
  return repository && isBare(repository) ? repository : undefined;
}

export function isObjectId(text: string): boolean {
  return /^[0-9a-f]{40,64}$/.test(text);
}

/** Throws unless the file is read or is missing. A failed read must not pass for a repository with no commit. */
function readRef(file: string): string | undefined {
  try {
    return fs.readFileSync(file, "utf8");
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

function mainCheckoutOf({ top, gitFolder, commonFolder }: Repository): string | undefined {
  if (gitFolder === commonFolder) return top;
  if (basename(commonFolder) === ".git") return dirname(commonFolder);
  // A submodule's settings say where it is checked out.
  const named = namedWorktree({ gitFolder: commonFolder, commonFolder });
  return named && gitFolderOf(resolve(commonFolder, named)) ? resolve(commonFolder, named) : undefined;
}

function packedRef(commonFolder: string, ref: string): string | undefined {
  const refs = readRef(join(commonFolder, "packed-refs")) ?? "";
  const end = refs.indexOf(` ${ref}\n`);
  return end === -1 ? undefined : refs.slice(refs.lastIndexOf("\n", end) + 1, end);
}

function askAbout(gitFolder: string, args: string[]): string | undefined {
  return tryGit(gitFolder, ["--git-dir=.", ...args])?.trim();
}
