/**
 * A path has one holder for all worktrees. An agent that is let past an automatic claim from another worktree cannot
 * have the lease too, so it gets a stand-in, which only the gate sees. That keeps its neighbours off its copy.
 */

import { ExpiringTable } from "../../core/expiring.js";
import type { Claim, Target } from "../../core/model.js";
import { endOf, isLive } from "../../core/time.js";
import type { Draft, View } from "../../store/store.js";
import { memosTouched } from "./touched.js";

const standIns = new ExpiringTable<{ until: number; claims: Claim[] }>("stand-in");

export function standInsOn(view: View, target: Target, now: number): Claim[] {
  return memosTouched(standIns, view, target, now).flatMap(([, memo]) =>
    memo.claims.filter((claim) => isLive(claim, now)),
  );
}

export function putStandIn(draft: Draft, key: string, claim: Claim, now: number): void {
  const others = standInsOn(draft, { key, path: claim.path }, now).filter(
    (other) => other.claimed_by !== claim.claimed_by || other.worktree !== claim.worktree,
  );
  standIns.put(draft, key, { until: endOf(claim), claims: [...others, claim] });
}

export function hasStandIn(view: View, which: (claim: Claim) => boolean, now: number): boolean {
  return standIns.scan(view, "", now).some(([, memo]) => memo.claims.some(which));
}

/** Returns those that it removed. */
export function removeStandIns(draft: Draft, which: (claim: Claim) => boolean, now: number): Claim[] {
  return standIns.scan(draft, "", now).flatMap(([key, memo]) => {
    const claims = memo.claims.filter((claim) => !which(claim));
    if (claims.length < memo.claims.length) standIns.put(draft, key, claims.length > 0 ? { ...memo, claims } : null);
    return memo.claims.filter(which);
  });
}
