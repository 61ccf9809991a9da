import fs from "node:fs";
import { dirname, join } from "node:path";
import { CLAUDE_HOOKS } from "../agents/claude/waker.js";
import { AGENTS, type AgentKind } from "../agents/registry.js";
import { attempt } from "../attempt.js";
import { listTokens } from "../auth/tokens.js";
import { Engine } from "../client/engine.js";
import { readHistory } from "../client/history.js";
import { allLeases } from "../core/leases.js";
import { runGit } from "../git/run.js";
import { REMOTE_MARKER } from "../store/files/layout.js";
import type { Workspace } from "../workspace/workspace.js";
import { Editor, type FileAction, type Problem } from "./editor.js";
import { insertLines, linesOf } from "./formats/format.js";
import { json } from "./formats/json.js";
import { addGuard, guardSubmodules, removeGuard, unguardSubmodules } from "./guard/guard.js";
import { whyKiwiIsMissing } from "./launch.js";
import type { Patch } from "./patch.js";
import { isOnThisMachine, isUsedInProject, isWired, PROFILES, whyUnreadable } from "./profiles.js";
import { initCommand, type Project, shown, type WorkspaceProject } from "./project.js";

export interface InitOptions {
  /** Those in use, if none is named. */
  agents: AgentKind[];
  /** Claims are kept on a server. */
  isRemote: boolean;
}

export interface SetupReport {
  agents: AgentKind[];
  changes: FileAction[];
  /** The files that were left alone, and why. */
  problems: Problem[];
  /** What is left for the person to do. */
  todo: string[];
}

export const KEPT_VERSIONS = "Kept versions of uncommitted files remain";

export function init(project: WorkspaceProject, options: InitOptions): SetupReport {
  const agents = options.agents.length > 0 ? options.agents : AGENTS.filter((agent) => isInUse(project, agent));
  const patches = agents.flatMap((agent) => PROFILES[agent].patches(project));
  if (agents.includes("claude") && isUntrackedAndVisible(project)) patches.push(...exclusion(project));
  if (options.isRemote) patches.push(remoteSetting(project));

  const editor = new Editor(project);
  for (const patch of patches) editor.apply(patch);
  const guardTodo = [...addGuard(editor, project), ...guardSubmodules(editor, project)];
  editor.finish();

  const todo = [whyKiwiIsMissing(project) ?? [], todoForAgents(project, agents), guardTodo].flat();
  if (options.isRemote)
    todo.push("Set KIWI_URL, and KIWI_TOKEN if the server asks for one, for agents and for commits");
  return { agents, changes: editor.changes, problems: editor.problems, todo };
}

/** Takes out the named agents' part, or with none named everything. */
export async function remove(project: WorkspaceProject, named: AgentKind[]): Promise<SetupReport> {
  const isAll = named.length === 0;
  const agents = isAll ? [...AGENTS] : named;
  const editor = new Editor(project);
  for (const patch of agents.flatMap((agent) => PROFILES[agent].patches(project))) editor.revert(patch);
  if (agents.includes("claude")) for (const patch of exclusion(project)) editor.revert(patch);
  if (isAll) {
    editor.revert(remoteSetting(project));
    removeGuard(editor, project);
    unguardSubmodules(editor, project);
  }
  editor.finish();
  if (isAll) await removeEmptyStore(project.workspace);

  const { file, remote } = project.workspace.config;
  const staysRemote = isAll && remote && !editor.changes.some(({ purpose }) => purpose === REMOTE);
  const todo = staysRemote ? [`To claim locally again, remove "remote" from ${file}`] : [];
  const kept = isAll && project.git && join(project.git.folder, "kiwi");
  if (kept && fs.existsSync(kept))
    todo.push(`${KEPT_VERSIONS} in ${shown(project, kept)}. To delete them, remove that folder`);
  return { agents, changes: editor.changes, problems: editor.problems, todo };
}

/** A store with a claim, a token or any history stays, and so does one that cannot be read. */
async function removeEmptyStore(workspace: Workspace): Promise<void> {
  const { stateFolder } = workspace;
  if (fs.existsSync(join(stateFolder, REMOTE_MARKER))) return;
  const engine = Engine.onFiles(workspace);
  const isEmpty = async (): Promise<boolean> =>
    (await engine.look((view, now) => allLeases(view).length + listTokens(view, now).length === 0)) &&
    (await readHistory(engine.store, () => true, 1)).length === 0;
  const mayGo = await isEmpty().catch(() => false);
  await engine.store.close();
  if (mayGo) attempt(() => fs.rmSync(stateFolder, { recursive: true }));
  attempt(() => fs.rmdirSync(dirname(stateFolder)));
}

export function todoForAgents(project: Project, agents: AgentKind[]): string[] {
  const todo = agents.flatMap((agent) => {
    const { title } = PROFILES[agent];
    const { approvals } = project.global ? PROFILES[agent].global : PROFILES[agent];
    return [whyUnreadable(project, agent) ?? [], approvals.map((step) => `${title}: ${step}`)].flat();
  });
  if (agents.length === 0) todo.push(`No coding agent was found. Name yours with --agent: ${AGENTS.join(", ")}`);
  for (const agent of AGENTS) {
    const { title, isUntested } = PROFILES[agent];
    if (isUntested && isUsedInProject(project, agent) && !isWired(project, agent)) {
      todo.push(`${title}: its hooks are untested, so it is set up only by ${initCommand(project)} --agent ${agent}`);
    }
  }
  return todo;
}

export function isInUse(project: Project, agent: AgentKind): boolean {
  if (isWired(project, agent)) return true;
  return !PROFILES[agent].isUntested && (isUsedInProject(project, agent) || isOnThisMachine(project, agent));
}

const REMOTE = "claims are kept on a server";

function remoteSetting({ workspace }: WorkspaceProject): Patch {
  return {
    file: workspace.config.file,
    purpose: REMOTE,
    add: (text) => json.merge(text, [], { remote: true }),
    // Someone may have set it by hand, and local claims would then protect nothing. Only the receipt undoes it.
    strip: (text) => text,
  };
}

function isUntrackedAndVisible({ main, env }: Project): boolean {
  const succeeds = (...args: string[]): boolean => runGit(main, [...args, CLAUDE_HOOKS], { env }).status === 0;
  return !succeeds("check-ignore") && !succeeds("ls-files", "--error-unmatch");
}

/** Claude Code keeps a person's own permissions in the file that has the hooks, so that must not get committed. */
function exclusion({ git }: Project): Patch[] {
  if (!git) return [];
  const lines = ["# kiwi init", `/${CLAUDE_HOOKS}`];
  const strip = (text: string): string => {
    const all = linesOf(text);
    const start = all.findIndex((_, at) => lines.every((line, offset) => all[at + offset]?.trim() === line));
    return start === -1 ? text : all.toSpliced(start, lines.length).join("");
  };
  const add = (text: string): string => (strip(text) === text ? insertLines(text, text.length, lines) : text);
  return [{ file: join(git.folder, "info", "exclude"), purpose: `keeps ${CLAUDE_HOOKS} out of commits`, add, strip }];
}
