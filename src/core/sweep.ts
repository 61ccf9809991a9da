import type { Draft, View } from "../store/store.js";
import { countersOf, updateCounters } from "./counters.js";
import { deleteExpiredRecords } from "./expiring.js";
import { allLeases } from "./leases.js";
import { expire } from "./losses.js";
import { stamp } from "./time.js";

/** A sweep looks at every lease, so commands that sweep in passing do it less often the more leases there are. */
const PAUSE_PER_LEASE_MS = 6;

/** Removes expired leases, `most` at a time. They count as free already, so this only tidies and reports. */
export function sweep(draft: Draft, { most = Number.POSITIVE_INFINITY }: { most?: number }, now: number): void {
  if (!hasExpiries(draft, now)) return;
  const second = stamp(now);
  let firstExpiry: string | undefined;
  let swept = 0;
  for (const lease of allLeases(draft)) {
    if (lease.expires_at < second && swept++ < most) expire(draft, lease, now);
    else if (!firstExpiry || lease.expires_at < firstExpiry) firstExpiry = lease.expires_at;
  }
  updateCounters(draft, { firstExpiry, sweptAt: now });
}

/** The tidying that every command does, so that the store stays small with no server running. */
export function sweepInPassing(draft: Draft, now: number): void {
  const { leases, sweptAt } = countersOf(draft);
  if (Math.abs(now - sweptAt) >= leases * PAUSE_PER_LEASE_MS) sweep(draft, {}, now);
  deleteExpiredRecords(draft, now);
}

export function hasExpiries(view: View, now: number): boolean {
  const { firstExpiry } = countersOf(view);
  return firstExpiry !== undefined && firstExpiry < stamp(now);
}
