/** Questions about live claims. */

import type { View } from "../store/store.js";
import { type Caller, excludes } from "./actors.js";
import { isProbe } from "./events.js";
import { isRivalHold } from "./holds.js";
import { isAtOrUnder, isResource, keyOf, ROOT_KEY } from "./keys.js";
import { distinct, leasesAt, leasesAtOrUnder, leasesOfFamily, leasesOverlappingAny, resourceLeases } from "./leases.js";
import type { Claim, Target } from "./model.js";
import { type Claimant, type Scope, scopeOf, scopesMeet } from "./scope.js";
import { isLive } from "./time.js";

/** The actor's claim on this very path that covers all of `scope`: its claim in that copy, or else one that spans. */
export function liveClaimOf(view: View, actor: string, key: string, now: number, scope?: Scope): Claim | undefined {
  let wider: Claim | undefined;
  for (const lease of leasesAt(view, key)) {
    if (lease.claimed_by !== actor || !isLive(lease, now)) continue;
    if (lease.copy === scope) return lease;
    if (scope !== undefined && scopesMeet(lease.copy, scope)) wider ??= lease;
  }
  return wider;
}

/** The claim that this claimant would renew. Without one, it asks for a new grant. */
export function renewedBy(view: View, claimant: Claimant, key: string, now: number): Claim | undefined {
  const { actor, fence, copy } = claimant;
  if (fence === undefined) return liveClaimOf(view, actor, key, now, scopeOf(claimant));
  const granted = ownClaims(view, { actor }, key, now).filter((lease) => lease.fence === fence);
  return granted.find((lease) => lease.copy === copy) ?? granted[0];
}

/** The caller's claims on this very path that apply to its copy. */
export function ownClaims(view: View, { actor, copy }: Caller, key: string, now: number): Claim[] {
  return leasesAt(view, key).filter(
    (lease) => lease.claimed_by === actor && isLive(lease, now) && scopesMeet(lease.copy, copy),
  );
}

/**
 * The live claims that keep the caller off these paths in its copy, oldest first.
 * Without an actor, everyone's claims count; without a copy, those of every copy.
 */
export function conflictsWith(
  view: View,
  caller: Partial<Caller> | undefined,
  targets: Target[],
  now: number,
): Claim[] {
  const conflicts = leasesOverlappingAny(view, targets).filter(
    (lease) =>
      isLive(lease, now) &&
      scopesMeet(lease.copy, caller?.copy) &&
      (caller?.actor === undefined || excludes(lease.claimed_by, caller as Caller)),
  );
  return oldestFirst(distinct(conflicts));
}

/** The claims that stand in the way of a claim. A renewal is not stopped by a sub-agent at work under it. */
export function blockersOf(view: View, claimant: Claimant, targets: Target[], now: number): Claim[] {
  const { actor, asFamily, hold, fence } = claimant;
  const copy = scopeOf(claimant);
  const conflicts = conflictsWith(view, { actor, asFamily, copy }, notYetHeld(view, claimant, targets, now), now);
  if (!hold || fence !== undefined) return conflicts;
  return conflicts.concat(conflictsWith(view, { copy }, targets, now).filter((lease) => isRivalHold(lease, claimant)));
}

/** The targets for which the claimant needs a new grant. */
export function notYetHeld(view: View, claimant: Claimant, targets: Target[], now: number): Target[] {
  return targets.filter(({ key }) => !renewedBy(view, claimant, key, now));
}

/** All that one actor holds: paths and resources, in every copy. Oldest first. */
export function heldBy(view: View, actor: string, now: number): Claim[] {
  return oldestFirst(leasesOfFamily(view, actor).filter((lease) => lease.claimed_by === actor && isLive(lease, now)));
}

/** The claims on paths, in every copy, oldest first. */
export function listClaims(view: View, filter: { actor?: string; under?: string }, now: number): Claim[] {
  const { actor, under = ROOT_KEY } = filter;
  const claims =
    actor === undefined
      ? oldestFirst(leasesAtOrUnder(view, under).filter((lease) => isLive(lease, now)))
      : heldBy(view, actor, now).filter((lease) => isAtOrUnder(keyOf(lease), under));
  return claims.filter(({ path }) => !isProbe(path));
}

/** The claims on resources, oldest first. */
export function listResources(view: View, { actor }: { actor?: string }, now: number): Claim[] {
  if (actor !== undefined) return heldBy(view, actor, now).filter(isResource);
  return oldestFirst(resourceLeases(view).filter((lease) => isLive(lease, now)));
}

export function oldestFirst(claims: Claim[]): Claim[] {
  return claims.sort((a, b) => compare(a.claimed_at, b.claimed_at) || a.fence - b.fence || compare(a.path, b.path));
}

function compare(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
