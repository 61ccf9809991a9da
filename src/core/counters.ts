import type { Draft, View } from "../store/store.js";

export const COUNTERS_KEY = "tally";

/** What would otherwise take a look at every record to know. */
export interface Counters {
  /** The last fence that was given. */
  fence: number;
  /** Leases on record, including those that have expired and wait for the sweep. */
  leases: number;
  /** No lease expires before this. */
  firstExpiry?: string;
  sweptAt: number;
  /** When the next records of an `ExpiringTable` can be deleted. */
  cleanUpAt?: number;
  /** Waiters on record, including those that have gone silent and are not yet removed. */
  waiters?: number;
  /** Time alone changes nothing for any waiter before this. */
  settleAt?: number;
}

const EMPTY: Counters = { fence: 0, leases: 0, sweptAt: 0 };

export function countersOf(view: View): Counters {
  return (view.get(COUNTERS_KEY) as Counters | undefined) ?? EMPTY;
}

export function updateCounters(draft: Draft, change: Partial<Counters>): void {
  draft.put(COUNTERS_KEY, { ...countersOf(draft), ...change });
}

/** The clock keeps fences rising when the state is lost, and the counter when the clock is set back. */
export function nextFence(draft: Draft, now: number): number {
  const fence = Math.max(countersOf(draft).fence + 1, Math.floor(now) * 1000);
  updateCounters(draft, { fence });
  return fence;
}
