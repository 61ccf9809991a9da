import type { Claim } from "../../core/model.js";

const STALE_MS = 10 * 60_000;

/** Old enough that its holder may have forgotten it. It protects its files all the same. */
export function isStale(claim: Claim, now: number): boolean {
  return now - Date.parse(claim.claimed_at) > STALE_MS;
}
