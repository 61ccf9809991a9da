import { noteRelease } from "../edits/gate/sightings.js";
import type { Draft } from "../store/store.js";
import { type Caller, isSubAgentOf } from "./actors.js";
import type { KiwiError } from "./errors.js";
import { record } from "./events.js";
import { keyOf } from "./keys.js";
import { leasesAt, leasesOfFamily, removeLease } from "./leases.js";
import { lossBy, rememberLoss } from "./losses.js";
import type { Claim, Target } from "./model.js";
import { conflictsWith, listClaims } from "./queries.js";
import { notHeld } from "./refusals.js";
import { isLive } from "./time.js";

export interface ReleaseCommand extends Caller {
  /** No two with the same key. */
  targets: Target[] | "all";
  /** Free the paths whoever holds them. With `"all"`, free every path. */
  force?: boolean;
  /** Release only this very grant. */
  fence?: number;
  /** With `"all"`, release only what this hold took. */
  hold?: string;
}

/** Releases all of the paths or none, and returns those that it freed. */
export function release(draft: Draft, command: ReleaseCommand, now: number): string[] | KiwiError {
  const { actor, targets, force, hold } = command;
  if (targets === "all") {
    const claims = listClaims(draft, force ? {} : { actor }, now);
    return free(draft, actor, hold ? claims.filter((claim) => claim.hold === hold) : claims, now);
  }
  const leases: Claim[] = [];
  for (const target of targets) {
    const found = releasable(draft, command, target.key, now);
    if (found.length === 0) return notHolder(draft, command, target, now);
    leases.push(...found);
  }
  return free(draft, actor, leases, now, command);
}

/** Releases, for each holder, the live claims of an actor and its sub-agents that `which` picks. */
export function releaseWhere(draft: Draft, actor: string, which: (claim: Claim) => boolean, now: number): string[] {
  const leases = leasesOfFamily(draft, actor).filter((lease) => isLive(lease, now) && which(lease));
  return free(draft, actor, leases, now, { asFamily: true });
}

export function notHolder(draft: Draft, caller: Caller & { force?: boolean }, target: Target, now: number): KiwiError {
  const lost = lossBy(draft, caller.actor, target.key, now);
  const conflicts = conflictsWith(draft, caller, [target], now);
  const meant = conflictsWith(draft, undefined, [target], now).find(
    (lease) => keyOf(lease) !== target.key && (caller.force || lease.claimed_by === caller.actor),
  );
  const advice = meant && `The claim is on ${meant.path}, so name that path`;
  return notHeld("not_holder", { path: target.path, lost, conflicts, advice }, now);
}

function releasable(draft: Draft, command: ReleaseCommand, key: string, now: number): Claim[] {
  const { actor, asFamily, force, fence } = command;
  const leases = leasesAt(draft, key).filter((lease) => isLive(lease, now) && (fence ?? lease.fence) === lease.fence);
  if (force) return leases;
  const own = leases.filter((lease) => lease.claimed_by === actor);
  return own.length === 0 && asFamily ? leases.filter((lease) => isSubAgentOf(lease.claimed_by, actor)) : own;
}

function free(draft: Draft, actor: string, leases: Claim[], now: number, caller: Partial<Caller> = {}): string[] {
  for (const lease of leases) {
    const { path, claimed_by: holder } = lease;
    removeLease(draft, lease);
    if (holder === actor || (caller.asFamily && isSubAgentOf(holder, actor))) {
      noteRelease(draft, lease, now);
      record(draft, now, { op: "release", path, actor: holder });
    } else {
      rememberLoss(draft, lease, now, { how: "forced", by: actor });
      record(draft, now, { op: "release", path, actor, holder, forced: true });
    }
  }
  return [...new Set(leases.map((lease) => lease.path))];
}
