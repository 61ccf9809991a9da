/** The wording of refusals. Each names the holder, the expiry, the note and one thing to do next. */

import type { Draft, View } from "../store/store.js";
import type { Caller } from "./actors.js";
import { KiwiError } from "./errors.js";
import { recordOn } from "./events.js";
import { foldersAbove, keyOf } from "./keys.js";
import { LIMITS } from "./limits.js";
import { lossBy } from "./losses.js";
import type { Claim, LostLease, Target } from "./model.js";
import { MOST_NAMED, sanitizeLoss, sentences } from "./quoting.js";
import { timeLeft } from "./time.js";

export const WILDCARD = /[*?]/;

const WAIT_ADVICE = "Work on something else, or claim again with a wait to join the queue";
const TIMEOUT_ADVICE = "The wait ran out. Work on something else, ask the holder to release it, or wait for longer";

export function describeClaim(claim: Claim, now: number): string {
  const { path, claimed_by: holder, expires_at: until } = claim;
  const terms = `(${timeLeft(claim, now)} left${claim.note ? `, note: ${JSON.stringify(claim.note)}` : ""})`;
  if (claim.status === "waiting") return `${path} goes next to ${holder}, who waits for it until ${until} ${terms}`;
  const where = claim.copy !== undefined && claim.worktree ? ` in worktree ${claim.worktree}` : "";
  return `${path} is held by ${holder}${where} until ${until} ${terms}`;
}

export function describeClaims(claims: Claim[], now: number): string {
  const more = claims.length > MOST_NAMED ? [`and ${claims.length - MOST_NAMED} more claims are in the way`] : [];
  return [...claims.slice(0, MOST_NAMED).map((claim) => describeClaim(claim, now)), ...more].join("; ");
}

export function describeLoss(loss: LostLease): string {
  const how = {
    expired: "it expired",
    forced: `${loss.by} forced its release`,
    superseded: "a newer claim was granted while the state was being restored",
    transferred: "you transferred it",
  }[loss.how];
  return `You lost your lease on ${loss.path}${loss.to ? ` to ${loss.to}` : ""}: ${how} at ${loss.at}`;
}

/** The first few, for a model. */
export function lostLeases(lost: LostLease[]): string[] {
  return lost.slice(0, MOST_NAMED).map((loss) => describeLoss(sanitizeLoss(loss)));
}

/** Records, once for each path that the actor was kept off, who was in the way. With `waitId` it joined the queue. */
export function recordRefusal(
  draft: Draft,
  refusal: { actor: string; targets: Target[]; conflicts: Claim[]; waitId?: string },
  now: number,
): void {
  const { actor, targets, conflicts, waitId } = refusal;
  const op = waitId === undefined ? "refuse" : "wait";
  for (const [{ path }, conflict] of blockedAmong(targets, conflicts).slice(0, LIMITS.pathsPerRequest)) {
    recordOn(draft, { ...conflict, path }, now, { op, actor, holder: conflict.claimed_by, wait_id: waitId });
  }
}

/** Each target that one of the conflicts overlaps, with that conflict. */
export function blockedAmong(targets: Target[], conflicts: Claim[]): [Target, Claim][] {
  const at = new Map<string, Claim>();
  const under = new Map<string, Claim>();
  for (const conflict of conflicts.toReversed()) {
    at.set(keyOf(conflict), conflict);
    for (const folder of foldersAbove(keyOf(conflict))) under.set(folder, conflict);
  }
  return targets.flatMap((target): [Target, Claim][] => {
    const covering = [...foldersAbove(target.key), target.key].findLast((key) => at.has(key));
    const conflict = covering === undefined ? under.get(target.key) : at.get(covering);
    return conflict ? [[target, conflict]] : [];
  });
}

/** Records the refusal, and returns the error that tells the caller of it. */
export function refuse(draft: Draft, caller: Caller, targets: Target[], conflicts: Claim[], now: number): KiwiError {
  recordRefusal(draft, { actor: caller.actor, targets, conflicts }, now);
  return alreadyClaimed(draft, caller, { targets, conflicts }, now);
}

export function alreadyClaimed(
  view: View,
  { actor, copy }: Caller,
  { targets, conflicts, timedOut }: { targets: Target[]; conflicts: Claim[]; timedOut?: true },
  now: number,
): KiwiError {
  const advice = timedOut ? TIMEOUT_ADVICE : WAIT_ADVICE;
  const lost = targets.map(({ key }) => lossBy(view, actor, key, now, copy)).find(Boolean);
  const detail = sentences(lost && describeLoss(lost), describeClaims(conflicts, now), advice);
  return new KiwiError("conflict", "already claimed", { detail, conflicts, lost, timed_out: timedOut });
}

export function notFound({ path }: Target): KiwiError {
  const advice = 'To claim a path that you are about to create, use --new (or "create": true)';
  return new KiwiError("not_found", "file not found", {
    detail: `${path} does not exist. ${WILDCARD.test(path) ? folderAdvice(path) : advice}`,
  });
}

export function folderAdvice(glob: string): string {
  const folder = glob.slice(0, glob.lastIndexOf("/", glob.search(WILDCARD)) + 1) || "./";
  return `Paths are literal: name the folder ${folder} for everything under it, or each file`;
}

/** For an actor that took itself for the holder of a path. */
export function notHeld(
  code: "not_holder" | "lease_lost",
  facts: { path: string; lost: LostLease | undefined; conflicts: Claim[]; advice?: string },
  now: number,
): KiwiError {
  const { path, lost, conflicts, advice = "Claim it and read it again before you change it" } = facts;
  const detail = sentences(
    lost ? describeLoss(lost) : `You do not hold ${code === "lease_lost" ? "that grant of " : ""}${path}`,
    describeClaims(conflicts, now),
    advice,
  );
  const summary = code === "lease_lost" ? "lease lost" : "not the current claim holder";
  return new KiwiError(code, summary, { detail, conflicts, lost });
}
