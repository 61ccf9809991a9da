/** Decides where the commit guard goes, so that git runs it once. */
import { dirname, join } from "node:path";
import { statOf } from "../../workspace/stat.js";
import type { Editor } from "../editor.js";
import { owns, type Project, shown, submodulesIn } from "../project.js";
import { isPreCommitsOwn, LEGACY_HOOK, type Manager, managersOf, unguardedScript } from "./managers.js";
import { addPlainHook, removePlainHook } from "./plain-hook.js";

export interface GuardSite {
  /** The hook that git runs, or that the tool pre-commit runs before all else. */
  entry: string;
  /** The plain hook that kiwi may write. It differs from `entry` where that lies outside the repository. */
  plain: string;
  managers: Manager[];
  active?: Manager;
}

export function guardSiteOf(project: Project): GuardSite | undefined {
  if (!project.git) return undefined;
  const { folder, hooks } = project.git;
  const managers = managersOf(project, hooks);
  const name = owns(project, hooks) && isPreCommitsOwn(join(hooks, "pre-commit")) ? LEGACY_HOOK : "pre-commit";
  return {
    entry: join(hooks, name),
    plain: join(owns(project, hooks) ? hooks : join(folder, "hooks"), name),
    managers,
    active: managers.find((manager) => manager.isActive),
  };
}

/** Returns what the person still has to do. */
export function addGuard(editor: Editor, project: Project): string[] {
  const site = guardSiteOf(project);
  if (!site) return ["Commits: this is not the top of a git checkout, so there is no commit guard"];
  const { entry, plain, managers, active } = site;
  const manager = active ?? managers[0];
  if (manager) editor.apply(manager.patch);
  // A manager that is switched on later takes the place of the plain hook.
  if (!active) addPlainHook(editor, project, plain);
  const script = unguardedScript(project);
  if (script)
    return [
      `Commits: simple-git-hooks will erase the guard. Start pre-commit in ${script} with: kiwi check --staged &&`,
    ];
  const isRun = active ? statOf(entry) !== undefined : entry === plain;
  return isRun ? [] : [`Commits: ${howToReachGuard(site)}`];
}

/** A submodule's files are another project's, so only its git folder is changed. Returns what is left to do. */
export function guardSubmodules(editor: Editor, project: Project): string[] {
  return submodulesIn(project).flatMap((submodule) => {
    const [entry, plain] = [guardSiteOf(submodule)?.entry ?? "", hookInGitFolder(submodule)];
    addPlainHook(editor, submodule, plain);
    return entry === plain ? [] : `Commits in ${shown(project, submodule.root)}: ${howToCallOwnHook(entry)}`;
  });
}

export function unguardSubmodules(editor: Editor, project: Project): void {
  for (const submodule of submodulesIn(project)) removePlainHook(editor, submodule, hookInGitFolder(submodule));
}

function hookInGitFolder({ git }: Project): string {
  const hook = join(git?.folder ?? "", "hooks", "pre-commit");
  return isPreCommitsOwn(hook) ? join(dirname(hook), LEGACY_HOOK) : hook;
}

export function removeGuard(editor: Editor, project: Project): void {
  const site = guardSiteOf(project);
  if (!site || !project.git) return;
  for (const { patch } of site.managers) editor.revert(patch);
  // `core.hooksPath` may have been set since.
  for (const folder of new Set([dirname(site.plain), join(project.git.folder, "hooks")])) {
    if (statOf(join(folder, LEGACY_HOOK))) removePlainHook(editor, project, join(folder, LEGACY_HOOK));
    removePlainHook(editor, project, join(folder, "pre-commit"));
  }
}

/** For a guard that is installed where git does not look. */
export function howToReachGuard({ entry, active }: GuardSite): string {
  if (active) return `${entry} is missing, so git runs no hooks here. Run npx husky in this checkout`;
  return howToCallOwnHook(entry, ", outside this repository");
}

function howToCallOwnHook(entry: string, where = ""): string {
  const call = 'hook="$(git rev-parse --git-common-dir)/hooks/pre-commit"; [ ! -x "$hook" ] || "$hook" || exit';
  return `git runs ${entry}${where}. If that does not call each repository's own hook, add to it: ${call}`;
}
