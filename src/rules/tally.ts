import type { Draft, View } from "../store/store.js";

export const TALLY_KEY = "tally";

/** What would otherwise take a look at every record to know. */
export interface Tally {
  /** The last fence that was given. */
  fence: number;
  /** Leases on record, including those that have expired and wait for the sweep. */
  leases: number;
  /** No lease expires before this. */
  firstExpiry?: string;
  sweptAt: number;
  memosSweptAt: number;
  /** Present while someone waits: no waiter's paths are free before this, unless a lease ends early. */
  settleAt?: number;
}

const EMPTY: Tally = { fence: 0, leases: 0, sweptAt: 0, memosSweptAt: 0 };

export function tallyOf(view: View): Tally {
  return (view.get(TALLY_KEY) as Tally | undefined) ?? EMPTY;
}

export function updateTally(draft: Draft, change: Partial<Tally>): void {
  draft.put(TALLY_KEY, { ...tallyOf(draft), ...change });
}

/** The clock keeps fences rising when the state is lost, and the counter when the clock is set back. */
export function nextFence(draft: Draft, now: number): number {
  const fence = Math.max(tallyOf(draft).fence + 1, Math.floor(now) * 1000);
  updateTally(draft, { fence });
  return fence;
}
