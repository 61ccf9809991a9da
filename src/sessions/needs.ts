/** What an agent needs before it can go on: the person's approval, or lines that another is at work on. */
import type { Repository } from "../git/repository.js";
import { processView } from "../workspace/processes.js";
import { type Agent, type AgentRecord, readAgent, runnerOf, type WantedFile } from "./agents.js";
import type { OpenCall } from "./calls.js";

/** An agent leaves the queue after this long, when it will have moved on. */
export const QUEUED_MS = 3_600_000;
/** An agent that stopped longer ago is not woken: the person may be at something else by now. */
export const WAKES_WITHIN_MS = 30 * 60_000;
/** All that a wake says. It may be shown as the person's own prompt, so it holds no name, path or line. */
export const WAKE_TEXT =
  "kiwi: the lines that you were refused are free now. Read the file again, then finish what was refused.";

export type Need = "approval" | "lines";

export function needOf(agent: Agent, now: number): Need | null {
  if (agent.state === "ended") return null;
  if (agent.asked?.isOpen) return "approval";
  return agent.phase === "between turns" && wantedBy(agent, now).length > 0 ? "lines" : null;
}

export function wantedBy({ queued }: AgentRecord, now: number): WantedFile[] {
  return queued.filter(({ since }) => now - since < QUEUED_MS);
}

export function mayBeWoken(agent: Agent, now: number): boolean {
  const { stoppedAt, wasWoken } = agent;
  return needOf(agent, now) === "lines" && !wasWoken && stoppedAt !== undefined && now - stoppedAt < WAKES_WITHIN_MS;
}

/** Whether the person has been asked to approve this call, whatever came of it. */
export function wasAskedAbout(agent: AgentRecord | undefined, call: OpenCall): boolean {
  return call.byHook === true && !call.background && agent?.asked !== undefined && agent.asked.at >= call.since;
}

/**
 * Whether the call's prompt is still open. No event reports an approval, so a command counts as approved once its
 * process runs.
 */
export function awaitsApproval(repository: Repository, call: OpenCall): boolean {
  const agent = readAgent(repository, call.actor);
  if (!agent?.asked?.isOpen || !wasAskedAbout(agent, call)) return false;
  const { view } = agent.asked;
  return !call.command || (view !== undefined && view === processView() && !runnerOf(repository, call));
}
