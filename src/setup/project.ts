import { homedir } from "node:os";
import { join, relative, resolve, sep } from "node:path";
import { badInput } from "../core/errors.js";
import { git } from "../git/run.js";
import { submodulesOf } from "../git/submodules.js";
import { requireFitGit } from "../git/version.js";
import { isWithin, pathFrom, readText, realPath, statOf } from "../workspace/stat.js";
import type { Workspace } from "../workspace/workspace.js";

/** What is being set up: a checkout and what it shares with its other worktrees, or the user's own settings. */
export interface Project {
  root: string;
  /** The main checkout. The same as `root`, except in a linked worktree. */
  main: string;
  /** Absent outside git. */
  git?: {
    /** The git folder that all worktrees share. */
    folder: string;
    /** Where git looks for hooks, after `core.hooksPath`. */
    hooks: string;
  };
  /** From the root, the `node_modules/.bin` that has kiwi. Absent where kiwi is installed globally. */
  localBin?: string;
  /** The hooks are those in the user's own settings. `bin` is the folder of the installed kiwi, if there is one. */
  global?: { bin: string | undefined };
  env: NodeJS.ProcessEnv;
  platform: NodeJS.Platform;
}

export interface WorkspaceProject extends Project {
  workspace: Workspace;
}

export function openProject(workspace: Workspace, env: NodeJS.ProcessEnv, script: string): WorkspaceProject {
  const { root } = workspace;
  if (root === realPath(homedir())) {
    throw badInput("not a project", `${root} is your home folder. For all repositories, run kiwi init --global`);
  }
  const isCheckout = statOf(join(root, ".git"));
  if (isCheckout) requireFitGit(root, { env });
  const folders = isCheckout && gitFoldersOf(root, env);
  const main = folders?.folder.endsWith(`${sep}.git`) ? resolve(folders.folder, "..") : root;
  return {
    workspace,
    root,
    main,
    git: folders,
    localBin: localBinOf([root, main], script),
    env,
    platform: process.platform,
  };
}

/** The submodules that are checked out, nested ones too. Their hooks start the project's kiwi. */
export function submodulesIn(project: Project): Project[] {
  return submodulesOf(project.root).flatMap((root) => {
    const localBin = project.localBin && pathFrom(root, join(project.root, project.localBin));
    const submodule = { ...project, root, main: root, git: gitFoldersOf(root, project.env), localBin };
    return [submodule, ...submodulesIn(submodule)];
  });
}

function gitFoldersOf(root: string, env: NodeJS.ProcessEnv): Project["git"] {
  const revParse = (...args: string[]): string => resolve(root, git(root, ["rev-parse", ...args], { env }).trimEnd());
  return { folder: realPath(revParse("--git-common-dir")), hooks: revParse("--git-path", "hooks") };
}

/** Whether a path really lies in the repository, through whatever links. The user's settings may lie anywhere. */
export function owns({ root, main, git, global }: Project, path: string): boolean {
  if (global) return true;
  const real = realPath(path);
  return [root, main, git?.folder].some((folder) => folder !== undefined && isWithin(real, folder));
}

/** A path as people should read it. */
export function shown({ root, global }: Project, path: string): string {
  return !global && isWithin(path, root) ? pathFrom(root, path) : path;
}

/** The install that is running now counts first: in a monorepo it may belong to a package below the root. */
function localBinOf(checkouts: string[], script: string): string | undefined {
  const owner = realPath(script.split(`${sep}node_modules${sep}`)[0] ?? script);
  const packages = checkouts.filter((top) => isWithin(owner, top)).map((top) => relative(top, owner));
  const found = [...packages, ""].find((folder) => checkouts.some((top) => hasKiwi(join(top, folder))));
  return found === undefined ? undefined : join(found, "node_modules", ".bin").replaceAll(sep, "/");
}

/** A dependency counts before it is installed, so that all teammates write the same settings. */
function hasKiwi(folder: string): boolean {
  const isDependency = /"kiwi-claims"\s*:/.test(readText(join(folder, "package.json")) ?? "");
  return isDependency || statOf(join(folder, "node_modules", ".bin", "kiwi")) !== undefined;
}

/** The command that sets this up, for advice. */
export function initCommand({ global }: Project): string {
  return global ? "kiwi init --global" : "kiwi init";
}
