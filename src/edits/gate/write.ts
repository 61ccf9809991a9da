import { type ClaimCommand, grant, lackOfRoom } from "../../core/claim.js";
import type { KiwiError } from "../../core/errors.js";
import { foldersAbove, keyOf, overlap } from "../../core/keys.js";
import { lossBy } from "../../core/losses.js";
import type { LostLease } from "../../core/model.js";
import { recordRefusal } from "../../core/refusals.js";
import type { Draft, View } from "../../store/store.js";
import { noteAuthor, takeLeftovers } from "./authors.js";
import { type Command, copyOf, type TouchRequest, type Verdict } from "./commands.js";
import { findBlockers } from "./obstacles.js";
import { forgetSighting, isUnseen } from "./sightings.js";

export const AUTO_LEASE_MS = 10 * 60_000;

/** Decides on a tool call that is about to change files, and claims all of them for the agent, or none. */
export function write(draft: Draft, command: Command<TouchRequest>, now: number): Verdict | KiwiError {
  const { actor, touches } = command;
  const verdict = findBlockers(draft, command, now);
  if (verdict.held.length > 0) {
    const targets = touches.filter(({ key }) => verdict.held.some((claim) => overlap(key, keyOf(claim))));
    recordRefusal(draft, { actor, targets, conflicts: verdict.held }, now);
    const keys = new Set(targets.flatMap(({ key }) => [key, ...foldersAbove(key)]));
    return { ...verdict, lost: lossesOn(draft, actor, [...keys], now, copyOf(command)) };
  }

  const leftovers = takeLeftovers(draft, command, now);
  if (leftovers.length > 0) return { ...verdict, leftovers };

  const files = touches.filter(({ kind }) => kind === "claim");
  const changed = files
    .filter(({ key, replaces }) => replaces !== undefined && isUnseen(draft, actor, key, replaces, now))
    .map(({ path }) => path);
  const copy = copyOf(command);
  const lost = lossesOn(
    draft,
    actor,
    files.map(({ key }) => key),
    now,
    copy,
  );

  const details = { worktree: command.worktree };
  const claim: ClaimCommand = { actor, copy, targets: files, durationMs: AUTO_LEASE_MS, auto: true, details };
  const noRoom = lackOfRoom(draft, claim, now);
  if (noRoom) return noRoom;
  grant(draft, claim, now);
  for (const file of files) {
    forgetSighting(draft, actor, file.key, now);
    if (changed.length === 0) noteAuthor(draft, command, file, now);
  }
  return { ...verdict, lost, changed };
}

function lossesOn(view: View, actor: string, keys: string[], now: number, copy: string): LostLease[] {
  return keys.flatMap((key) => lossBy(view, actor, key, now, copy) ?? []);
}
