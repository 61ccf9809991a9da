/**
 * How leases are kept as records. A lease is known by its holder, its key and its scope.
 * Everything here includes leases that have expired but are not yet swept.
 */

import { type Draft, LEASE_PREFIX, type View } from "../store/store.js";
import { countersOf, updateCounters } from "./counters.js";
import { foldersAbove, isResource, keyOf, ROOT_KEY } from "./keys.js";
import type { Claim, Target } from "./model.js";
import { scopesMeet } from "./scope.js";

export const HOLDER_PREFIX = "holder/";

/** A path has one record: its first claim, with those of the holder's family and those in other copies. */
type LeaseRecord = Claim & { sub_claims?: Claim[]; other_copies?: Claim[] };

export function leasesIn(record: unknown): Claim[] {
  if (!record) return [];
  if (!(record as LeaseRecord).sub_claims && !(record as LeaseRecord).other_copies) return [record as Claim];
  const { sub_claims = [], other_copies = [], ...first } = record as LeaseRecord;
  return [first, ...sub_claims, ...other_copies];
}

export function leasesAt(view: View, key: string): Claim[] {
  return leasesIn(view.get(LEASE_PREFIX + key));
}

/** On paths and on resources. */
export function allLeases(view: View): Claim[] {
  return leasesFrom(view, LEASE_PREFIX, []);
}

export function resourceLeases(view: View): Claim[] {
  return leasesFrom(view, `${LEASE_PREFIX}/`, []);
}

export function leasesAtOrUnder(view: View, key: string): Claim[] {
  if (key === ROOT_KEY) return allLeases(view).filter((lease) => !isResource(lease));
  return leasesFrom(view, `${LEASE_PREFIX}${key}/`, leasesAt(view, key));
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

/** The leases of an actor and of its sub-agents, in every copy, on paths and on resources. */
export function leasesOfFamily(view: View, actor: string): Claim[] {
  return view.scan(`${HOLDER_PREFIX}${actor}/`).flatMap(([indexKey]) => {
    const slash = indexKey.lastIndexOf("/");
    const holder = indexKey.slice(HOLDER_PREFIX.length, slash);
    return leasesAt(view, decodeURIComponent(indexKey.slice(slash + 1))).filter((lease) => lease.claimed_by === holder);
  });
}

/** Each lease once, in the order in which they first come. */
export function distinct(leases: Claim[]): Claim[] {
  if (leases.length < 2) return leases;
  return [...new Map(leases.map((lease) => [idOf(lease), lease])).values()];
}

export function idOf(lease: Claim): string {
  return `${lease.claimed_by}\n${lease.copy ?? ""}\n${keyOf(lease)}`;
}

export function isStored(view: View, lease: Claim): boolean {
  return leasesAt(view, keyOf(lease)).some((other) => isSame(other, lease));
}

/** Adds a lease, or replaces the one that its holder has on the path in that scope. */
export function putLease(draft: Draft, lease: Claim): void {
  const key = keyOf(lease);
  const leases = leasesAt(draft, key);
  const position = leases.findIndex((other) => isSame(other, lease));
  const isNew = position === -1;
  saveLeases(draft, key, isNew ? [...leases, lease] : leases.with(position, lease));
  if (isNew) draft.put(holderKey(lease.claimed_by, key), 1);

  const { leases: count, firstExpiry } = countersOf(draft);
  updateCounters(draft, {
    leases: count + (isNew ? 1 : 0),
    firstExpiry: firstExpiry && firstExpiry < lease.expires_at ? firstExpiry : lease.expires_at,
  });
}

export function removeLease(draft: Draft, lease: Claim): void {
  const key = keyOf(lease);
  const leases = leasesAt(draft, key);
  const others = leases.filter((other) => !isSame(other, lease));
  if (others.length === leases.length) return;
  saveLeases(draft, key, others);
  if (!others.some((other) => other.claimed_by === lease.claimed_by)) draft.put(holderKey(lease.claimed_by, key), null);

  const { leases: count, firstExpiry } = countersOf(draft);
  updateCounters(draft, { leases: count - 1, firstExpiry: count > 1 ? firstExpiry : undefined });
}

/** Of two leases on one key. */
function isSame(a: Claim, b: Claim): boolean {
  return a.claimed_by === b.claimed_by && a.copy === b.copy;
}

function leasesFrom(view: View, prefix: string, found: Claim[]): Claim[] {
  for (const [, record] of view.scan(prefix)) found.push(...leasesIn(record));
  return found;
}

function saveLeases(draft: Draft, key: string, [first, ...rest]: Claim[]): void {
  let record: LeaseRecord | null = first ?? null;
  if (first && rest.length > 0) {
    const beside = rest.filter((lease) => scopesMeet(lease.copy, first.copy));
    const apart = rest.filter((lease) => !beside.includes(lease));
    record = { ...first };
    if (beside.length > 0) record.sub_claims = beside;
    if (apart.length > 0) record.other_copies = apart;
  }
  draft.put(LEASE_PREFIX + key, record);
}

function holderKey(actor: string, key: string): string {
  return `${HOLDER_PREFIX}${actor}/${encodeURIComponent(key)}`;
}
