/** The wording of refusals. Each names the holder, the expiry, the note and one thing to do next. */

import { noteRefusal } from "../edits/gate/sightings.js";
import type { Draft } from "../store/store.js";
import { KiwiError } from "./errors.js";
import { record } from "./events.js";
import { keyOf, overlap } from "./keys.js";
import { lossBy } from "./losses.js";
import type { Claim, LostLease, Target } from "./model.js";
import { timeLeft } from "./time.js";

const MOST_NAMED = 5;
const MOST_RECORDED = 20;

export function describeClaim(claim: Claim, now: number): string {
  const note = claim.note ? `, note: ${JSON.stringify(claim.note)}` : "";
  return `${claim.path} is held by ${claim.claimed_by} until ${claim.expires_at} (${timeLeft(claim, now)} left${note})`;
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

/** Records that the actor was kept off these paths (or, with `wait`, is queueing for them), and by whom. */
export function recordRefusal(
  draft: Draft,
  refusal: { actor: string; targets: Target[]; conflicts: Claim[]; op?: "refuse" | "wait" },
  now: number,
): void {
  const { actor, targets, conflicts, op = "refuse" } = refusal;
  noteRefusal(draft, actor, targets, now);
  const recorded = new Set<Target>();
  for (const conflict of conflicts.slice(0, MOST_RECORDED)) {
    const target = targets.find(({ key }) => overlap(key, keyOf(conflict)));
    if (!target || recorded.has(target)) continue;
    recorded.add(target);
    record(draft, now, { op, path: target.path, actor, holder: conflict.claimed_by });
  }
}

/** Records the refusal, and returns the error that tells the actor of it. */
export function refuse(draft: Draft, actor: string, targets: Target[], conflicts: Claim[], now: number): KiwiError {
  recordRefusal(draft, { actor, targets, conflicts }, now);
  const lost = targets.map(({ key }) => lossBy(draft, actor, key, now)).find(Boolean);
  const detail = sentences(
    lost && describeLoss(lost),
    describeClaims(conflicts, now),
    "Work on something else, or claim again with a wait to be next in line",
  );
  return new KiwiError("conflict", "already claimed", { detail, conflicts, lost });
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

function sentences(...parts: (string | undefined)[]): string {
  return `${parts.filter(Boolean).join(". ")}.`;
}
