/**
 * Waits, after an agent's turn, until it is to be woken. This is the whole life of `kiwi hook AGENT --wake`, which ends as
 * soon as the agent no longer may be. It polls, because lines also come free when nothing happens: their author falls idle.
 */

import { type Repository, repositoryAt } from "../git/repository.js";
import { offline } from "../git/run.js";
import { type Agent, agentNamed, updateAgent } from "../sessions/agents.js";
import { committerIn } from "../sessions/commit-marker.js";
import { mayBeWoken, wantedBy } from "../sessions/needs.js";
import { elapsedMs, sleep } from "../sleep.js";
import { repositoriesOf } from "./check-in.js";
import type { Attendance, HookCall } from "./events.js";
import { Hook } from "./hook.js";
import { freeAmong } from "./queue.js";

const POLL_MS = 500;
/** The hook that notes the end of the turn runs beside this one, and may take as long as its time-out. */
const NOTED_WITHIN_MS = 15_000;

/** True if the caller must now wake the agent. */
export async function waitToWake(call: HookCall, attendance = (): Attendance => "open"): Promise<boolean> {
  const repositories = repositoriesOf(call);
  const deadline = elapsedMs() + NOTED_WITHIN_MS;
  let stoppedAt: number | undefined;
  for (; attendance() !== "closed"; await sleep(POLL_MS)) {
    const now = Date.now();
    const queued = repositories.flatMap((repository) => {
      const agent = agentNamed(repository, call.actor, now);
      return agent && !agent.wasWoken && wantedBy(agent, now).length > 0 ? { repository, agent } : [];
    });
    if (!stoppedAt && elapsedMs() < deadline && queued.some(({ agent }) => agent.phase === "turn")) continue;
    // This process serves one stop only. A later turn's end starts another.
    stoppedAt ??= queued[0]?.agent.stoppedAt;
    const hook = new Hook(call, queued, now);
    const due = queued.filter(({ agent }) => mayBeWoken(agent, now) && agent.stoppedAt === stoppedAt);
    const tops = due.flatMap(({ agent }) => topsOf(hook, agent));
    if (tops.length === 0) return false;
    for (const { repository, agent } of due) {
      // The agent was promised a wake, so a look that fails, as at a busy record, is tried again.
      const isFree = await offline(() => isAnyFree(hook, agent)).catch(() => false);
      if (isFree && attendance() === "open") return takeWake(repository, agent, repositories);
    }
  }
  return false;
}

/** The copies in which it is queued, and whose settings let it be woken. */
function topsOf({ now, workspaces }: Hook, agent: Agent): string[] {
  const tops = new Set(wantedBy(agent, now).map(({ top }) => top));
  return [...tops].filter((top) => workspaces.workspaceAt(top)?.config.wake);
}

async function isAnyFree(hook: Hook, agent: Agent): Promise<boolean> {
  for (const copy of topsOf(hook, agent).flatMap((top) => repositoryAt(top) ?? [])) {
    const wanted = wantedBy(agent, hook.now).filter(({ top }) => top === copy.top);
    if (!committerIn(copy) && (await freeAmong(hook, copy, wanted)).length > 0) return true;
  }
  return false;
}

/** Marks the agent as woken. False if another waiting process was first, or the person has just prompted the agent. */
function takeWake(repository: Repository, { actor, stoppedAt }: Agent, all: Repository[]): boolean {
  let isTaken = false;
  updateAgent(repository, actor, (agent) => {
    isTaken = !agent.wasWoken && agent.stoppedAt === stoppedAt;
    if (isTaken) agent.wasWoken = true;
  });
  for (const other of isTaken ? all : [])
    updateAgent(other, actor, (agent) => Object.assign(agent, { wasWoken: true }));
  return isTaken;
}
