/** A hold marks the leases that it takes with its id, renews them, and releases them when it ends. */
import type { Claim } from "./model.js";

/** The id of the hold that guards both ends of a move starts with this. */
export const MOVE_GUARD = "move-";

export function isMoveGuard(hold: string | undefined): boolean {
  return hold?.startsWith(MOVE_GUARD) === true;
}

/**
 * Two holds exclude each other even under one name, or the first to end would free the paths of the other.
 * A move may be made inside a hold, though not inside another move.
 */
export function isRivalHold(lease: Claim, { actor, hold }: { actor: string; hold?: string }): boolean {
  if (!hold || !lease.hold || lease.hold === hold || lease.claimed_by !== actor) return false;
  return isMoveGuard(lease.hold) || !isMoveGuard(hold);
}
