import { type Draft, LEASE_PREFIX, type View } from "../store/store.js";
import { COUNTERS_KEY, countersOf, updateCounters } from "./counters.js";
import { record } from "./events.js";
import { DUE_PREFIX, indexExpiringRecords } from "./expiring.js";
import { targetOf } from "./keys.js";
import { allLeases, HOLDER_PREFIX, isStored, leasesIn, putLease } from "./leases.js";
import { rememberLoss } from "./losses.js";
import type { Claim } from "./model.js";
import { conflictsWith } from "./queries.js";
import { withScope } from "./scope.js";
import { isLive } from "./time.js";
import { WAITER_PREFIXES } from "./waiters.js";

/** Rebuilt from the other records, or in the case of waiters by asking again. */
const NOT_COPIED = [LEASE_PREFIX, HOLDER_PREFIX, DUE_PREFIX, ...WAITER_PREFIXES, COUNTERS_KEY];

/** Brings back what was known before the state was lost or damaged. Of two claims that overlap, the newer wins. */
export function restore(draft: Draft, older: View, leaseFiles: unknown[], now: number): void {
  for (const [key, value] of older.scan("")) {
    if (draft.get(key) === undefined && !NOT_COPIED.some((prefix) => key.startsWith(prefix))) draft.put(key, value);
  }
  indexExpiringRecords(draft, now);
  const newestFirst = [...allLeases(older), ...leaseFiles.flatMap(leasesIn)]
    .map(withScope)
    .sort((a, b) => b.fence - a.fence || Date.parse(b.expires_at) - Date.parse(a.expires_at));
  const fence = Math.max(countersOf(draft).fence, countersOf(older).fence, newestFirst[0]?.fence ?? 0);
  if (fence > countersOf(draft).fence) updateCounters(draft, { fence });
  const restored = newestFirst.filter((lease) => restoreLease(draft, lease, now)).length;
  if (fence === 0) return;
  const detail = `the state was lost or damaged; claims restored: ${restored}`;
  record(draft, now, { op: "restore", path: "./", actor: "kiwi", detail });
}

/** Puts a lease back, unless it is there, has expired, or is in the way of one that is there. */
export function restoreLease(draft: Draft, lease: Claim, now: number): boolean {
  const { claimed_by: actor, copy } = lease;
  if (isStored(draft, lease)) return false;
  if (!isLive(lease, now)) {
    rememberLoss(draft, lease, now, { how: "expired", at: lease.expires_at });
    return false;
  }
  const [newer] = conflictsWith(draft, { actor, asFamily: true, copy }, [targetOf(lease)], now);
  if (newer) rememberLoss(draft, lease, now, { how: "superseded", at: newer.claimed_at, to: newer.claimed_by });
  else putLease(draft, lease);
  return !newer;
}
