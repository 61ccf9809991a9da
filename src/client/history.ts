import { badInput } from "../core/errors.js";
import { overlap, resourceKey, resourceTarget, withoutSlash } from "../core/keys.js";
import { LIMITS } from "../core/limits.js";
import type { ClaimEvent } from "../core/model.js";
import type { Entry, Store } from "../store/store.js";
import { targetAt } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import type { HistoryFilter } from "./claims.js";

export function eventsOf({ seq, events }: Entry): ClaimEvent[] {
  return events.map((event, position) => ({ id: seq + position, ...event }) as ClaimEvent);
}

/** `path` has been resolved. */
export function eventFilter(
  workspace: Workspace,
  { path, resource, actor }: HistoryFilter,
): (event: ClaimEvent) => boolean {
  const key = path ? targetAt(workspace, path).key : undefined;
  const wanted = resource ? resourceTarget(resource).key : undefined;
  const touches = (shown: string | undefined): boolean =>
    !!key && !!shown && overlap(key, workspace.fold(withoutSlash(shown)));
  const isWanted = (event: ClaimEvent): boolean =>
    event.resource
      ? event.resource === path || (!!wanted && resourceKey(event.resource) === wanted)
      : touches(event.path) || touches(event.from);
  return (event) => !event.guard && (!actor || event.actor === actor) && (!(path || resource) || isWanted(event));
}

/** The latest events that match and have an id below `before`, newest first. */
export async function readHistory(
  store: Store,
  matches: (event: ClaimEvent) => boolean,
  limit = 100,
  before = Number.POSITIVE_INFINITY,
): Promise<ClaimEvent[]> {
  if (!Number.isInteger(limit) || limit < 1 || limit > LIMITS.historyEvents) {
    throw badInput("invalid limit", `expected a whole number from 1 to ${LIMITS.historyEvents}, got ${limit}`);
  }
  const found: ClaimEvent[] = [];
  for await (const page of store.history()) {
    for (const entry of page) {
      for (const event of eventsOf(entry).reverse()) {
        if (event.id < before && matches(event) && found.push(event) === limit) return found;
      }
    }
  }
  return found;
}
