/**
 * Where a claim applies. A scope is the name of one working copy, `CLONE` or `CLONE/WORKTREE`, or `undefined` for a
 * claim that spans them all. Two claims on one path get in each other's way only if their scopes meet.
 */

import type { Caller } from "./actors.js";
import { isMoveGuard } from "./holds.js";
import type { Claim } from "./model.js";

export type Scope = string | undefined;

const ANY_CLONE = "*";

/** Someone who asks for a claim. */
export interface Claimant extends Caller {
  /** Claim in the caller's copy only. */
  here?: boolean;
  /** Taken by a hook, in the caller's copy. It never makes an explicit claim automatic, nor shortens it. */
  auto?: boolean;
  /** Marks the new leases as taken by this hold. Claiming one of them without a hold takes it over. */
  hold?: string;
  /** Renew only this very grant, whatever its scope. */
  fence?: number;
}

/** The scope of the claims on paths that it asks for. */
export function scopeOf({ auto, here, hold, copy }: Claimant): Scope {
  if (auto) return copy ?? inAnyClone();
  return here || isMoveGuard(hold) ? copy : undefined;
}

export function scopesMeet(a: Scope, b: Scope): boolean {
  if (a === b || a === undefined || b === undefined) return true;
  return (a.startsWith(ANY_CLONE) || b.startsWith(ANY_CLONE)) && worktreePart(a) === worktreePart(b);
}

/** For a caller that names its worktree but not its clone, as format 1 did. It meets that worktree of every clone. */
export function inAnyClone(worktree?: string): string {
  return worktree === undefined ? ANY_CLONE : `${ANY_CLONE}/${worktree}`;
}

/** Gives an automatic claim from format 1 its scope. Any other claim is returned as it is. */
export function withScope(claim: Claim): Claim {
  return claim.auto && claim.copy === undefined ? { ...claim, copy: inAnyClone(claim.worktree) } : claim;
}

/** The copy in which the holder works, if that is known. */
export function madeIn(claim: Claim): string | undefined {
  return claim.copy ?? claim.made_in;
}

/** `undefined` for a claim that spans, and for one from format 1, which does not know its clone. */
export function cloneOf(scope: Scope): string | undefined {
  return scope?.startsWith(ANY_CLONE) ? undefined : scope?.split("/")[0];
}

function worktreePart(copy: string): string {
  const slash = copy.indexOf("/");
  return slash === -1 ? "" : copy.slice(slash);
}
