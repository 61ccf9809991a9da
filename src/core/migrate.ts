/** Turns the records of stored format 1 into those of format 2. It leaves format-2 records as they are. */

import type { Draft } from "../store/store.js";
import { countersOf, nextFence, updateCounters } from "./counters.js";
import { indexExpiringRecords } from "./expiring.js";
import { withoutSlash } from "./keys.js";
import { allLeases, putLease, removeLease } from "./leases.js";
import type { Claim } from "./model.js";
import { restoreLease } from "./restore.js";
import { withScope } from "./scope.js";
import { isLive } from "./time.js";
import { hasWaiters, WAITER_PREFIX } from "./waiters.js";

/** Format 1 had one holder for all copies. An automatic claim in a second worktree was kept apart, under this prefix. */
const STAND_INS = "memo/stand-in/";
/** What hooks remembered about files. The record of changes has taken its place. */
const OBSOLETE = [STAND_INS, "memo/seen/", "memo/wrote/"];

export function migrate(draft: Draft, now: number): void {
  for (const lease of allLeases(draft)) {
    const scoped = withScope(lease);
    if (scoped === lease) continue;
    removeLease(draft, lease);
    putLease(draft, scoped);
  }
  for (const [, record] of draft.scan(STAND_INS)) {
    for (const { key, ...claim } of (record as { claims: Claim[] }).claims.filter((claim) => isLive(claim, now))) {
      const folded = key === withoutSlash(claim.path) ? undefined : key;
      restoreLease(draft, withScope({ ...claim, key: folded, fence: nextFence(draft, now) }), now);
    }
  }
  // A format-1 waiter is not counted or indexed. Its process is of the old version, and cannot go on.
  const dropped = hasWaiters(draft) ? OBSOLETE : [...OBSOLETE, WAITER_PREFIX];
  for (const [key] of dropped.flatMap((prefix) => draft.scan(prefix))) draft.put(key, null);
  if (!hasWaiters(draft) && countersOf(draft).settleAt !== undefined) updateCounters(draft, { settleAt: undefined });
  indexExpiringRecords(draft, now);
}
