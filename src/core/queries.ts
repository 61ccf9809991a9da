import type { View } from "../store/store.js";
import { type Caller, excludes } from "./actors.js";
import { isRivalHold } from "./holds.js";
import { isAtOrUnder, keyOf, ROOT_KEY } from "./keys.js";
import { leaseOf, leasesAtOrUnder, leasesOfFamily, leasesOverlappingAny } from "./leases.js";
import type { Claim, Target } from "./model.js";
import { isLive } from "./time.js";

export function liveClaimOf(view: View, actor: string, key: string, now: number): Claim | undefined {
  const lease = leaseOf(view, actor, key);
  return lease && isLive(lease, now) ? lease : undefined;
}

/** The live claims that keep the caller off these paths, oldest first. Without a caller, every claim on them. */
export function conflictsWith(view: View, caller: Caller | undefined, targets: Target[], now: number): Claim[] {
  const conflicts = new Map<string, Claim>();
  for (const lease of leasesOverlappingAny(view, targets)) {
    if (!isLive(lease, now) || (caller && !excludes(lease.claimed_by, caller))) continue;
    conflicts.set(`${lease.claimed_by}\n${lease.path}`, lease);
  }
  return oldestFirst([...conflicts.values()]);
}

/** What stands in the way of a claim. A renewal is not stopped by a sub-agent at work under it. */
export function blockersOf(
  view: View,
  claimant: Caller & { hold?: string; fence?: number },
  targets: Target[],
  now: number,
): Claim[] {
  const wanted = targets.filter(({ key }) => !liveClaimOf(view, claimant.actor, key, now));
  const conflicts = conflictsWith(view, claimant, wanted, now);
  if (!claimant.hold || claimant.fence !== undefined) return conflicts;
  return conflicts.concat(conflictsWith(view, undefined, targets, now).filter((lease) => isRivalHold(lease, claimant)));
}

export function listClaims(view: View, filter: { actor?: string; under?: string }, now: number): Claim[] {
  const { actor, under = ROOT_KEY } = filter;
  const leases =
    actor === undefined
      ? leasesAtOrUnder(view, under)
      : leasesOfFamily(view, actor).filter((lease) => lease.claimed_by === actor && isAtOrUnder(keyOf(lease), under));
  return oldestFirst(leases.filter((lease) => isLive(lease, now)));
}

function oldestFirst(claims: Claim[]): Claim[] {
  return claims.sort((a, b) => compare(a.claimed_at, b.claimed_at) || a.fence - b.fence || compare(a.path, b.path));
}

function compare(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
