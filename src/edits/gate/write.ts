import { type ClaimCommand, grant, lackOfRoom } from "../../core/claim.js";
import type { KiwiError } from "../../core/errors.js";
import { foldersAbove, keyOf, overlap } from "../../core/keys.js";
import { lossBy } from "../../core/losses.js";
import type { LostLease, Target } from "../../core/model.js";
import { blockersOf, liveClaimOf } from "../../core/queries.js";
import { recordRefusal } from "../../core/refusals.js";
import { expiryAfter, stamp } from "../../core/time.js";
import type { Draft, View } from "../../store/store.js";
import { noteAuthor, takeLeftovers } from "./authors.js";
import type { Command, TouchRequest, Verdict } from "./commands.js";
import { findBlockers } from "./obstacles.js";
import { forgetSighting, isUnseen } from "./sightings.js";
import { putStandIn } from "./stand-ins.js";

export const AUTO_LEASE_MS = 10 * 60_000;

/** Decides on a tool call that is about to change files, and claims all of them for the agent, or none. */
export function write(draft: Draft, command: Command<TouchRequest>, now: number): Verdict | KiwiError {
  const { actor, touches } = command;
  const verdict = findBlockers(draft, command, now);
  if (verdict.held.length > 0) {
    const targets = touches.filter(({ key }) => verdict.held.some((claim) => overlap(key, keyOf(claim))));
    recordRefusal(draft, { actor, targets, conflicts: verdict.held }, now);
    const keys = new Set(targets.flatMap(({ key }) => [key, ...foldersAbove(key)]));
    return { ...verdict, lost: lossesOn(draft, actor, [...keys], now) };
  }

  const leftovers = takeLeftovers(draft, command, now);
  if (leftovers.length > 0) return { ...verdict, leftovers };

  const files = touches.filter(({ kind }) => kind === "claim");
  const changed = files
    .filter(({ key, replaces }) => replaces !== undefined && isUnseen(draft, actor, key, replaces, now))
    .map(({ path }) => path);
  const { leased, shared } = sortByHolder(draft, command, files, now);
  const leasedKeys = leased.map(({ key }) => key);
  const lost = lossesOn(draft, actor, leasedKeys, now);

  const claim: ClaimCommand = { actor, targets: leased, durationMs: AUTO_LEASE_MS, auto: true };
  const noRoom = lackOfRoom(draft, claim, now);
  if (noRoom) return noRoom;
  for (const target of leased) {
    // A claim that is only being extended stays in the worktree where it was made.
    const worktree = liveClaimOf(draft, actor, target.key, now) ? undefined : command.worktree;
    grant(draft, { ...claim, targets: [target], details: { worktree } }, now);
  }
  for (const { key, path } of shared) {
    const times = { claimed_at: stamp(now), expires_at: expiryAfter(now, AUTO_LEASE_MS) };
    const standIn = { path, key, claimed_by: actor, ...times, fence: 0, worktree: command.worktree };
    putStandIn(draft, key, { ...standIn, auto: true }, now);
  }
  for (const file of files) {
    forgetSighting(draft, actor, file.key, now);
    if (changed.length === 0) noteAuthor(draft, command, file, now);
  }
  return { ...verdict, lost, changed };
}

/** `shared` are the files whose lease belongs to another worktree. */
function sortByHolder(
  view: View,
  command: Command<TouchRequest>,
  files: Target[],
  now: number,
): { leased: Target[]; shared: Target[] } {
  const sorted = { leased: [] as Target[], shared: [] as Target[] };
  for (const file of files) {
    const own = liveClaimOf(view, command.actor, file.key, now);
    const isShared = own
      ? own.auto && own.worktree !== command.worktree
      : blockersOf(view, command, [file], now).length > 0;
    sorted[isShared ? "shared" : "leased"].push(file);
  }
  return sorted;
}

function lossesOn(view: View, actor: string, keys: string[], now: number): LostLease[] {
  return keys.flatMap((key) => lossBy(view, actor, key, now) ?? []);
}
