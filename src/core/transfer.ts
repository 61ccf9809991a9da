import type { Draft } from "../store/store.js";
import type { Caller } from "./actors.js";
import { addLease } from "./claim.js";
import { nextFence } from "./counters.js";
import { KiwiError } from "./errors.js";
import { record } from "./events.js";
import { keyOf, targetOf } from "./keys.js";
import { leasesAtOrUnder, removeLease } from "./leases.js";
import { rememberLoss } from "./losses.js";
import type { Claim, Target } from "./model.js";
import { conflictsWith, liveClaimOf } from "./queries.js";
import { describeClaims } from "./refusals.js";
import { notHolder } from "./release.js";
import { isLive, stamp } from "./time.js";

export interface TransferCommand extends Caller {
  targets: Target[];
  to: string;
}

/** Hands claims to another actor with their expiry and note. The giver's claims inside a folder go with it. */
export function transfer(draft: Draft, command: TransferCommand, now: number): Claim[] | KiwiError {
  const { actor, targets, to } = command;
  const given = new Map<string, Claim>();
  for (const target of targets) {
    if (!liveClaimOf(draft, actor, target.key, now)) return notHolder(draft, command, target, now);
    for (const lease of leasesAtOrUnder(draft, target.key)) {
      if (lease.claimed_by === actor && isLive(lease, now)) given.set(keyOf(lease), lease);
    }
  }
  const conflicts = conflictsWith(draft, { actor: to, asFamily: true }, targets, now).filter(
    (lease) => lease.claimed_by !== actor || !given.has(keyOf(lease)),
  );
  if (conflicts.length > 0) {
    const detail = `${describeClaims(conflicts, now)}, which would overlap a claim of ${to}. Have that released first.`;
    return new KiwiError("conflict", "already claimed", { detail, conflicts });
  }

  const fence = nextFence(draft, now);
  for (const lease of given.values()) {
    removeLease(draft, lease);
    rememberLoss(draft, lease, now, { how: "transferred", to });
  }
  return [...given.values()].map((old) => {
    const { path, note, ticket } = old;
    // A gift never ends the recipient's own lease early.
    const theirs = liveClaimOf(draft, to, keyOf(old), now);
    const { expires_at } = theirs && theirs.expires_at > old.expires_at ? theirs : old;
    const lease: Claim = { path, claimed_by: to, claimed_at: stamp(now), expires_at, fence, note, ticket };
    addLease(draft, lease, targetOf(old), now);
    record(draft, now, { op: "transfer", path, actor, to, claim: lease });
    return lease;
  });
}
