/** The start and the end of an agent's turns and sessions, and how long its automatic claims last in between. */

import { join } from "node:path";
import { areRelated, isAtOrBelow, isSubAgentOf } from "../core/actors.js";
import { type Repository, repositoryAround, repositoryAt } from "../git/repository.js";
import { type AgentRecord, forgetOldAgents, liveAgents, updateAgent } from "../sessions/agents.js";
import { agentCalls, pathsOf } from "../sessions/calls.js";
import { scanUnlessCommitting } from "../sessions/in-flight.js";
import { takeNotices } from "../sessions/inbox.js";
import { forgetVisits } from "../sessions/visits.js";
import { foldersOf, isRenewalDue, type Presence } from "./check-in.js";
import type { Ending } from "./events.js";
import type { Hook } from "./hook.js";
import { tellOfVerdict } from "./news.js";
import { briefing, type Colleague } from "./notice-texts.js";
import type { AgentSituation } from "./situation.js";

/** An agent that is alone is told nothing. */
export async function brief(hook: Hook): Promise<void> {
  const { actor } = hook.call;
  const [workspace] = hook.workspaces.workspacesFor(foldersOf(hook.call));
  const [presence] = hook.presences;
  if (!workspace) return;
  let colleagues: Colleague[] = [];
  if (presence) {
    const situation = hook.situationIn(presence.repository);
    await situation.releaseEnded((request) => hook.ask(workspace, request));
    forgetOldAgents(presence.repository, hook.now);
    colleagues = colleaguesOf(hook, presence.repository, situation);
  }
  const verdict = hook.call.hearsContext ? await hook.ask(workspace, { op: "brief" }) : undefined;
  const hasClaims = verdict && verdict.held.length + (verdict.more ?? 0) > 0;
  if (colleagues.length > 0 || hasClaims) hook.say(briefing(verdict?.actor ?? actor, colleagues, verdict));
}

function colleaguesOf(hook: Hook, repository: Repository, situation: AgentSituation): Colleague[] {
  const others = situation.agents.flatMap(({ actor, top }) => {
    const state = situation.authorNamed(actor)?.state ?? "ended";
    return state === "ended" || areRelated(actor, situation.actor) ? [] : { actor, state, top };
  });
  // A sub-agent is not told of its siblings, since their parent has already divided the work between them.
  const parent = situation.actor.slice(0, Math.max(0, situation.actor.lastIndexOf("/")));
  const strangers = others.filter(({ actor }) => !situation.authorNamed(parent) || !isSubAgentOf(actor, parent));
  if (strangers.length === 0) return [];
  const changes = hook.inRecord(repository, (record) => {
    scanUnlessCommitting(record);
    return record.changes();
  });
  return strangers.map(({ actor, state, top }) => ({
    actor,
    state,
    elsewhere: top === repository.top ? undefined : top,
    files: changes
      .filter(({ authors }) => authors.some((author) => isAtOrBelow(author, actor)))
      .map(({ path }) => path),
  }));
}

/**
 * Scans at a turn's start and end, for changes that have no hook: a person's edits between turns, and files that an
 * agent's own undo feature puts back.
 */
export function scanCopies(hook: Hook): void {
  for (const { repository, agent } of hook.presences) {
    for (const top of new Set([repository.top, agent.top])) {
      const copy = hook.workspaces.workspaceAt(top) && repositoryAt(top);
      if (copy) hook.inRecord(copy, (record) => scanUnlessCommitting(record));
    }
  }
}

export async function renewIfDue(hook: Hook): Promise<void> {
  const due = hook.presences.filter(({ agent }) => isRenewalDue(agent, hook.now));
  if (due.length === 0) return;
  for (const presence of due) {
    hook.update(presence.repository, (agent) => {
      agent.renewedAt = hook.now;
    });
  }
  for (const workspace of hook.workspaces.workspacesFor(foldersOf(hook.call))) {
    const verdict = await hook.ask(workspace, { op: "renew" });
    if (verdict) tellOfVerdict(hook, repositoryAround(workspace.root), verdict);
  }
}

export async function end(hook: Hook, of: Ending): Promise<void> {
  const { actor } = hook.call;
  const folders = foldersOf(hook.call);
  if (of === "session" && hook.presences.some(({ agent }) => agent.otherProcesses)) {
    // The session goes on in another terminal.
    for (const presence of hook.presences) hook.update(presence.repository, leaveToOtherProcess);
    return;
  }
  // The same session is still in a turn in another terminal.
  if (hook.presences.some(({ agent }) => agent.otherProcesses?.some(({ pid }) => agent.inTurn?.includes(pid)))) return;
  const inBackground = hook.presences.flatMap((presence) => {
    const files = backgroundFiles(presence);
    noteEnd(hook, presence, of, files.length > 0);
    return files;
  });
  if (of === "session") forgetVisits(actor);
  // One store that is down must not keep the claims in the others.
  const asked = hook.workspaces.workspacesFor(folders).map((workspace) => {
    const keep = inBackground.flatMap((file) => {
      const located = hook.workspaces.locate(file, { keepLink: true });
      return located?.workspace.stateFolder === workspace.stateFolder ? (located.target?.path ?? []) : [];
    });
    return hook.ask(workspace, { op: "end", of, keep });
  });
  await Promise.all(asked);
}

function leaveToOtherProcess(agent: AgentRecord): void {
  const [process, ...others] = agent.otherProcesses ?? [];
  Object.assign(agent, { process, otherProcesses: others.length > 0 ? others : undefined, terminal: undefined });
}

function backgroundFiles({ repository, agent }: Presence): string[] {
  return agentCalls(repository, agent.actor).flatMap((call) => pathsOf(call).map((path) => join(call.top, path)));
}

function noteEnd(hook: Hook, presence: Presence, of: Ending, keepsClaims: boolean): void {
  const { repository } = presence;
  const { actor } = hook.call;
  const change = (agent: AgentRecord): void => {
    if (agent.phase !== "ended") agent.phase = of === "session" ? "ended" : "between turns";
    agent.renewedAt = undefined;
    if (agent.asked) agent.asked.isOpen = false;
    agent.keepsClaims = (agent.actor === actor && keepsClaims) || undefined;
  };
  hook.memosIn(repository).delete("wanted");
  // A stopped agent blocks nobody. If someone waits for it in a later turn, it is told again.
  hook.memosIn(repository).delete("waiter");
  takeNotices(repository, actor, ({ kind }) => kind === "waiter");
  hook.update(presence.repository, change);
  for (const other of of === "turn" ? [] : liveAgents(repository)) {
    if (isSubAgentOf(other.actor, actor)) updateAgent(repository, other.actor, change);
  }
}
