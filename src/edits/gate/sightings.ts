/** Remembers when an agent last knew a file that it does not hold: when it let the file go, or was refused it. */

import { ExpiringTable } from "../../core/expiring.js";
import { keyOf } from "../../core/keys.js";
import { lossBy } from "../../core/losses.js";
import type { Claim, Target } from "../../core/model.js";
import { ownClaims } from "../../core/queries.js";
import { endOf } from "../../core/time.js";
import type { Draft, View } from "../../store/store.js";

const REMEMBERED_MS = 24 * 3_600_000;
/** Linux dates files by a clock that moves once a tick, so a write can seem this much earlier than it was. */
const FILE_CLOCK_LAG_MS = 10;
/** Only a coding agent has a hook to be told by, so nobody else's releases and refusals cost a record. */
const CODING_AGENT = /(?:^|\/)(?:claude|codex|gemini|opencode|cursor):/;

const sightings = new ExpiringTable<{ until: number; at: number }>("seen");

export function noteRelease(draft: Draft, lease: Claim, now: number): void {
  if (CODING_AGENT.test(lease.claimed_by)) remember(draft, lease.claimed_by, keyOf(lease), now, now);
}

/** An earlier sighting stands, since an agent that is refused again has not necessarily read the file again. */
export function noteRefusal(draft: Draft, actor: string, targets: Target[], now: number): void {
  if (!CODING_AGENT.test(actor)) return;
  for (const { key } of targets) remember(draft, actor, key, lastSighting(draft, actor, key, now) ?? now, now);
}

export function forgetSighting(draft: Draft, actor: string, key: string, now: number): void {
  if (sightings.get(draft, memoKey(actor, key), now)) sightings.put(draft, memoKey(actor, key), null);
}

/** Whether content written at `writtenAt` came after the actor last knew the file, and before it held it again. */
export function isUnseen(view: View, actor: string, key: string, writtenAt: number, now: number): boolean {
  const seenAt = lastSighting(view, actor, key, now);
  if (seenAt === undefined || writtenAt + FILE_CLOCK_LAG_MS <= seenAt) return false;
  const [held] = ownClaims(view, { actor }, key, now);
  return !held || writtenAt < Date.parse(held.claimed_at) + 1000;
}

function lastSighting(view: View, actor: string, key: string, now: number): number | undefined {
  const seenAt = sightings.get(view, memoKey(actor, key), now)?.at;
  const loss = lossBy(view, actor, key, now);
  if (!loss) return seenAt;
  const lostAt = loss.how === "expired" ? endOf({ expires_at: loss.at }) : Date.parse(loss.at);
  return Math.max(seenAt ?? 0, lostAt);
}

function remember(draft: Draft, actor: string, key: string, at: number, now: number): void {
  sightings.put(draft, memoKey(actor, key), { at, until: now + REMEMBERED_MS });
}

function memoKey(actor: string, key: string): string {
  return `${encodeURIComponent(actor)}/${key}`;
}
