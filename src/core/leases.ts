/** How leases are kept as records. Everything here includes leases that have expired but are not yet swept. */

import { type Draft, LEASE_PREFIX, type View } from "../store/store.js";
import { countersOf, updateCounters } from "./counters.js";
import { foldersAbove, keyOf, ROOT_KEY } from "./keys.js";
import type { Claim, Target } from "./model.js";

export const HOLDER_PREFIX = "holder/";

/** A path's record is its first claim, with those of the holder's sub-agents on the same path. */
type LeaseRecord = Claim & { sub_claims?: Claim[] };

export function leasesIn(record: unknown): Claim[] {
  if (!record) return [];
  if (!(record as LeaseRecord).sub_claims) return [record as Claim];
  const { sub_claims = [], ...first } = record as LeaseRecord;
  return [first, ...sub_claims];
}

export function leasesAt(view: View, key: string): Claim[] {
  return leasesIn(view.get(LEASE_PREFIX + key));
}

export function leaseOf(view: View, actor: string, key: string): Claim | undefined {
  return leasesAt(view, key).find((lease) => lease.claimed_by === actor);
}

export function leasesAtOrUnder(view: View, key: string): Claim[] {
  const leases = key === ROOT_KEY ? [] : leasesAt(view, key);
  for (const [, record] of view.scan(key === ROOT_KEY ? LEASE_PREFIX : `${LEASE_PREFIX}${key}/`)) {
    leases.push(...leasesIn(record));
  }
  return leases;
}

/** Every lease covers what is under its path, so a file that becomes a folder stays safe. */
export function leasesOverlapping(view: View, key: string): Claim[] {
  const leases = leasesAtOrUnder(view, key);
  for (const folder of foldersAbove(key)) leases.push(...leasesAt(view, folder));
  return leases;
}

/** A lease may come more than once. Each folder above is looked up once, however many of the paths share it. */
export function leasesOverlappingAny(view: View, targets: Target[]): Claim[] {
  if (targets.length === 1) return leasesOverlapping(view, (targets[0] as Target).key);
  const folders = new Set(targets.flatMap(({ key }) => foldersAbove(key)));
  return [...folders]
    .flatMap((key) => leasesAt(view, key))
    .concat(targets.flatMap(({ key }) => leasesAtOrUnder(view, key)));
}

/** The leases of an actor and of its sub-agents. */
export function leasesOfFamily(view: View, actor: string): Claim[] {
  return view.scan(`${HOLDER_PREFIX}${actor}/`).flatMap(([indexKey]) => {
    const slash = indexKey.lastIndexOf("/");
    const holder = indexKey.slice(HOLDER_PREFIX.length, slash);
    return leaseOf(view, holder, decodeURIComponent(indexKey.slice(slash + 1))) ?? [];
  });
}

/** Adds a lease, or replaces the one that its holder has on the path. */
export function putLease(draft: Draft, lease: Claim): void {
  const key = keyOf(lease);
  const leases = leasesAt(draft, key);
  const position = leases.findIndex((other) => other.claimed_by === lease.claimed_by);
  const before = leases[position];
  saveLeases(draft, key, before ? leases.with(position, lease) : [...leases, lease]);
  if (!before) draft.put(holderKey(lease.claimed_by, key), 1);

  const tally = countersOf(draft);
  const isShortened = before !== undefined && lease.expires_at < before.expires_at;
  updateCounters(draft, {
    leases: tally.leases + (before ? 0 : 1),
    firstExpiry: tally.firstExpiry && tally.firstExpiry < lease.expires_at ? tally.firstExpiry : lease.expires_at,
    settleAt: isShortened ? dueNow(tally.settleAt) : tally.settleAt,
  });
}

export function removeLease(draft: Draft, lease: Claim): void {
  const key = keyOf(lease);
  const leases = leasesAt(draft, key);
  const others = leases.filter((other) => other.claimed_by !== lease.claimed_by);
  if (others.length === leases.length) return;
  saveLeases(draft, key, others);
  draft.put(holderKey(lease.claimed_by, key), null);

  const tally = countersOf(draft);
  updateCounters(draft, {
    leases: tally.leases - 1,
    firstExpiry: tally.leases > 1 ? tally.firstExpiry : undefined,
    settleAt: dueNow(tally.settleAt),
  });
}

function saveLeases(draft: Draft, key: string, [first, ...rest]: Claim[]): void {
  draft.put(LEASE_PREFIX + key, rest.length > 0 ? { ...first, sub_claims: rest } : (first ?? null));
}

function holderKey(actor: string, key: string): string {
  return `${HOLDER_PREFIX}${actor}/${encodeURIComponent(key)}`;
}

/** If anyone is waiting, they must be looked at before this commit ends. */
function dueNow(settleAt: number | undefined): number | undefined {
  return settleAt === undefined ? undefined : 0;
}
