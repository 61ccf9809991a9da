import { overlap } from "../../../core/keys.js";
import type { Claim, Waiter } from "../../../core/model.js";
import { idOf } from "./mirror.js";
import { keyFor } from "./paths.js";

export interface Wanted {
  path: string;
  resource?: string;
  /** Absent if it is free. */
  blocker?: Claim;
}

/** The paths and resources that a waiter wants, with those that it is kept off first. */
export function wantedBy({ paths, resources = [], blocked_by }: Waiter): Wanted[] {
  const keys = blocked_by.map(({ path, resource }) => (resource ? undefined : keyFor(path)));
  const blockerOf = (key: string): Claim | undefined =>
    blocked_by[keys.findIndex((held) => held && overlap(held, key))];
  return [
    ...paths.map((path) => ({ path, blocker: blockerOf(keyFor(path)) })),
    ...resources.map((resource) => ({
      path: resource,
      resource,
      blocker: blocked_by.find((claim) => claim.resource?.toLowerCase() === resource.toLowerCase()),
    })),
  ].sort((a, b) => Number(!a.blocker) - Number(!b.blocker));
}

/** By a claim's id, the claim once for each waiter that is behind it. */
export function blockingOf(waiters: Waiter[]): Map<string, Claim[]> {
  return Map.groupBy(
    waiters.flatMap((waiter) => waiter.blocked_by),
    idOf,
  );
}
