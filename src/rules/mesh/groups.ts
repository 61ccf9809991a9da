/** What Mesh calls a claim is a group: the leases that one call took. */
import type { Claim } from "../../model.js";
import type { Draft, View } from "../../store/store.js";
import { keyOf } from "../keys.js";
import { leasesOfFamily } from "../leases.js";
import { nextFence } from "../tally.js";
import { isLive } from "../time.js";

/** The id ends in the group's size. Leases only ever leave a group, so whoever has found that many can stop looking. */
export function newGroup(draft: Draft, size: number, now: number): string {
  return `${nextFence(draft, now)}x${size}`;
}

/** The other live leases in the groups of these, which are all different. */
export function companionsOf(view: View, leases: Claim[], now: number): Claim[] {
  const groups = new Map<string, Claim[]>();
  for (const lease of leases) {
    if (lease.group && !groups.get(lease.group)?.push(lease)) groups.set(lease.group, [lease]);
  }
  const partial = [...groups].filter(([group, found]) => !group.endsWith(`x${found.length}`));
  const holders = new Set(partial.flatMap(([, found]) => found.map((lease) => lease.claimed_by)));
  const isCompanion = (lease: Claim): boolean =>
    groups.get(lease.group ?? "")?.every((found) => keyOf(found) !== keyOf(lease)) === true;
  return [...holders].flatMap((holder) =>
    leasesOfFamily(view, holder).filter(
      (lease) => lease.claimed_by === holder && isLive(lease, now) && isCompanion(lease),
    ),
  );
}
