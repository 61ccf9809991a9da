/** Waits for what others have under way in a copy: an edit between its two hooks, or a commit whose hooks are running. */

import { join } from "node:path";
import { excludes } from "../core/actors.js";
import { AUTO_LEASE_MS } from "../core/duration.js";
import { KiwiError } from "../core/errors.js";
import type { Repository } from "../git/repository.js";
import { isAtWork, releasedAt } from "../record/model.js";
import { type ChangeRecord, type OpenCall, withRecord } from "../record/record.js";
import { elapsedMs, sleep } from "../sleep.js";
import { isGone } from "../workspace/processes.js";
import { type Agent, agentNamed } from "./agents.js";
import { commitHolds, committerIn } from "./commit-hold.js";

export const EDIT_WAIT_MS = 3000;
export const POLL_MS = 50;

/**
 * The paths that an agent's open call still keeps others off, or `undefined` if the call counts as over. An edit that
 * the person declined never reports its end, so it is over once its agent is idle or its lease has run out.
 */
export function pathsUnderWay({ top }: Repository, call: OpenCall, agent: Agent, now: number): string[] | undefined {
  const { id, isCommand, since, paths } = call;
  const pending = agent.calls[id];
  if (!pending) return undefined;
  const { background, command } = pending;
  if (background?.process) return isGone(background.process) ? undefined : paths;
  if (background) return agent.state !== "ended" && now - agent.lastSeen < AUTO_LEASE_MS ? paths : undefined;
  if (!isAtWork(agent.state) || !(isCommand || now - since < AUTO_LEASE_MS)) return undefined;
  // A person may release files for an agent that is stuck at a permission prompt. The call's own `kiwi release` does not
  // count, since the command may still write them.
  return command?.includes("release") ? paths : paths.filter((path) => releasedAt(agent, join(top, path)) <= since);
}

/** Others' edits that are under way, each with the paths that it still holds. */
export function editsInFlight(repository: Repository, record: ChangeRecord, actor: string): OpenCall[] {
  const now = Date.now();
  return record.calls().flatMap((call) => {
    if (call.isCommand || call.background || !excludes(call.actor, { actor })) return [];
    const agent = agentNamed(repository, call.actor, now);
    // A call that no hook opened, such as that of `kiwi mv`, lasts until it is closed.
    const paths = agent?.calls[call.id] ? pathsUnderWay(repository, call, agent, now) : call.paths;
    return paths ? { ...call, paths } : [];
  });
}

/** For a reader that must not wait. Files that a commit's hooks have set aside would look lost, so the last scan stands. */
export function scanUnlessCommitting(record: ChangeRecord, repository: Repository, paths?: string[]): void {
  if (commitHolds(repository).length === 0) record.scan(paths);
}

/** Lets edits that have just begun land, before a commit's hooks set changes aside. An older one is waiting for a person. */
export async function waitForEdits(repository: Repository, actor: string): Promise<void> {
  const deadline = elapsedMs() + EDIT_WAIT_MS;
  const isFresh = ({ since }: OpenCall): boolean => Date.now() - since < EDIT_WAIT_MS;
  while (
    elapsedMs() < deadline &&
    withRecord(repository, (record) => editsInFlight(repository, record, actor).some(isFresh))
  ) {
    await sleep(POLL_MS);
  }
}

/** While a commit's hooks run, the files may not show what is really in them. A hook's own command does not wait. */
export async function waitForCommits(repository: Repository, patienceMs: number, signal?: AbortSignal): Promise<void> {
  for (const deadline = elapsedMs() + patienceMs; ; await sleep(POLL_MS, signal)) {
    signal?.throwIfAborted();
    const committer = committerIn(repository);
    if (committer === undefined) return;
    if (elapsedMs() < deadline) continue;
    throw new KiwiError("conflict", "a commit is under way", { detail: `${committer} is committing. Try again` });
  }
}
