/** Remembers for a day how a lease ended without being released, so that its holder can be told. */

import type { Draft, View } from "../store/store.js";
import { areRelated } from "./actors.js";
import { record } from "./events.js";
import { ExpiringTable } from "./expiring.js";
import { keyOf } from "./keys.js";
import { leaseOf, leasesOverlapping, removeLease } from "./leases.js";
import type { Claim, LostLease } from "./model.js";
import { isLive, stamp } from "./time.js";

const REMEMBERED_MS = 24 * 3_600_000;
const MOST_PER_PATH = 8;

const losses = new ExpiringTable<{ until: number; lost: LostLease[] }>("lost");

export function expire(draft: Draft, lease: Claim, now: number): void {
  removeLease(draft, lease);
  rememberLoss(draft, lease, now, { how: "expired", at: lease.expires_at });
  record(draft, now, { op: "expire", path: lease.path, actor: lease.claimed_by });
}

export function rememberLoss(
  draft: Draft,
  lease: Claim,
  now: number,
  cause: Pick<LostLease, "how"> & Partial<LostLease>,
): void {
  const key = keyOf(lease);
  const others = losses.get(draft, key, now)?.lost.filter((loss) => loss.actor !== lease.claimed_by) ?? [];
  const lost = [...others, lossOf(lease, { at: stamp(now), ...cause })].slice(-MOST_PER_PATH);
  losses.put(draft, key, { until: now + REMEMBERED_MS, lost });
}

/** A new grant wipes its holder's loss of the path, and is the answer to "to whom" for the others. */
export function noteTaker(draft: Draft, lease: Claim, now: number): void {
  const key = keyOf(lease);
  const memo = losses.get(draft, key, now);
  if (!memo?.lost.some((loss) => loss.actor === lease.claimed_by || !loss.to)) return;
  const lost = memo.lost
    .filter((loss) => loss.actor !== lease.claimed_by)
    .map((loss) => ({ ...loss, to: loss.to ?? lease.claimed_by }));
  losses.put(draft, key, lost.length > 0 ? { ...memo, lost } : null);
}

/** How the actor lost this path, if it did and has not claimed it since. */
export function lossBy(view: View, actor: string, key: string, now: number): LostLease | undefined {
  const lease = leaseOf(view, actor, key);
  if (lease && isLive(lease, now)) return undefined;
  const loss = lease
    ? lossOf(lease, { how: "expired", at: lease.expires_at })
    : losses.get(view, key, now)?.lost.find((loss) => loss.actor === actor);
  if (!loss || loss.to) return loss;
  // The path may have gone to someone as part of a folder.
  const taker = leasesOverlapping(view, key).find(
    (other) => isLive(other, now) && !areRelated(other.claimed_by, actor),
  );
  return { ...loss, to: taker?.claimed_by };
}

function lossOf(lease: Claim, cause: Pick<LostLease, "how" | "at">): LostLease {
  return { path: lease.path, actor: lease.claimed_by, fence: lease.fence, ...cause };
}
