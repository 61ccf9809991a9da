/** What every hook does first, however harmless its tool: it notes that the agent is there. It loads neither store nor record. */

import { resolve } from "node:path";
import { withParents } from "../core/actors.js";
import { digest } from "../digest.js";
import { branchOf, type Repository, repositoryAround, repositoryAt } from "../git/repository.js";
import { type AgentRecord, newAgent, readAgent, updateAgent } from "../sessions/agents.js";
import { agentCalls, type OpenCall } from "../sessions/calls.js";
import { noteContinued } from "../sessions/succession.js";
import { noteTurn } from "../sessions/turns.js";
import { visitedBy } from "../sessions/visits.js";
import type { Glance } from "../shell/glance.js";
import { callAgeMs, isGone, type ProcessId, processView, terminalOf, tmuxOf } from "../workspace/processes.js";
import { isWithin, realPath, statOf } from "../workspace/stat.js";
import type { Action, HookCall } from "./events.js";

const RENEW_AFTER_MS = 60_000;
/** Times are shown in whole seconds, so the second hook of a quick command need not write. */
const LAST_SEEN_STEP_MS = 1000;
/** The time-out that `kiwi init` gives a hook. */
const SLOWEST_HOOK_MS = 15_000;
/** How long a hook's shell may take to start Node. */
const HOOK_START_MS = 1000;
const MOST_READS = 200;

/** An agent as one repository knows it. */
export interface Presence {
  repository: Repository;
  agent: AgentRecord;
}

/** The folders from which a hook's repositories and workspaces are found. An event such as a turn's end names no path. */
export function foldersOf({ actor, cwd, home }: HookCall): string[] {
  return [...new Set([resolve(cwd), ...(home ? [resolve(home)] : []), ...visitedBy(actor)])];
}

/** Each repository that the agent stands or has worked in, once. */
export function repositoriesOf(call: HookCall): Repository[] {
  const all = foldersOf(call).flatMap((folder) => repositoryAround(realPath(folder)) ?? []);
  return all.filter((each) => each === all.find((other) => other.commonFolder === each.commonFolder));
}

export function checkIn(call: HookCall, repository: Repository, now: number, seen?: Glance): Presence {
  const { actor, action } = call;
  const { top } = repository;
  const fresh = newAgent(actor, top, now);
  const update = (agent: AgentRecord): void => {
    if (action.kind === "asked" && hasJustStopped(agent, call, now)) return;
    const isBack = agent.phase === "ended" && action.kind !== "end" && action.kind !== "after";
    const isEdge = action.kind === "start" || action.kind === "turn" || action.kind === "end";
    if (agent === fresh || isEdge || (agent.process && isGone(agent.process))) noteProcess(call, agent);
    if (isBack) Object.assign(agent, { startedAt: now, phase: "between turns", branches: {} });
    if ((agent === fresh && action.kind !== "end") || isBack) noteContinued(repository, agent, now);
    if (action.kind === "start") agent.top = top;
    if (agent === fresh && seen) agent.startedIn = top;
    if (agent === fresh || isBack) agent.renewedAt ??= parentOf(repository, actor)?.renewedAt;
    if (action.kind === "turn" || action.kind === "before" || action.kind === "asked") agent.phase = "turn";
    noteNeeds(agent, action, now);
    if (isEdge || !seen?.harmless || Math.abs(now - agent.lastSeen) >= LAST_SEEN_STEP_MS) agent.lastSeen = now;
    agent.branches[top] ??= branchOf(repository) ?? "";
    for (const file of (seen?.reads ?? [])
      .map((path) => realPath(path))
      .filter((path) => isWithin(path, top) || isWithin(path, agent.top))) {
      noteRead(agent, file);
    }
  };
  const agent = updateAgent(repository, actor, update, fresh) ?? fresh;
  // An agent that first reaches this repository in mid-turn had no hook here for the turn's start.
  if (agent === fresh && action.kind === "before" && !parentOf(repository, actor)) noteTurn(repository, actor);
  return { repository, agent };
}

/** A call that comes with no id is known by its input. */
export function callIdOf(action: Extract<Action, { kind: "before" | "after" }>): string {
  return action.callId ?? digest(JSON.stringify(action.tool));
}

export function isRenewalDue({ renewedAt }: AgentRecord, now: number): boolean {
  return renewedAt !== undefined && now - renewedAt >= RENEW_AFTER_MS;
}

/** The copies whose branch is no longer the one that the agent knew, unless a command of its own may be the cause. */
export function switchedCopies({ repository, agent }: Presence): { top: string; from: string; to: string }[] {
  return Object.entries(agent.branches).flatMap(([top, from]) => {
    const copy = repositoryAt(top);
    const to = copy ? (branchOf(copy) ?? "") : from;
    const isOwn = (call: OpenCall): boolean => call.top === top && call.maySwitch === true;
    return to === from || agentCalls(repository, agent.actor).some(isOwn) ? [] : { top, from, to };
  });
}

/**
 * The hook for a permission prompt runs while the prompt is shown. If the person declines at once, the hook for the
 * turn's end can finish first, and no later hook would clear the prompt. A hook that was started after the turn's end is
 * for a new prompt, as when another Stop hook has made the agent go on.
 */
function hasJustStopped({ phase, startedAt, lastSeen }: AgentRecord, { env }: HookCall, now: number): boolean {
  if (phase === "turn" || lastSeen <= startedAt) return false;
  const ageMs = callAgeMs() + (Number(env.KIWI_WAITED_SECONDS) || 0) * 1000;
  return now - lastSeen < Math.min(ageMs + HOOK_START_MS, SLOWEST_HOOK_MS);
}

function noteNeeds(agent: AgentRecord, action: Action, now: number): void {
  if (action.kind === "asked") agent.asked = { at: now, isOpen: true, view: processView() };
  else if (agent.asked) agent.asked.isOpen = false;
  if (action.kind === "turn" && !action.resumes) agent.wasWoken = undefined;
  // Only an agent that stopped by itself may be woken. After an interruption its phase is no longer `turn`.
  if (action.kind === "end" && action.of === "turn" && agent.phase === "turn") agent.stoppedAt = now;
  else if (agent.phase === "turn" || (action.kind === "end" && action.of !== "turn")) agent.stoppedAt = undefined;
}

function parentOf(repository: Repository, actor: string): AgentRecord | undefined {
  const [, parent] = withParents(actor);
  return parent === undefined ? undefined : readAgent(repository, parent);
}

/** One session can be open in two terminals, and lasts as long as either does. */
function noteProcess({ findProcess, findScreen, sharesProcess, env, action }: HookCall, agent: AgentRecord): void {
  const found = findProcess?.();
  const known = [...(agent.otherProcesses ?? []), ...(agent.process ? [agent.process] : [])];
  const others = known.filter((each) => each.pid !== found?.pid && !isGone(each));
  agent.sharesProcess = sharesProcess;
  // A background server keeps the variables of the terminal that first started it.
  if (findProcess && (found?.pid !== agent.process?.pid || !agent.terminal)) noteTerminal(agent, env, found);
  if (findScreen && (action.kind === "start" || (action.kind === "turn" && !agent.terminal))) {
    const screen = findScreen();
    noteTerminal(agent, screen ? tmuxOf(screen.pid) : {}, screen);
  }
  agent.process = found ? { pid: found.pid, started: found.started } : others.pop();
  agent.otherProcesses = others.length > 0 ? others : undefined;
  if (!found || action.kind === "start") return;
  const elsewhere = others.filter(({ pid }) => agent.inTurn?.includes(pid)).map(({ pid }) => pid);
  agent.inTurn = action.kind === "end" ? elsewhere : [...elsewhere, found.pid];
}

function noteTerminal(agent: AgentRecord, env: NodeJS.ProcessEnv, process: ProcessId | undefined): void {
  agent.terminal = env.TMUX_PANE ? `tmux ${env.TMUX_PANE}` : process && terminalOf(process.pid);
  agent.tmuxServer = env.TMUX?.replace(/,\d+$/, "");
}

function noteRead({ reads }: AgentRecord, file: string): void {
  const ctime = statOf(file)?.ctimeMs;
  if (ctime === undefined) return;
  delete reads[file];
  reads[file] = ctime;
  for (const oldest of Object.keys(reads).slice(0, -MOST_READS)) delete reads[oldest];
}
