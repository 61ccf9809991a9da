import type { Draft } from "../store/store.js";
import type { ClaimEvent } from "./model.js";
import { stamp } from "./time.js";

/** Adds an event to the history. The store gives it its id. */
export function record(draft: Draft, now: number, event: Omit<ClaimEvent, "id" | "at">): void {
  draft.emit(Object.assign(event, { at: stamp(now) }));
}
