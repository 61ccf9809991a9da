/**
 * How settings and hooks start kiwi. These texts get committed, and Codex asks for approval again whenever one
 * changes: they name nothing of one machine, and must stay the same from version to version.
 */
import { delimiter, join } from "node:path";
import { GLOBAL_HOOK } from "../agents/global-hooks.js";
import { badInput } from "../core/errors.js";
import { statOf } from "../workspace/stat.js";
import type { Project } from "./project.js";

/** A shell command that runs kiwi: the project's own, from any folder or worktree, and else a global one. */
export function kiwiCommand(project: Project, args: string): string {
  const path = pathSetting(project);
  return path ? `${path} kiwi ${args}` : `kiwi ${args}`;
}

/**
 * The same for a hook. The shell becomes `kiwi-hook`, which knows the agent as its parent, and falls back by itself. What
 * follows is for a kiwi that has no such program.
 */
export function warmHookCommand(project: Project, agent: string): string {
  const path = pathSetting(project);
  const isThere = project.global ? `test -x "${installedBinOf(project)}/kiwi-hook"` : "command -v kiwi-hook >/dev/null";
  const command = `${isThere} && exec kiwi-hook ${agent} || kiwi hook ${agent}`;
  return path ? `${path}; ${command}` : command;
}

function pathSetting(project: Project): string | undefined {
  if (project.global) return globalSetting(project);
  const localBin = localBinOf(project);
  if (!localBin) return undefined;
  const here = `./$(git rev-parse --show-cdup)${localBin}`;
  const inMainCheckout = `$(git rev-parse --git-common-dir)/../${localBin}`;
  return `PATH="${here}:${inMainCheckout}:$PATH"`;
}

/**
 * The same for Windows. There PowerShell would pick npm's `kiwi.ps1`, which its default policy forbids. git runs an
 * alias in its own POSIX shell, at the top of the checkout, on every system. PowerShell 5.1 would drop double quotes.
 */
export function throughGit(project: Project, args: string): string {
  const bin = (project.global ? installedBinOf(project) : localBinOf(project))?.replace(/[^\w./@-]/gu, "\\$&");
  if (project.global) return `git -c 'alias.kiwi=!${GLOBAL_HOOK}=1 ${bin}/kiwi ${args}' kiwi`;
  const path = bin ? `PATH=./${bin}:$(git rev-parse --git-common-dir)/../${bin}:$PATH; ` : "";
  return `git -c 'alias.kiwi=!${path}kiwi ${args}' kiwi`;
}

/** Only the installed kiwi can start, whatever a project has put on PATH. Once it is gone, nothing does. */
function globalSetting(project: Project): string {
  const bin = installedBinOf(project);
  return `export ${GLOBAL_HOOK}; PATH="${bin}:$PATH"; test -x "${bin}/kiwi" || PATH="${bin}"; ${GLOBAL_HOOK}=1`;
}

/** The user's own settings may name a folder of this machine. Git's shell on Windows spells `C:\` as `/C/`. */
function installedBinOf({ global }: Project): string {
  return (
    usable(global?.bin?.replace(/^(\w):\\.*/, (path, drive) => `/${drive}${path.slice(2).replaceAll("\\", "/")}`)) ?? ""
  );
}

/** Whether the command is more than a program's name, and so needs a POSIX shell. */
export function needsShell({ localBin, global }: Project): boolean {
  return Boolean(localBin || global);
}

function localBinOf({ localBin }: Project): string | undefined {
  return usable(localBin);
}

function usable(folder: string | undefined): string | undefined {
  if (!folder || !/["'$`\\:\n]/.test(folder)) return folder;
  throw badInput("unusual folder name", `a hook cannot start kiwi from ${folder}`);
}

/** The same for programs that start it without a shell. */
export function kiwiArgv(project: Project, args: string): [string, ...string[]] {
  return needsShell(project) ? ["sh", "-c", kiwiCommand(project, args)] : ["kiwi", ...args.split(" ")];
}

/** The environment of an agent that a person starts. `npx` and `npm run` add folders to PATH that it will not have. */
export function everydayEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const name = Object.keys(env).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  const folders = env[name]?.split(delimiter).filter((folder) => !/node_modules[\\/]\.bin[\\/]?$/.test(folder));
  return { ...env, [name]: folders?.join(delimiter) };
}

export function isOnPath(program: string, env: NodeJS.ProcessEnv): boolean {
  const names = process.platform === "win32" ? [`${program}.cmd`, `${program}.exe`] : [program];
  const folders = (env.PATH ?? env.Path ?? "").split(delimiter).filter(Boolean);
  return folders.some((folder) => names.some((name) => statOf(join(folder, name))?.isFile()));
}

/** Why no hook could start kiwi, and what to do. */
export function whyKiwiIsMissing({ root, main, localBin, env }: Project): string | undefined {
  if (isOnPath("kiwi", everydayEnv(env))) return undefined;
  if (!localBin) return "kiwi is not on PATH, so no hook can start it. Run npm install --global kiwi-claims";
  const isInstalled = [root, main].some((top) => statOf(join(top, localBin, "kiwi")));
  return isInstalled ? undefined : `kiwi is not in ${localBin} yet, so no hook can start it. Run npm install`;
}
