/** How Mesh tells of a claim that someone else holds. */
import type * as v from "valibot";
import { areRelated, excludes } from "../core/actors.js";
import { KiwiError } from "../core/errors.js";
import { keyOf, overlap } from "../core/keys.js";
import type { Claim, Target } from "../core/model.js";
import { describeClaim, describeClaims } from "../core/refusals.js";
import { endOf } from "../core/time.js";
import { isStale } from "./rules/stale.js";
import type * as schemas from "./schemas.js";

type Conflict = v.InferOutput<typeof schemas.conflict>;

/** A refusal, retold file by file. */
export class FilesHeld extends KiwiError {
  readonly conflicts: Conflict[];

  constructor(actor: string, targets: Target[], claims: Claim[], now: number) {
    super("conflict", "already claimed", {
      detail: `${describeClaims(claims, now)}. Nothing was claimed: follow the recovery of each conflict`,
    });
    this.conflicts = targets.flatMap(({ key, path }) => {
      const claim = claims.find((each) => overlap(key, keyOf(each)));
      return claim ? conflictOver(path, claim, actor, now) : [];
    });
  }
}

/** Mesh writes its times with milliseconds. */
export function meshTime(stamp: string): string {
  return `${stamp.slice(0, -1)}.000Z`;
}

/** Where several claims touch the file, one that keeps the caller out comes first, and then the latest. */
export function availability(
  { path: file }: Target,
  claims: Claim[],
  actor: string,
  now: number,
): v.InferOutput<typeof schemas.availability> {
  const claim = claims.findLast((each) => excludes(each.claimed_by, { actor })) ?? claims.at(-1);
  if (!claim) return { file, available: true };
  return {
    file,
    available: false,
    claimant: claim.claimed_by,
    isSelf: claim.claimed_by === actor,
    isStale: isStale(claim, now),
    claimedAt: meshTime(claim.claimed_at),
    expiresAt: meshTime(claim.expires_at),
    status: statusOf(claim),
  };
}

/** Mesh has no word for a waiter whose turn comes next. */
function statusOf({ status }: Claim): Conflict["status"] {
  return status === "grace_period" ? status : "active";
}

function conflictOver(file: string, claim: Claim, actor: string, now: number): Conflict {
  const remark =
    claim.status === "grace_period"
      ? " Its holder has disconnected, and may still come back."
      : isStale(claim, now)
        ? " The claim is over 10 minutes old, and may have been abandoned."
        : "";
  return {
    file,
    claimantName: claim.claimed_by,
    claimedAt: meshTime(claim.claimed_at),
    expiresAt: meshTime(claim.expires_at),
    claimAgeMinutes: Math.max(0, Math.floor((now - Date.parse(claim.claimed_at)) / 60_000)),
    isStale: isStale(claim, now),
    status: statusOf(claim),
    ticketId: claim.ticket,
    note: claim.note,
    warning: `${describeClaim(claim, now)}.${remark}`,
    recovery: { ...adviceOn(claim, actor, now), retryAfterSeconds: Math.ceil((endOf(claim) - now) / 1000) },
  };
}

function adviceOn(claim: Claim, actor: string, now: number): Omit<Conflict["recovery"], "retryAfterSeconds"> {
  const holder = claim.claimed_by;
  if (areRelated(holder, actor)) {
    return {
      action: "release",
      message: `Have ${holder} release it. A parent can also share its files by claiming with allowSubAgents.`,
    };
  }
  return isStale(claim, now)
    ? { action: "wait_or_contact", message: `Ask ${holder} to release it, or wait for the claim to expire.` }
    : { action: "wait", message: "Work on something else, and claim again later." };
}
