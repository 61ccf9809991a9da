import type { Draft, View } from "../store/store.js";
import { type Caller, excludes } from "./actors.js";
import { addLease } from "./claim.js";
import { nextFence } from "./counters.js";
import { badInput, type KiwiError } from "./errors.js";
import { record, recordOn } from "./events.js";
import { isMoveGuard } from "./holds.js";
import { keyOf, ROOT_KEY, withoutSlash } from "./keys.js";
import { leasesAtOrUnder, removeLease } from "./leases.js";
import type { Claim, Target } from "./model.js";
import { conflictsWith } from "./queries.js";
import { refuse } from "./refusals.js";
import { scopesMeet } from "./scope.js";
import { isLive } from "./time.js";

export interface MoveCommand extends Caller {
  moves: { from: Target; to: Target }[];
}

/** Others' claims on either end of any move, in it or above it, that apply to the caller's copy. */
export function moveConflicts(
  view: View,
  caller: Partial<Caller> | undefined,
  moves: MoveCommand["moves"],
  now: number,
): Claim[] {
  return conflictsWith(view, caller, endsOf(moves), now);
}

/** Takes the mover's claims, and those that it works under, to where their files went, with their expiry and note. */
export function moved(draft: Draft, command: MoveCommand, now: number): Claim[] | KiwiError {
  const { actor, copy, moves } = command;
  if (endsOf(moves).some(({ key }) => key === ROOT_KEY)) {
    throw badInput("invalid move", "the whole workspace cannot be either end of a move");
  }
  const conflicts = moveConflicts(draft, command, moves, now);
  if (conflicts.length > 0) return refuse(draft, command, endsOf(moves), conflicts, now);

  // All are lifted before any is put down, since one move's destination may be another's source.
  const carried = moves.map(({ from }) => {
    const leases = leasesAtOrUnder(draft, from.key).filter(
      (lease) =>
        !excludes(lease.claimed_by, { actor }) &&
        scopesMeet(lease.copy, copy) &&
        isLive(lease, now) &&
        !isMoveGuard(lease.hold),
    );
    for (const lease of leases) removeLease(draft, lease);
    return leases;
  });
  // A destination may have had a later grant than the claim that arrives there, so each holder gets a new fence.
  const holders = new Set(carried.flat().map((lease) => lease.claimed_by));
  const fences = new Map([...holders].sort().map((holder) => [holder, nextFence(draft, now)]));
  return moves.flatMap(({ from, to }, position) => {
    const leases = carried[position] ?? [];
    if (!leases.some((lease) => keyOf(lease) === from.key)) {
      record(draft, now, { op: "move", path: to.path, from: from.path, actor });
    }
    return leases.map((old) => {
      const target = relocated(old, from, to);
      const lease: Claim = { ...old, fence: fences.get(old.claimed_by) as number };
      // Another copy may have a holder of the destination. A claim that spanned then goes on in this copy alone.
      const holder = { actor: old.claimed_by, asFamily: true, copy: old.copy };
      if (conflictsWith(draft, holder, [target], now).length > 0) Object.assign(lease, { copy, made_in: undefined });
      addLease(draft, lease, target, now);
      recordOn(draft, { ...old, path: lease.path }, now, { op: "move", from: old.path, actor, claim: lease });
      return lease;
    });
  });
}

function endsOf(moves: MoveCommand["moves"]): Target[] {
  return moves.flatMap(({ from, to }) => [from, to]);
}

function relocated(lease: Claim, from: Target, to: Target): Target {
  const depth = from.key.split("/").length;
  const rebased = (base: string, path: string): string =>
    [withoutSlash(base), ...path.split("/").slice(depth)].join("/");
  return { key: rebased(to.key, keyOf(lease)), path: rebased(to.path, lease.path) };
}
