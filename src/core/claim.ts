import type { Draft } from "../store/store.js";
import type { Caller } from "./actors.js";
import { countersOf, nextFence } from "./counters.js";
import { KiwiError } from "./errors.js";
import { record } from "./events.js";
import { withoutSlash } from "./keys.js";
import { leasesOverlapping, putLease } from "./leases.js";
import { LIMITS } from "./limits.js";
import { expire, lossBy, noteTaker } from "./losses.js";
import type { Claim, ClaimDetails, Target } from "./model.js";
import { blockersOf, conflictsWith, liveClaimOf } from "./queries.js";
import { notHeld, refuse } from "./refusals.js";
import { hasExpiries, sweep } from "./sweep.js";
import { expiryAfter, isLive, stamp } from "./time.js";

export interface ClaimCommand extends Caller {
  /** No two with the same key. */
  targets: Target[];
  durationMs: number;
  details?: ClaimDetails;
  /** Taken by a hook. It never turns a claim that was asked for into an automatic one, nor shortens it. */
  auto?: boolean;
  /** Marks the new leases as taken by this hold. Claiming one of them without a hold takes it over. */
  hold?: string;
  /** Renew only this very grant. */
  fence?: number;
}

/** Claims or renews all of the paths, or none. */
export function claim(draft: Draft, command: ClaimCommand, now: number): Claim[] | KiwiError {
  const { actor, targets, fence } = command;
  const lapsed = fence !== undefined && targets.find(({ key }) => liveClaimOf(draft, actor, key, now)?.fence !== fence);
  if (lapsed) {
    const lost = lossBy(draft, actor, lapsed.key, now);
    return notHeld(
      "lease_lost",
      { path: lapsed.path, lost, conflicts: conflictsWith(draft, command, [lapsed], now) },
      now,
    );
  }
  const conflicts = blockersOf(draft, command, targets, now);
  if (conflicts.length > 0) return refuse(draft, actor, targets, conflicts, now);
  return lackOfRoom(draft, command, now) ?? grant(draft, command, now);
}

/** Gives the paths to the actor. The caller has made sure that nothing is in the way. */
export function grant(draft: Draft, command: ClaimCommand & { awaitedBy?: string }, now: number): Claim[] {
  const { actor, auto, details, hold, awaitedBy } = command;
  const expiry = expiryAfter(now, command.durationMs);
  let fence: number | undefined;
  return command.targets.map((target) => {
    const held = liveClaimOf(draft, actor, target.key, now);
    // A hold that finds the actor's claim in place only keeps it alive.
    const isBorrowed = held !== undefined && hold !== undefined && hold !== held.hold;
    let lease: Claim;
    if (held) {
      const { auto: _auto, hold: _hold, status: _status, awaited_by: _awaitedBy, ...kept } = held;
      const isAskedFor = !auto && !isBorrowed;
      lease = { ...kept, expires_at: isAskedFor || held.expires_at < expiry ? expiry : held.expires_at };
      if (held.auto && !isAskedFor) lease.auto = true;
      if (held.hold && (auto || hold)) lease.hold = held.hold;
    } else {
      fence ??= nextFence(draft, now);
      lease = { path: target.path, claimed_by: actor, claimed_at: stamp(now), expires_at: expiry, fence };
      if (auto) lease.auto = true;
      if (hold) lease.hold = hold;
      if (awaitedBy) lease.awaited_by = awaitedBy;
    }
    for (const name in isBorrowed ? {} : details) {
      const value = details?.[name as keyof ClaimDetails];
      if (value !== undefined) Object.assign(lease, { [name]: value });
    }
    if (held) putLease(draft, target.path.endsWith("/") ? placed(lease, target) : lease);
    else addLease(draft, lease, target, now);
    record(draft, now, { op: held ? "renew" : "claim", path: lease.path, actor, claim: lease });
    return lease;
  });
}

/** Puts a new lease at `target`. Expired leases there go first, or a clock set back would revive them beside it. */
export function addLease(draft: Draft, lease: Claim, target: Target, now: number): void {
  for (const other of hasExpiries(draft, now) ? leasesOverlapping(draft, target.key) : []) {
    if (!isLive(other, now)) expire(draft, other, now);
  }
  putLease(draft, placed(lease, target));
  noteTaker(draft, lease, now);
}

/** Sets the path of a lease that is not yet stored. */
function placed(lease: Claim, { key, path }: Target): Claim {
  lease.path = path;
  if (withoutSlash(path) !== key) lease.key = key;
  else if (lease.key !== undefined) lease.key = undefined;
  return lease;
}

export function lackOfRoom(draft: Draft, { actor, targets }: ClaimCommand, now: number): KiwiError | undefined {
  if (countersOf(draft).leases + targets.length <= LIMITS.leases) return undefined;
  sweep(draft, {}, now);
  const added = targets.filter(({ key }) => !liveClaimOf(draft, actor, key, now)).length;
  if (added === 0 || countersOf(draft).leases + added <= LIMITS.leases) return undefined;
  return new KiwiError("at_capacity", "too many leases", {
    detail: `the limit is ${LIMITS.leases} live leases. Claim folders in place of their files, or release some`,
  });
}
