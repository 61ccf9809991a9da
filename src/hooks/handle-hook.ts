/**
 * The entry behind every agent's hook.
 *
 *     check-in.ts      notes that the agent is there. Most hooks end with that
 *     end-calls.ts     ends open calls, so that the record sees what they did
 *     before-tool.ts   judges a tool: plan.ts finds what it reaches, admit.ts judges the lines, gate.ts the claims
 *     lifecycle.ts     the start and end of turns and sessions
 *     news.ts          tells the agent what has happened meanwhile
 */

import { resolve } from "node:path";
import { offline } from "../git/run.js";
import { readingOnce } from "../record/small-files.js";
import { agentCalls, callState, type OpenCall, overtakes } from "../sessions/calls.js";
import { hasNotices } from "../sessions/inbox.js";
import { type Glance, glance } from "../shell/glance.js";
import { isGone } from "../workspace/processes.js";
import { checkIn, isRenewalDue, type Presence, repositoriesOf, switchedCopies } from "./check-in.js";
import type { Answer, HookCall } from "./events.js";

export function handleHook(call: HookCall): Promise<Answer> {
  return offline(() => readingOnce(() => answer(call)));
}

async function answer(call: HookCall): Promise<Answer> {
  const now = Date.now();
  const seen = glanceAt(call);
  const presences = repositoriesOf(call).map((repository) => checkIn(call, repository, now, seen));
  if (call.action.kind === "asked") return {};
  if (seen.harmless && presences.every((presence) => isQuiet(call, presence, now))) return {};
  // A hook's time is mostly start-up, so the store and the record load only once they are needed.
  const { respond } = await import("./respond.js");
  return respond(call, presences, seen, now);
}

function glanceAt({ action, cwd }: HookCall): Glance {
  const harmless = action.kind === "calls-ended";
  if (!("tool" in action)) return { harmless, reads: [], detaches: false };
  const { tool } = action;
  if (tool.kind === "shell") return glance(tool.command, resolve(cwd, tool.folder ?? ""), tool.dialect);
  const reads = tool.kind === "read" ? [resolve(cwd, tool.path)] : [];
  return { harmless: tool.kind === "read" || tool.kind === "own-tool", reads, detaches: false };
}

function isQuiet(call: HookCall, presence: Presence, now: number): boolean {
  const { repository, agent } = presence;
  const isAffected = (open: OpenCall): boolean =>
    overtakes(call, open) || callState(open, { now, isGone, hook: call }) === "over";
  if (isRenewalDue(agent, now) || agent.calls || agentCalls(repository, agent.actor).some(isAffected)) return false;
  if (!call.hearsContext) return true;
  return agent.queued.length === 0 && !hasNotices(repository, agent.actor) && switchedCopies(presence).length === 0;
}
