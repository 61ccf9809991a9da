/**
 * The queue of claims that wait, and whose turn it is.
 *
 * A waiter holds nothing, so others may take a free part of what it wants. That ends when its turn comes: once every
 * explicit claim that was in its way when it arrived has gone. From then on later arrivals wait behind it, except
 * those that it is itself waiting for, who must be able to finish. So a turn never closes a cycle.
 *
 * Waiters are indexed by path and by actor, so a command costs by the waiters that it concerns.
 */

import type { Draft, View } from "../store/store.js";
import { areRelated, type Caller, withParents } from "./actors.js";
import { countersOf, updateCounters } from "./counters.js";
import { recordOn } from "./events.js";
import { foldersAbove, isAtOrUnder, isResourceKey, keyOf, ROOT_KEY } from "./keys.js";
import type { Claim, ClaimDetails, ClaimEvent, Target, Waiter } from "./model.js";
import { blockersOf, notYetHeld } from "./queries.js";
import { blockedAmong } from "./refusals.js";
import { type Claimant, scopeOf, scopesMeet } from "./scope.js";
import { stamp } from "./time.js";

export const WAITER_PREFIX = "waiter/";
/** `wanted/KEY//ID`. The empty step tells the waiters for a folder from those for what is in it. */
const WANTED_PREFIX = "wanted/";
/** `waits/ACTOR/ID` */
const WAITS_PREFIX = "waits/";
export const WAITER_PREFIXES = [WAITER_PREFIX, WANTED_PREFIX, WAITS_PREFIX];

export interface WaiterRecord extends Claimant {
  id: string;
  targets: Target[];
  details?: ClaimDetails;
  /** Its place in the queue, from the same counter as fences. */
  place: number;
  since: number;
  deadline: number;
  /** It counts as gone from then on, unless it asks again. */
  until: number;
  /** The first target that it was kept off, and by whom, for the event that ends the wait. */
  blocked: Pick<Claim, "path" | "resource" | "copy"> & { holder: string };
}

/** A claimant with a `place` is queued already, and gives way only to waiters with an earlier one. */
type Contender = Claimant & { place?: number };

export function waiterOf(view: View, id: string): WaiterRecord | undefined {
  return view.get(WAITER_PREFIX + id) as WaiterRecord | undefined;
}

export function hasWaiters(view: View): boolean {
  return countersOf(view).waiters !== undefined;
}

/** First come first, including those that have gone and are not yet removed. */
export function queueOf(view: View): WaiterRecord[] {
  return hasWaiters(view) ? inOrder(view.scan(WAITER_PREFIX).map(([, waiter]) => waiter as WaiterRecord)) : [];
}

/** Those who want something that overlaps one of these keys, in any copy. Otherwise as `queueOf`. */
export function waitersFor(view: View, keys: string[]): WaiterRecord[] {
  if (keys.includes(ROOT_KEY))
    return queueOf(view).filter(({ targets }) => targets.some(({ key }) => !isResourceKey(key)));
  const above = [...new Set(keys.flatMap(foldersAbove))].map((folder) => `${WANTED_PREFIX}${folder}//`);
  return indexed(view, above.concat(keys.map((key) => `${WANTED_PREFIX}${key}/`)));
}

/** The waits of an actor and of its sub-agents that are still going on. */
export function waitsOfFamily(view: View, actor: string, now: number): WaiterRecord[] {
  return indexed(view, [`${WAITS_PREFIX}${actor}/`]).filter((waiter) => waiter.until > now);
}

/** Puts a waiter in the queue, or notes that it is still there. */
export function enqueue(draft: Draft, waiter: WaiterRecord): void {
  if (!waiterOf(draft, waiter.id)) {
    for (const key of indexKeys(waiter)) draft.put(key, waiter.id);
    updateCounters(draft, { waiters: (countersOf(draft).waiters ?? 0) + 1 });
  }
  draft.put(WAITER_PREFIX + waiter.id, waiter);
}

export function dequeue(draft: Draft, waiter: WaiterRecord, outcome: ClaimEvent["outcome"], now: number): void {
  const { id, actor, blocked, since, until } = waiter;
  draft.put(WAITER_PREFIX + id, null);
  for (const key of indexKeys(waiter)) draft.put(key, null);
  const left = (countersOf(draft).waiters ?? 1) - 1;
  updateCounters(draft, left > 0 ? { waiters: left } : { waiters: undefined, settleAt: undefined });
  const waited = Math.max(0, Math.round(Math.min(now, until) - since));
  recordOn(draft, blocked, now, {
    op: "unwait",
    actor,
    holder: blocked.holder,
    wait_id: id,
    outcome,
    waited_ms: waited,
  });
}

export function listWaiters(view: View, now: number): Waiter[] {
  return queueOf(view)
    .filter((waiter) => waiter.until > now)
    .map((waiter) => {
      const resources = waiter.targets.filter(({ key }) => isResourceKey(key)).map(({ path }) => path);
      return {
        id: waiter.id,
        actor: waiter.actor,
        paths: waiter.targets.filter(({ key }) => !isResourceKey(key)).map(({ path }) => path),
        resources: resources.length > 0 ? resources : undefined,
        copy: scopeOf(waiter),
        since: stamp(waiter.since),
        until: stamp(waiter.deadline),
        blocked_by: blockersOrTurn(view, waiter, waiter.targets, now),
      };
    });
}

/** All that a claim must wait for: the claims in its way, or if there are none, an earlier waiter's turn. */
export function blockersOrTurn(view: View, claimant: Contender, targets: Target[], now: number): Claim[] {
  const blockers = blockersOf(view, claimant, targets, now);
  return blockers.length > 0 ? blockers : turnAhead(view, claimant, targets, now);
}

export interface AutomaticBlockers {
  /** What refuses it: explicit claims, and a waiter whose turn it is. `describeClaims` words them all. */
  refusing: Claim[];
  /** Others' automatic claims in this copy, which `handOver` can give to the caller. */
  automatic: Claim[];
}

/** Only files are shared, and one that was just handed to a waiter is kept for it. */
export function canChangeHands({ auto, path, awaited_by }: Claim): boolean {
  return auto === true && !path.endsWith("/") && awaited_by === undefined;
}

/** What stands between the caller and automatic claims on these paths in its copy. */
export function blockersOfAutomatic(view: View, caller: Caller, targets: Target[], now: number): AutomaticBlockers {
  const claimant = { actor: caller.actor, asFamily: caller.asFamily, copy: caller.copy, auto: true };
  const blockers = blockersOf(view, claimant, targets, now);
  const explicit = blockers.filter((claim) => !canChangeHands(claim));
  return {
    refusing: explicit.length > 0 ? explicit : turnAhead(view, claimant, targets, now),
    automatic: blockers.filter(canChangeHands),
  };
}

/** The first waiter that the claimant may not pass, as claims with the status `waiting` on what they both want. */
export function turnAhead(view: View, claimant: Contender, targets: Target[], now: number): Claim[] {
  if (!hasWaiters(view)) return [];
  const wanted = notYetHeld(view, claimant, targets, now);
  for (const waiter of waitersWithTurn(view, claimant, wanted, now)) {
    if (isWaitingFor(view, waiter, claimant.actor, now)) continue;
    const turn = waiter.targets.map((target) => asClaim(waiter, target));
    return [...new Set(blockedAmong(wanted, turn).map(([, claim]) => claim))];
  }
  return [];
}

/** The earlier waiters for any of these targets whose turn has come. */
function* waitersWithTurn(view: View, claimant: Contender, wanted: Target[], now: number): Generator<WaiterRecord> {
  const isSameScope = (waiter: WaiterRecord): boolean => scopesMeet(scopeOf(waiter), scopeOf(claimant));
  const keys = wanted.map(({ key }) => key);
  const resources = new Set(keys.filter(isResourceKey));
  for (const waiter of waitersFor(view, keys)) {
    if (claimant.place !== undefined && waiter.place >= claimant.place) return;
    if (Math.min(waiter.until, waiter.deadline) <= now || areRelated(waiter.actor, claimant.actor)) continue;
    if (!isSameScope(waiter) && !waiter.targets.some(({ key }) => resources.has(key))) continue;
    // An agent that waits to edit one file does not stop the others from sharing it.
    const isForOneFile = waiter.targets.length === 1 && !waiter.targets[0]?.path.endsWith("/");
    if (claimant.auto && waiter.auto && isForOneFile) continue;
    if (hasTurn(view, waiter, now)) yield waiter;
  }
}

function hasTurn(view: View, waiter: WaiterRecord, now: number): boolean {
  return blockersOf(view, waiter, waiter.targets, now).every(({ auto, fence }) => auto || fence > waiter.place);
}

/**
 * The targets that others may be denied only because it is this waiter's turn. When it leaves the queue, only those who
 * wait for these targets are looked at again, so emptying a queue takes time in step with its length.
 */
export function keptByTurn(view: View, waiter: WaiterRecord, now: number): Target[] {
  if (!hasTurn(view, waiter, now)) return [];
  const scope = scopeOf(waiter);
  const isWhollyHeld = (target: Target): boolean =>
    blockersOf(view, waiter, [target], now).some(
      (lease) => isAtOrUnder(target.key, keyOf(lease)) && (lease.copy === undefined || lease.copy === scope),
    );
  return waiter.targets.filter((target) => !isWhollyHeld(target));
}

/** Whether the waiter needs something that the actor's family holds, itself or through others that it waits for. */
function isWaitingFor(view: View, first: WaiterRecord, actor: string, now: number): boolean {
  const reached = new Map([[first.id, first]]);
  const holders = new Set<string>();
  for (const waiter of reached.values()) {
    const blockers = blockersOf(view, waiter, waiter.targets, now);
    const next =
      blockers.length > 0 ? [] : [...waitersWithTurn(view, waiter, notYetHeld(view, waiter, waiter.targets, now), now)];
    for (const { claimed_by: holder } of blockers) {
      if (areRelated(holder, actor)) return true;
      if (!holders.has(holder)) next.push(...waitsOfRelatives(view, holder, now));
      holders.add(holder);
    }
    for (const other of next) reached.set(other.id, other);
  }
  return false;
}

/** A parent cannot finish before its sub-agents, and may release for them. */
function waitsOfRelatives(view: View, actor: string, now: number): WaiterRecord[] {
  return waitsOfFamily(view, withParents(actor).at(-1) as string, now).filter((wait) => areRelated(wait.actor, actor));
}

function asClaim(waiter: WaiterRecord, { key, path }: Target): Claim {
  const { actor, since, deadline, place, details } = waiter;
  const where = isResourceKey(key) ? { resource: path } : { copy: scopeOf(waiter) };
  const times = { claimed_at: stamp(since), expires_at: stamp(deadline) };
  return { path, key, ...where, claimed_by: actor, ...times, fence: place, status: "waiting", note: details?.note };
}

function indexKeys({ id, actor, targets }: WaiterRecord): string[] {
  const name = encodeURIComponent(id);
  return [`${WAITS_PREFIX}${actor}/${name}`, ...targets.map(({ key }) => `${WANTED_PREFIX}${key}//${name}`)];
}

function indexed(view: View, prefixes: string[]): WaiterRecord[] {
  const ids = new Set(prefixes.flatMap((prefix) => view.scan(prefix).map(([, id]) => id as string)));
  return inOrder([...ids].flatMap((id) => waiterOf(view, id) ?? []));
}

function inOrder(waiters: WaiterRecord[]): WaiterRecord[] {
  return waiters.sort((a, b) => a.place - b.place);
}
