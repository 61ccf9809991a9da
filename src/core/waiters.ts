/**
 * The queue of claims that wait. A waiter holds nothing. The commit that frees its paths hands them over on a short
 * lease, which the waiter then picks up and extends; so one that has died keeps them for a few seconds at most.
 */

import type { Draft, View } from "../store/store.js";
import type { Caller } from "./actors.js";
import { grant } from "./claim.js";
import { countersOf, updateCounters } from "./counters.js";
import { record } from "./events.js";
import type { Claim, ClaimDetails, Target, Waiter } from "./model.js";
import { blockersOf, liveClaimOf } from "./queries.js";
import { endOf, stamp } from "./time.js";

export const WAITER_PREFIX = "waiter/";

/** With the rounding of a lease, a killed waiter keeps nothing after 10 seconds. */
export const SILENCE_MS = 7000;

export interface WaiterRecord extends Caller {
  id: string;
  targets: Target[];
  details?: ClaimDetails;
  hold?: string;
  /** Its place in line, from the same counter as fences. */
  place: number;
  since: number;
  deadline: number;
  /** It counts as gone from then on, unless it asks again. */
  until: number;
}

export function waiterOf(view: View, id: string): WaiterRecord | undefined {
  return view.get(WAITER_PREFIX + id) as WaiterRecord | undefined;
}

/** First come first, including those that have gone and are not yet removed. */
export function queueOf(view: View): WaiterRecord[] {
  if (countersOf(view).settleAt === undefined) return [];
  return view
    .scan(WAITER_PREFIX)
    .map(([, waiter]) => waiter as WaiterRecord)
    .sort((a, b) => a.place - b.place);
}

export function enqueue(draft: Draft, waiter: WaiterRecord, obstacles: Claim[]): void {
  draft.put(WAITER_PREFIX + waiter.id, waiter);
  const settleAt = Math.min(countersOf(draft).settleAt ?? Number.POSITIVE_INFINITY, nextLookAt(waiter, obstacles));
  updateCounters(draft, { settleAt });
}

export function dequeue(draft: Draft, { id, actor, targets }: WaiterRecord, now: number): void {
  draft.put(WAITER_PREFIX + id, null);
  record(draft, now, { op: "unwait", path: targets[0]?.path ?? "", actor });
}

/** Hands free paths to those who wait for them, and drops waiters that have gone. */
export function settleWaiters(draft: Draft, now: number): void {
  const { settleAt: dueAt } = countersOf(draft);
  if (dueAt === undefined || now < dueAt) return;
  let settleAt: number | undefined;
  for (const waiter of queueOf(draft)) {
    const obstacles = blockersOf(draft, waiter, waiter.targets, now);
    if (waiter.until <= now) {
      dequeue(draft, waiter, now);
    } else if (obstacles.length > 0) {
      settleAt = Math.min(settleAt ?? Number.POSITIVE_INFINITY, nextLookAt(waiter, obstacles));
    } else {
      dequeue(draft, waiter, now);
      const targets = waiter.targets.filter(({ key }) => !liveClaimOf(draft, waiter.actor, key, now));
      grant(
        draft,
        { ...waiter, targets, durationMs: Math.min(waiter.until - now, SILENCE_MS), awaitedBy: waiter.id },
        now,
      );
    }
  }
  updateCounters(draft, { settleAt });
}

export function listWaiters(view: View, now: number): Waiter[] {
  return queueOf(view)
    .filter((waiter) => waiter.until > now)
    .map((waiter) => ({
      actor: waiter.actor,
      paths: waiter.targets.map(({ path }) => path),
      since: stamp(waiter.since),
      until: stamp(waiter.deadline),
      blocked_by: blockersOf(view, waiter, waiter.targets, now),
    }));
}

/** When the last of the obstacles will have expired. */
export function freeAt(obstacles: Claim[]): number {
  return obstacles.reduce((latest, claim) => Math.max(latest, endOf(claim)), 0);
}

function nextLookAt(waiter: WaiterRecord, obstacles: Claim[]): number {
  return Math.min(waiter.until, freeAt(obstacles));
}
