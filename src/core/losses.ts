/** Remembers for a day how a lease ended without being released, so that its holder can be told. */

import type { Draft, View } from "../store/store.js";
import { areRelated } from "./actors.js";
import { recordOn } from "./events.js";
import { ExpiringTable } from "./expiring.js";
import { keyOf } from "./keys.js";
import { leasesAt, leasesOverlapping, removeLease } from "./leases.js";
import type { Claim, LostLease } from "./model.js";
import { type Scope, scopesMeet } from "./scope.js";
import { isLive, stamp } from "./time.js";

const REMEMBERED_MS = 24 * 3_600_000;
const MOST_PER_PATH = 8;

const losses = new ExpiringTable<{ until: number; lost: LostLease[] }>("lost");

export function expire(draft: Draft, lease: Claim, now: number): void {
  removeLease(draft, lease);
  rememberLoss(draft, lease, now, { how: "expired", at: lease.expires_at });
  recordOn(draft, lease, now, { op: "expire", actor: lease.claimed_by });
}

export function rememberLoss(
  draft: Draft,
  lease: Claim,
  now: number,
  cause: Pick<LostLease, "how"> & Partial<LostLease>,
): void {
  const key = keyOf(lease);
  const earlier = losses.get(draft, key, now)?.lost ?? [];
  const others = earlier.filter((loss) => loss.actor !== lease.claimed_by || loss.copy !== lease.copy);
  const lost = [...others, lossOf(lease, { at: stamp(now), ...cause })].slice(-MOST_PER_PATH);
  losses.put(draft, key, { until: now + REMEMBERED_MS, lost });
}

/** On a new grant: forgets that its holder lost the path, and notes in the others' losses who has it now. */
export function noteTaker(draft: Draft, lease: Claim, now: number): void {
  const key = keyOf(lease);
  const record = losses.get(draft, key, now);
  const isChanged = (loss: LostLease): boolean =>
    scopesMeet(loss.copy, lease.copy) && (loss.actor === lease.claimed_by || !loss.to);
  if (!record?.lost.some(isChanged)) return;
  const lost = record.lost.flatMap((loss) => {
    if (!isChanged(loss)) return loss;
    return loss.actor === lease.claimed_by ? [] : { ...loss, to: lease.claimed_by };
  });
  losses.put(draft, key, lost.length > 0 ? { ...record, lost } : null);
}

/** How the actor lost this path in this copy, if it did and has not claimed it since. */
export function lossBy(view: View, actor: string, key: string, now: number, copy?: Scope): LostLease | undefined {
  const leases = leasesAt(view, key).filter((lease) => lease.claimed_by === actor && scopesMeet(lease.copy, copy));
  if (leases.some((lease) => isLive(lease, now))) return undefined;
  const [unswept] = leases;
  const loss = unswept
    ? lossOf(unswept, { how: "expired", at: unswept.expires_at })
    : losses.get(view, key, now)?.lost.findLast((loss) => loss.actor === actor && scopesMeet(loss.copy, copy));
  if (!loss || loss.to) return loss;
  // The path may have gone to someone as part of a folder.
  const taker = leasesOverlapping(view, key).find(
    (other) => isLive(other, now) && scopesMeet(other.copy, loss.copy) && !areRelated(other.claimed_by, actor),
  );
  return { ...loss, to: taker?.claimed_by };
}

function lossOf(lease: Claim, cause: Pick<LostLease, "how" | "at">): LostLease {
  return { path: lease.path, copy: lease.copy, actor: lease.claimed_by, fence: lease.fence, ...cause };
}
