/** Claims that change hands, with no moment at which the path is free. */

import type { Draft } from "../store/store.js";
import type { Caller } from "./actors.js";
import { addLease } from "./claim.js";
import { nextFence } from "./counters.js";
import { KiwiError } from "./errors.js";
import { recordOn } from "./events.js";
import { keyOf, targetOf } from "./keys.js";
import { distinct, idOf, leasesAtOrUnder, removeLease } from "./leases.js";
import { rememberLoss } from "./losses.js";
import type { Claim, Target } from "./model.js";
import { conflictsWith, ownClaims } from "./queries.js";
import { describeClaims } from "./refusals.js";
import { nearest, notHolder } from "./release.js";
import { scopesMeet } from "./scope.js";
import { isLive, stamp } from "./time.js";

export interface TransferCommand extends Caller {
  targets: Target[];
  to: string;
}

/** Hands claims to another actor with their scope, expiry and note. The giver's claims inside a folder go with it. */
export function transfer(draft: Draft, command: TransferCommand, now: number): Claim[] | KiwiError {
  const { actor, targets, to } = command;
  const found: Claim[] = [];
  for (const target of targets) {
    const named = nearest(ownClaims(draft, { actor }, target.key, now), command);
    if (named.length === 0) return notHolder(draft, command, target, now);
    for (const lease of leasesAtOrUnder(draft, target.key)) {
      const isInside = named.some(({ copy }) => scopesMeet(copy, lease.copy));
      if (lease.claimed_by === actor && isLive(lease, now) && isInside) found.push(lease);
    }
  }
  const given = distinct(found);
  const ids = new Set(given.map(idOf));
  const overlapping = given.flatMap((lease) =>
    conflictsWith(draft, { actor: to, asFamily: true, copy: lease.copy }, [targetOf(lease)], now),
  );
  const conflicts = distinct(overlapping.filter((lease) => !ids.has(idOf(lease))));
  if (conflicts.length > 0) {
    const detail = `${describeClaims(conflicts, now)}, which would overlap a claim of ${to}. Have that released first.`;
    return new KiwiError("conflict", "already claimed", { detail, conflicts });
  }

  const fence = nextFence(draft, now);
  for (const lease of given) {
    removeLease(draft, lease);
    rememberLoss(draft, lease, now, { how: "transferred", to });
  }
  return given.map((old) => receive(draft, old, { claimed_by: to, fence }, now));
}

/**
 * An automatic claim changes hands, with a new fence and the expiry that it had. Its holder has lost nothing, and is
 * not told. The caller has made sure that nothing else keeps `to` off the path.
 */
export function handOver(draft: Draft, lease: Claim, to: string, now: number): Claim {
  removeLease(draft, lease);
  return receive(draft, lease, { claimed_by: to, fence: nextFence(draft, now), auto: true }, now);
}

function receive(draft: Draft, old: Claim, taker: Pick<Claim, "claimed_by" | "fence" | "auto">, now: number): Claim {
  const { path, resource, copy, made_in, worktree, note, ticket, first_commits } = old;
  const to = taker.claimed_by;
  // A transfer never ends the recipient's own lease early, nor makes it automatic.
  const theirs = ownClaims(draft, { actor: to }, keyOf(old), now).find((lease) => lease.copy === copy);
  const { expires_at } = theirs && theirs.expires_at > old.expires_at ? theirs : old;
  const lease: Claim = { path, ...taker, claimed_at: stamp(now), expires_at, note, ticket };
  Object.assign(
    lease,
    { resource, copy, made_in, worktree, first_commits },
    theirs && !theirs.auto && { auto: undefined },
  );
  addLease(draft, lease, targetOf(old), now);
  recordOn(draft, lease, now, { op: "transfer", actor: old.claimed_by, to, claim: lease });
  return lease;
}
