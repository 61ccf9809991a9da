/**
 * A claim that waits. The commit that frees its paths hands them over on a short lease, which the waiter then picks
 * up and extends; so one that has died keeps them for a few seconds at most.
 */

import type { Draft, View } from "../store/store.js";
import { type ClaimCommand, claim, grant, lackOfRoom, missingPath } from "./claim.js";
import { countersOf, nextFence, updateCounters } from "./counters.js";
import { KiwiError } from "./errors.js";
import { ExpiringTable } from "./expiring.js";
import { LIMITS } from "./limits.js";
import type { Claim, Target } from "./model.js";
import { blockersOf, notYetHeld, ownClaims } from "./queries.js";
import { alreadyClaimed, blockedAmong, describeClaims, recordRefusal } from "./refusals.js";
import { free } from "./release.js";
import { endOf } from "./time.js";
import {
  blockersOrTurn,
  dequeue,
  enqueue,
  hasWaiters,
  queueOf,
  type WaiterRecord,
  waiterOf,
  waitersFor,
  waitsOfFamily,
} from "./waiters.js";

const ASK_AGAIN_MS = 2500;
/** A waiter that has not asked for this long counts as gone. With rounding, a killed one holds nothing after 10 seconds. */
const SILENCE_MS = 7000;
const PLACE_KEPT_MS = 5 * 60_000;

/** For each actor, the place that it had when its last wait with `keepPlace` ran out. */
const keptPlaces = new ExpiringTable<{ until: number; place: number; keys: string[] }>("place");

export interface WaitCommand extends ClaimCommand {
  id: string;
  deadline: number;
  /** From an earlier answer, so that a waiter that was taken for gone keeps its place. */
  place?: number;
  /** For a caller that must wait in parts: if the time runs out, its next wait for these targets has the same place. */
  keepPlace?: boolean;
}

export interface StillWaiting {
  obstacles: Claim[];
  place: number;
  askAgainAt: number;
}

/** One step of a claim that waits: take the paths if they are free or were handed over, or else stay queued. */
export function claimOrWait(draft: Draft, command: WaitCommand, now: number): Claim[] | StillWaiting | KiwiError {
  const { id, actor, targets, deadline } = command;
  const queued = waiterOf(draft, id);
  const isNew = !queued && command.place === undefined;
  if (command.fence !== undefined || (isNew && now >= deadline)) return claim(draft, command, now);
  const missing = isNew && missingPath(draft, command, now);
  if (missing) return missing;

  const place = queued?.place ?? command.place ?? takeKeptPlace(draft, command, now);
  const blockers = blockersOrTurn(draft, { ...command, place }, targets, now);
  if (blockers.length === 0) {
    if (queued) dequeue(draft, queued, "granted", now);
    return lackOfRoom(draft, command, now) ?? grant(draft, command, now);
  }
  // Its `wait` events are on record, so the history does not count the end of a wait as a refusal too.
  if (now >= deadline) {
    if (queued) dequeue(draft, queued, "timeout", now);
    stopWaiting(draft, command, now);
    if (command.keepPlace && place !== undefined) {
      const keys = targets.map(({ key }) => key);
      keptPlaces.put(draft, encodeURIComponent(actor), { until: now + PLACE_KEPT_MS, place, keys });
    }
    return alreadyClaimed(draft, command, { targets, conflicts: blockers, timedOut: true }, now);
  }
  const refusal = deadlock(draft, actor, blockers, now) ?? (queued ? undefined : fullQueue(draft, blockers, now));
  if (refusal) {
    stopWaiting(draft, command, now);
    if (isNew) recordRefusal(draft, { actor, targets, conflicts: blockers }, now);
    return refusal;
  }

  if (!queued) recordRefusal(draft, { actor, targets, conflicts: blockers, waitId: id }, now);
  // In whole seconds, like expiries, so that the whole queue is looked at once a second at most.
  const until = Math.ceil((now + SILENCE_MS) / 1000) * 1000;
  const waiter = { ...(queued ?? newWaiter(command, place ?? nextFence(draft, now), blockers, now)), deadline, until };
  enqueue(draft, waiter);
  settleBy(draft, Math.min(until, freeAt(blockers)));
  const askAgainAt = Math.min(now + ASK_AGAIN_MS, deadline, freeAt(blockers));
  return { obstacles: blockers, place: waiter.place, askAgainAt };
}

/** Leaves the queue, and gives back anything that was handed over in the meantime. */
export function stopWaiting(draft: Draft, { id, actor, targets }: WaitCommand, now: number): void {
  const queued = waiterOf(draft, id);
  if (queued) dequeue(draft, queued, "left", now);
  const own = targets.flatMap(({ key }) => ownClaims(draft, { actor }, key, now));
  free(
    draft,
    { actor },
    own.filter((lease) => lease.awaited_by === id),
    now,
  );
}

/** Serves the waiters that the passing of time has freed, and drops those that have gone. */
export function settleDueWaiters(draft: Draft, now: number): void {
  if (now < (countersOf(draft).settleAt ?? Number.POSITIVE_INFINITY)) return;
  updateCounters(draft, { settleAt: undefined });
  settle(draft, queueOf(draft), now);
}

/** Serves the waiters that a change at these keys has freed. */
export function settleWaitersFor(draft: Draft, keys: string[], now: number): void {
  settle(draft, waitersFor(draft, keys), now);
}

function settle(draft: Draft, waiters: WaiterRecord[], now: number): void {
  for (const waiter of waiters) {
    if (waiter.until <= now) {
      dequeue(draft, waiter, "left", now);
      continue;
    }
    const blockers = blockersOrTurn(draft, waiter, waiter.targets, now);
    if (blockers.length > 0) {
      settleBy(draft, Math.min(waiter.until, freeAt(blockers)));
      continue;
    }
    dequeue(draft, waiter, "granted", now);
    const targets = notYetHeld(draft, waiter, waiter.targets, now);
    const durationMs = Math.min(waiter.until - now, SILENCE_MS);
    const granted = grant(draft, { ...waiter, targets, durationMs, awaitedBy: waiter.id }, now);
    // Later waiters, who were giving way to this one, now wait for its leases to end.
    if (granted.length > 0 && hasWaiters(draft)) settleBy(draft, freeAt(granted));
  }
}

function takeKeptPlace(draft: Draft, { actor, targets, keepPlace }: WaitCommand, now: number): number | undefined {
  const kept = keepPlace ? keptPlaces.get(draft, encodeURIComponent(actor), now) : undefined;
  if (!kept || !targets.every(({ key }) => kept.keys.includes(key))) return undefined;
  keptPlaces.put(draft, encodeURIComponent(actor), null);
  return kept.place;
}

function settleBy(draft: Draft, time: number): void {
  if (time < (countersOf(draft).settleAt ?? Number.POSITIVE_INFINITY)) updateCounters(draft, { settleAt: time });
}

/** When the last of the blockers will have expired. */
function freeAt(blockers: Claim[]): number {
  return blockers.reduce((latest, blocker) => Math.max(latest, endOf(blocker)), 0);
}

function newWaiter(command: WaitCommand, place: number, blockers: Claim[], now: number): Omit<WaiterRecord, "until"> {
  const { id, actor, asFamily, copy, here, auto, hold, targets, details, deadline } = command;
  const [{ path }, blocker] = blockedAmong(targets, blockers)[0] as [Target, Claim];
  const blocked = { path, resource: blocker.resource, copy: blocker.copy, holder: blocker.claimed_by };
  return { id, actor, asFamily, copy, here, auto, hold, targets, details, place, since: now, deadline, blocked };
}

function fullQueue(view: View, blockers: Claim[], now: number): KiwiError | undefined {
  if ((countersOf(view).waiters ?? 0) < LIMITS.waiters) return undefined;
  const detail = `${describeClaims(blockers, now)}, and the limit is ${LIMITS.waiters} claims that wait. Try again later.`;
  return new KiwiError("at_capacity", "too many waiters", { detail, conflicts: blockers });
}

/** The refusal of a wait that would close a chain of actors, each waiting for a claim of the next. */
function deadlock(view: View, actor: string, blockers: Claim[], now: number): KiwiError | undefined {
  // The actor's own other hold ends by itself, and an earlier waiter holds nothing, so neither can close a cycle.
  const others = blockers.filter(({ claimed_by, status }) => claimed_by !== actor && status !== "waiting");
  const holdersOf = (claims: Claim[]): string[] => claims.map(({ claimed_by }) => claimed_by);
  const cycle = cycleThrough(actor, holdersOf(others), (holder) =>
    waitsOfFamily(view, holder, now).flatMap((waiter) =>
      waiter.actor === holder ? holdersOf(blockersOf(view, waiter, waiter.targets, now)) : [],
    ),
  );
  if (!cycle) return undefined;
  const detail = `${describeClaims(blockers, now)}, and ${cycle.join(" would wait for ")}. Release what you hold, then claim everything that you need in one call.`;
  return new KiwiError("deadlock", "deadlock", { detail, conflicts: blockers, cycle });
}

/** The shortest chain of waits that would lead from the actor back to it, if it waited for those in `first`. */
export function cycleThrough(
  actor: string,
  first: string[],
  waitsFor: (name: string) => string[],
): string[] | undefined {
  const chains = new Map(first.map((name) => [name, [actor, name]]));
  for (const [name, chain] of chains) {
    if (name === actor) return chain;
    for (const next of waitsFor(name)) if (!chains.has(next)) chains.set(next, [...chain, next]);
  }
  return undefined;
}
