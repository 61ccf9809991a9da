import type { Draft, View } from "../store/store.js";
import { countersOf, nextFence } from "./counters.js";
import { KiwiError } from "./errors.js";
import { recordOn } from "./events.js";
import { isResourceKey, targetOf, withoutSlash } from "./keys.js";
import { leasesOverlapping, putLease, removeLease } from "./leases.js";
import { LIMITS } from "./limits.js";
import { expire, lossBy, noteTaker } from "./losses.js";
import type { Claim, ClaimDetails, Target } from "./model.js";
import { conflictsWith, notYetHeld, ownClaims, renewedBy } from "./queries.js";
import { notFound, notHeld, refuse } from "./refusals.js";
import { type Claimant, scopeOf } from "./scope.js";
import { hasExpiries, sweep } from "./sweep.js";
import { expiryAfter, isLive, stamp } from "./time.js";
import { blockersOrTurn } from "./waiters.js";

export interface ClaimCommand extends Claimant {
  /** Paths and resources. No two with the same key. */
  targets: Target[];
  /** The targets that do not exist and are not about to be made. They can be renewed, but not claimed anew. */
  missing?: Target[];
  durationMs: number;
  /** The caller named no duration, so a claim that has longer to run keeps its end. */
  atLeast?: boolean;
  details?: ClaimDetails;
}

type GrantCommand = ClaimCommand & { awaitedBy?: string };

/** Claims or renews all of the targets, or none. */
export function claim(draft: Draft, command: ClaimCommand, now: number): Claim[] | KiwiError {
  const { targets } = command;
  const invalid = lostGrant(draft, command, now) ?? missingPath(draft, command, now);
  if (invalid) return invalid;
  const blockers = blockersOrTurn(draft, command, targets, now);
  if (blockers.length > 0) return refuse(draft, command, targets, blockers, now);
  return lackOfRoom(draft, command, now) ?? grant(draft, command, now);
}

/** Gives the targets to the actor, or renews them. The caller has made sure that nothing is in the way. */
export function grant(draft: Draft, command: GrantCommand, now: number): Claim[] {
  const expiry = expiryAfter(now, command.durationMs);
  let fence: number | undefined;
  return command.targets.map((target) => {
    const held = renewedBy(draft, command, target.key, now);
    const replaced = dropNarrower(draft, command, target.key, now);
    let lease: Claim;
    if (held) {
      lease = renewed(held, command, expiry);
      putLease(draft, target.path.endsWith("/") && !held.resource ? withPath(lease, target) : lease);
    } else {
      fence ??= nextFence(draft, now);
      lease = newLease(command, target, { expiry, fence, now });
      if (replaced?.note) lease.note ??= replaced.note;
      if (command.atLeast && replaced && replaced.expires_at > expiry) lease.expires_at = replaced.expires_at;
      addLease(draft, lease, target, now);
    }
    const subject = command.hold ? { ...lease, hold: command.hold } : lease;
    recordOn(draft, subject, now, { op: held ? "renew" : "claim", actor: command.actor, claim: lease });
    return lease;
  });
}

/** Renews a live lease that its holder did not name: never for less than it had, and an automatic one stays so. */
export function extend(draft: Draft, lease: Claim, durationMs: number, now: number, details?: ClaimDetails): void {
  const { claimed_by: actor, copy, fence, auto } = lease;
  const longest = Math.max(durationMs, Date.parse(lease.expires_at) - now);
  grant(draft, { actor, copy, fence, auto, targets: [targetOf(lease)], durationMs: longest, details }, now);
}

/** Puts a new lease at `target`. Expired leases there go first, or a clock set back would revive them beside it. */
export function addLease(draft: Draft, lease: Claim, target: Target, now: number): void {
  for (const other of hasExpiries(draft, now) ? leasesOverlapping(draft, target.key) : []) {
    if (!isLive(other, now)) expire(draft, other, now);
  }
  putLease(draft, withPath(lease, target));
  noteTaker(draft, lease, now);
}

export function lackOfRoom(draft: Draft, command: ClaimCommand, now: number): KiwiError | undefined {
  if (countersOf(draft).leases + command.targets.length <= LIMITS.leases) return undefined;
  sweep(draft, {}, now);
  const added = notYetHeld(draft, command, command.targets, now).length;
  if (added === 0 || countersOf(draft).leases + added <= LIMITS.leases) return undefined;
  return new KiwiError("at_capacity", "too many leases", {
    detail: `the limit is ${LIMITS.leases} live leases. Claim folders in place of their files, or release some`,
  });
}

/** A holder may have deleted its file, or not made it yet. For anyone else, a missing path is likely a typing error. */
export function missingPath(view: View, { actor, missing }: ClaimCommand, now: number): KiwiError | undefined {
  const unheld = missing?.find(({ key }) => ownClaims(view, { actor }, key, now).length === 0);
  return unheld && notFound(unheld);
}

function lostGrant(view: View, command: ClaimCommand, now: number): KiwiError | undefined {
  const [lapsed] = command.fence === undefined ? [] : notYetHeld(view, command, command.targets, now);
  if (!lapsed) return undefined;
  const lost = lossBy(view, command.actor, lapsed.key, now, command.copy);
  const conflicts = conflictsWith(view, command, [lapsed], now);
  return notHeld("lease_lost", { path: lapsed.path, lost, conflicts }, now);
}

function newLease(
  command: GrantCommand,
  { key, path }: Target,
  { expiry, fence, now }: { expiry: string; fence: number; now: number },
): Claim {
  const { actor, copy, auto, hold, awaitedBy } = command;
  const lease: Claim = { path, claimed_by: actor, claimed_at: stamp(now), expires_at: expiry, fence };
  const scope = scopeOf(command);
  if (isResourceKey(key)) lease.resource = path;
  else if (scope !== undefined) lease.copy = scope;
  if (copy !== undefined && lease.copy === undefined) lease.made_in = copy;
  if (auto && !lease.resource) lease.auto = true;
  if (hold) lease.hold = hold;
  if (awaitedBy) lease.awaited_by = awaitedBy;
  return withDetails(lease, command.details);
}

function renewed(held: Claim, { auto, hold, atLeast, details }: ClaimCommand, expiry: string): Claim {
  // A hold over a claim that the actor had already renews it, but neither changes its details nor shortens it.
  const isBorrowed = hold !== undefined && hold !== held.hold;
  const isAskedFor = !auto && !isBorrowed;
  const { auto: _auto, hold: _hold, status: _status, awaited_by: _awaitedBy, ...kept } = held;
  const mayShorten = isAskedFor && !atLeast;
  const lease: Claim = { ...kept, expires_at: mayShorten || held.expires_at < expiry ? expiry : held.expires_at };
  if (held.auto && !isAskedFor) lease.auto = true;
  if (held.hold && (auto || hold)) lease.hold = held.hold;
  // A renewal from another worktree leaves `worktree` as it was.
  return isBorrowed ? lease : withDetails(lease, details?.worktree ? { ...details, worktree: undefined } : details);
}

/**
 * Ends and returns the actor's claim in its own copy, when the actor claims the same path for all copies. A hold or a
 * waiter's short lease does not replace it, since those soon end. A hold is never ended this way.
 */
function dropNarrower(draft: Draft, command: GrantCommand, key: string, now: number): Claim | undefined {
  const { actor, hold, fence, awaitedBy } = command;
  if (hold || awaitedBy || fence !== undefined || scopeOf(command) !== undefined) return undefined;
  const narrower = ownClaims(draft, command, key, now).filter((lease) => lease.copy !== undefined && !lease.hold);
  for (const lease of narrower) {
    removeLease(draft, lease);
    recordOn(draft, lease, now, { op: "release", actor });
  }
  return narrower[0];
}

function withDetails(lease: Claim, details: ClaimDetails | undefined): Claim {
  for (const name in details) {
    const value = details[name as keyof ClaimDetails];
    if (value !== undefined) Object.assign(lease, { [name]: value });
  }
  return lease;
}

/** Sets the path of a lease that is not yet stored. */
function withPath(lease: Claim, { key, path }: Target): Claim {
  lease.path = path;
  if (withoutSlash(path) !== key) lease.key = key;
  else if (lease.key !== undefined) lease.key = undefined;
  return lease;
}
