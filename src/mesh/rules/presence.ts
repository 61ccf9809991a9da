/** Which agents are connected to which server, and what becomes of the claims of one that has gone. */

import { recordOn } from "../../core/events.js";
import { type Expiring, ExpiringTable } from "../../core/expiring.js";
import { putLease } from "../../core/leases.js";
import type { Claim } from "../../core/model.js";
import { heldBy } from "../../core/queries.js";
import { stamp } from "../../core/time.js";
import type { Draft } from "../../store/store.js";

const GRACE_MS = 2 * 60_000;
/** A server that has not reported its agents for this long counts as dead. Its agents keep their claims. */
export const ROLL_LASTS_MS = 30_000;

const rolls = new ExpiringTable<Expiring & { actors: string[] }>("presence");

export interface RollCall {
  server: string;
  /** All who have a presence stream open on this server. */
  actors: string[];
  /** Those who have closed their last one on it. */
  left: string[];
}

/** Records who is on one server, and disconnects those who have left it and are on no other. */
export function callRoll(draft: Draft, { server, actors, left }: RollCall, now: number): void {
  rolls.put(draft, server, actors.length > 0 ? { actors, until: now + ROLL_LASTS_MS } : null);
  const present = new Set(rolls.scan(draft, "", now).flatMap(([, roll]) => roll.actors));
  for (const actor of left) if (!present.has(actor)) disconnect(draft, { actor }, now);
}

/** Cuts the actor's claims down to the grace period, and returns them. A hold is left alone, since its renewals show that it is alive. */
export function disconnect(draft: Draft, { actor }: { actor: string }, now: number): Claim[] {
  return heldBy(draft, actor, now)
    .filter((held) => !held.hold)
    .map((held) => {
      if (held.status === "grace_period") return held;
      const claim: Claim = {
        ...held,
        status: "grace_period",
        expires_at: stamp(Math.min(Date.parse(held.expires_at), now + GRACE_MS)),
      };
      putLease(draft, claim);
      recordOn(draft, claim, now, { op: "renew", actor, claim, detail: "disconnected" });
      return claim;
    });
}
