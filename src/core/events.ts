/** Adds events to the history. The store gives each its id. */

import type { Draft } from "../store/store.js";
import { isMoveGuard } from "./holds.js";
import type { Claim, ClaimEvent } from "./model.js";
import { stamp } from "./time.js";

type NewEvent = Omit<ClaimEvent, "id" | "at">;

const PROBE = /^doctor-probe-[0-9a-f]{8}$/;

/** `kiwi doctor` tests the hooks with a real claim on a path of this form. Lists and the history leave it out. */
export function isProbe(path: string): boolean {
  return PROBE.test(path);
}

export function record(draft: Draft, now: number, event: NewEvent): void {
  if (!isProbe(event.path)) draft.emit(Object.assign(event, { at: stamp(now) }));
}

/** Records an event that says which path or resource, and which copy, it is about. */
export function recordOn(
  draft: Draft,
  { path, resource, copy, worktree, hold }: Pick<Claim, "path" | "resource" | "copy" | "worktree" | "hold">,
  now: number,
  facts: Omit<NewEvent, "path">,
): void {
  const event = facts as NewEvent;
  event.path = path;
  if (resource !== undefined) event.resource = resource;
  if (copy !== undefined) event.copy = copy;
  if (worktree !== undefined) event.worktree = worktree;
  if (isMoveGuard(hold) && !event.holder) event.guard = true;
  record(draft, now, event);
}
