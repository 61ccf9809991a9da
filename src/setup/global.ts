/** `kiwi init --global`: the same hooks as a project gets, in the user's own settings. */
import fs from "node:fs";
import { delimiter, isAbsolute } from "node:path";
import { homeFolder, marksFolder } from "../agents/global-hooks.js";
import { AGENTS, type AgentKind } from "../agents/registry.js";
import { attempt } from "../attempt.js";
import { badInput } from "../core/errors.js";
import { repositoryAround } from "../git/repository.js";
import { isWithin, realPath } from "../workspace/stat.js";
import { Editor } from "./editor.js";
import { isInUse, KEPT_VERSIONS, type SetupReport, todoForAgents } from "./init.js";
import { everydayEnv, isOnPath } from "./launch.js";
import { isWired, PROFILES } from "./profiles.js";
import type { Project, WorkspaceProject } from "./project.js";

/** The user's settings, as a place to set up. */
export function openHome(env: NodeJS.ProcessEnv): Project {
  const root = realPath(homeFolder(env));
  return { root, main: root, global: { bin: installedBin(env, root) }, env, platform: process.platform };
}

/** The same, for trying the global hooks in a project. */
export function withGlobalHooks(project: WorkspaceProject): WorkspaceProject {
  return { ...project, localBin: undefined, global: openHome(project.env).global };
}

export function initGlobal(home: Project, named: AgentKind[]): SetupReport {
  if (!home.global?.bin) {
    throw badInput("kiwi is not installed", "global hooks run no project's kiwi. Run npm install --global kiwi-claims");
  }
  const agents = named.length > 0 ? named : AGENTS.filter((agent) => isInUse(home, agent));
  const editor = new Editor(home);
  for (const patch of agents.flatMap((agent) => PROFILES[agent].patches(home))) editor.apply(patch);
  editor.finish();
  // A project's hook looks out for a global one only once this is there.
  if (agents.length > 0) attempt(() => fs.mkdirSync(marksFolder(home.env), { mode: 0o700 }));
  const todo = [...todoForAgents(home, agents), "To guard a repository's commits too, run kiwi init there"];
  return { agents, changes: editor.changes, problems: editor.problems, todo };
}

/** Takes out the named agents' part, or with none named everything. */
export function removeGlobal(home: Project, named: AgentKind[]): SetupReport {
  const agents = named.length > 0 ? named : [...AGENTS];
  const isAll = AGENTS.every((agent) => agents.includes(agent) || !isWired(home, agent));
  const editor = new Editor(home);
  for (const patch of agents.flatMap((agent) => PROFILES[agent].patches(home))) editor.revert(patch);
  if (isAll) attempt(() => fs.rmSync(marksFolder(home.env), { recursive: true }));
  editor.finish();
  const where = "in .git/kiwi/ of each repository where an agent has worked";
  const kept = `${KEPT_VERSIONS} ${where}. To delete them, and its claims, run there: rm -rf .git/kiwi .kiwi/state`;
  const todo = isAll && editor.changes.length > 0 ? [kept] : [];
  return { agents, changes: editor.changes, problems: editor.problems, todo };
}

/** The real path, because a version manager may give each terminal a link of its own. */
function installedBin(env: NodeJS.ProcessEnv, home: string): string | undefined {
  const top = repositoryAround(process.cwd())?.top;
  const isProjects = (folder: string): boolean => top !== undefined && !isWithin(home, top) && isWithin(folder, top);
  const { PATH, Path } = everydayEnv(env);
  return (PATH ?? Path ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && isOnPath("kiwi", { PATH: folder }))
    .map((folder) => realPath(folder))
    .find((folder) => !isProjects(folder));
}
