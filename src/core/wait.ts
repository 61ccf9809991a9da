import type { Draft, View } from "../store/store.js";
import { type ClaimCommand, claim } from "./claim.js";
import { nextFence } from "./counters.js";
import { KiwiError } from "./errors.js";
import type { Claim } from "./model.js";
import { blockersOf, liveClaimOf } from "./queries.js";
import { describeClaims, recordRefusal } from "./refusals.js";
import { release } from "./release.js";
import { dequeue, enqueue, freeAt, queueOf, SILENCE_MS, type WaiterRecord, waiterOf } from "./waiters.js";

const ASK_AGAIN_MS = 2500;

export interface WaitCommand extends ClaimCommand {
  id: string;
  deadline: number;
  /** From an earlier answer, so that a waiter that was taken for gone keeps its place. */
  place?: number;
}

export interface StillWaiting {
  obstacles: Claim[];
  place: number;
  askAgainAt: number;
}

/** One step of a claim that waits: take the paths if they are free or were handed over, or else stay in line. */
export function claimOrWait(draft: Draft, command: WaitCommand, now: number): Claim[] | StillWaiting | KiwiError {
  const { id, actor, asFamily, targets, details, hold, deadline } = command;
  const queued = waiterOf(draft, id);
  const obstacles = blockersOf(draft, command, targets, now);
  if (obstacles.length === 0 || now >= deadline || command.fence !== undefined) {
    if (obstacles.length > 0) stopWaiting(draft, command, now);
    else if (queued) dequeue(draft, queued, now);
    return claim(draft, command, now);
  }

  const cycle = findCycle(draft, actor, obstacles, now);
  if (cycle) {
    stopWaiting(draft, command, now);
    recordRefusal(draft, { actor, targets, conflicts: obstacles }, now);
    const detail = `${describeClaims(obstacles, now)}, and ${cycle.join(" would wait for ")}. Release what you hold, then claim everything that you need in one call.`;
    return new KiwiError("deadlock", "deadlock", { detail, conflicts: obstacles, cycle });
  }

  if (!queued) recordRefusal(draft, { op: "wait", actor, targets, conflicts: obstacles }, now);
  const place = queued?.place ?? command.place ?? nextFence(draft, now);
  const since = queued?.since ?? now;
  enqueue(
    draft,
    { id, actor, asFamily, targets, details, hold, place, since, deadline, until: now + SILENCE_MS },
    obstacles,
  );
  return { obstacles, place, askAgainAt: Math.min(now + ASK_AGAIN_MS, deadline, freeAt(obstacles)) };
}

/** Leaves the line, and gives back anything that was handed over in the meantime. */
export function stopWaiting(draft: Draft, { id, actor, targets }: WaitCommand, now: number): void {
  const queued = waiterOf(draft, id);
  if (queued) dequeue(draft, queued, now);
  const handed = targets.filter(({ key }) => liveClaimOf(draft, actor, key, now)?.awaited_by === id);
  release(draft, { actor, targets: handed }, now);
}

/** A chain of actors, each waiting for the next, that leads from `actor` back to it. */
function findCycle(view: View, actor: string, obstacles: Claim[], now: number): string[] | undefined {
  const waitsOf = new Map<string, WaiterRecord[]>();
  for (const waiter of queueOf(view)) {
    if (waiter.until <= now) continue;
    if (!waitsOf.get(waiter.actor)?.push(waiter)) waitsOf.set(waiter.actor, [waiter]);
  }
  // Waiting for another hold of its own is no cycle: that one ends by itself.
  const others = obstacles.filter(({ claimed_by }) => claimed_by !== actor);
  const chains = new Map(others.map(({ claimed_by: holder }) => [holder, [actor, holder]]));
  for (const [holder, chain] of chains) {
    if (holder === actor) return chain;
    for (const waiter of waitsOf.get(holder) ?? []) {
      for (const { claimed_by: next } of blockersOf(view, waiter, waiter.targets, now)) {
        if (!chains.has(next)) chains.set(next, [...chain, next]);
      }
    }
  }
  return undefined;
}
