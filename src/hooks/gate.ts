/**
 * The store's side of a hook: which claims are in a tool's way, and the automatic claims that it takes. These are pure
 * rules, and their requests and verdicts cross HTTP as they are. Whose lines a tool would harm is for `policy.ts`.
 */

import { type Caller, excludes, isSubAgentOf, OUTSIDE, withParents } from "../core/actors.js";
import { type ClaimCommand, extend, grant, lackOfRoom } from "../core/claim.js";
import { countersOf } from "../core/counters.js";
import { AUTO_LEASE_MS } from "../core/duration.js";
import type { KiwiError } from "../core/errors.js";
import { recordOn } from "../core/events.js";
import { foldersAbove, isResource, keyOf } from "../core/keys.js";
import { distinct, leasesOfFamily } from "../core/leases.js";
import { lossBy } from "../core/losses.js";
import type { Claim, LostLease, Target } from "../core/model.js";
import { conflictsWith, heldBy, listClaims, renewedBy } from "../core/queries.js";
import { blockedAmong, recordRefusal } from "../core/refusals.js";
import { free } from "../core/release.js";
import { inAnyClone, madeIn, scopesMeet } from "../core/scope.js";
import { endOf, expiryAfter, isLive } from "../core/time.js";
import { handOver } from "../core/transfer.js";
import { blockersOfAutomatic, canChangeHands, hasWaiters, waitersFor } from "../core/waiters.js";
import type { Draft, View } from "../store/store.js";
import type { Ending } from "./events.js";

/** A lease that is younger than this is not renewed, since each renewal is an event in the history. */
const RENEWED_AFTER_MS = 30_000;
export const MOST_MENTIONED = 20;
const MOST_BRIEFED = 5;
/** Finding the oldest claims means reading them all, which past this would hold up the start of every agent. */
const MOST_READ = 1000;

export const TOUCH_KINDS = [
  /** A file is written or removed, and is to be claimed. */
  "claim",
  /** The same for a path that is never claimed automatically: a folder, or what git ignores. */
  "check",
  /** Its uncommitted changes are thrown away, which harms only those who work in this copy. */
  "discard",
  "commit",
  /** The store itself is deleted, with the claims of every copy. */
  "wipe",
] as const;

export interface Touch {
  path: string;
  kind: (typeof TOUCH_KINDS)[number];
}

/** Another's work in a file, for the history. */
export interface Mention {
  path: string;
  holder: string;
  detail?: string;
  /** No hook saw it happen, and the caller only found it. */
  by_outside?: boolean;
}

export interface Touches<T = Touch> {
  touches: T[];
  /** The agents whose automatic claims are not in the way, since the record of changes guards their lines. */
  yielding?: string[];
}

export interface WriteRequest<T = Touch> extends Touches<T> {
  /** The hook refuses the tool on account of these, so nothing is claimed. */
  refusals?: Mention[];
  /** The hook lets the tool at these because the call was repeated. */
  overrides?: Mention[];
  /** As in a claim. */
  first_commits?: string[];
}

export type GateRequest =
  | ({ op: "write" } & WriteRequest)
  | ({ op: "look" } & Touches)
  /** A command has harmed the `overwrites`, and has changed the `touches` without being foreseen to. */
  | ({ op: "report"; overwrites: Mention[] } & Touches)
  /** Ends the automatic claims of `yielding` on the `touches`. With no touches, ends all of theirs in this clone. */
  | ({ op: "yield" } & Touches)
  | { op: "renew" }
  /** `keep`: the files that commands in the background are still writing. */
  | { op: "end"; of: Ending; keep?: string[] }
  | { op: "brief" };

export interface Verdict {
  /** The caller's name, which a server's token may have changed. */
  actor: string;
  now: number;
  /** Claims that keep the caller out. For a briefing, the oldest of those that others hold. */
  held: Claim[];
  /** For a briefing: how many claims `held` leaves out. If `held` is empty, this is an upper bound. */
  more?: number;
  /** Automatic claims on the same files in other clones, whose content kiwi cannot see. */
  elsewhere: Claim[];
  lost: LostLease[];
  /** Those who wait for a claim of the caller. */
  waiters: { actor: string; path: string; isExplicit?: boolean }[];
  /** Why the store could not be written. The verdict then comes from what could be read. */
  problem?: string;
}

export type Command<Request> = Request & Caller & { worktree?: string };
type Resolved = Touch & Target;

export function verdictFor({ actor }: Caller, now: number, findings: Partial<Verdict> = {}): Verdict {
  return { actor, now, held: [], elsewhere: [], lost: [], waiters: [], ...findings };
}

/** Says what is in the way, and changes nothing. */
export function look(view: View, command: Command<Touches<Resolved>>, now: number): Verdict {
  return verdictFor(command, now, { held: blockersOf(view, command, now).held });
}

/** Decides on a tool call that is about to change files, and claims all of them for the agent, or none. */
export function write(draft: Draft, command: Command<WriteRequest<Resolved>>, now: number): Verdict | KiwiError {
  const { actor, copy, worktree, touches, refusals = [], overrides = [], first_commits } = command;
  const { held, yielded } = blockersOf(draft, command, now);
  if (held.length > 0) {
    const targets = blockedAmong(touches, held).map(([target]) => target);
    recordRefusal(draft, { actor, targets, conflicts: held }, now);
    const keys = new Set(targets.flatMap(({ key }) => [key, ...foldersAbove(key)]));
    return verdictFor(command, now, { held, lost: lostClaimsOn(draft, command, [...keys], now) });
  }
  if (refusals.length > 0) {
    recordMentions(draft, command, "refuse", refusals, now);
    return verdictFor(command, now);
  }

  const files = touches.filter(({ kind }) => kind === "claim");
  const keys = files.map(({ key }) => key);
  const lost = lostClaimsOn(draft, command, keys, now);
  const handed = new Set(yielded.map(keyOf));
  const isFresh = (key: string): boolean => {
    const own = renewedBy(draft, { actor, copy, auto: true }, key, now);
    return own?.auto === true && !own.awaited_by && !own.status && !isDueForRenewal(own, now);
  };
  const targets = files.filter(({ key }) => !handed.has(key) && !isFresh(key));
  const details = { worktree, first_commits };
  const claim: ClaimCommand = { actor, copy, targets, durationMs: AUTO_LEASE_MS, auto: true, details };
  const noRoom = lackOfRoom(draft, claim, now);
  if (noRoom) return noRoom;
  for (const lease of yielded) handOver(draft, { ...lease, expires_at: expiryAfter(now, AUTO_LEASE_MS) }, actor, now);
  grant(draft, claim, now);
  recordMentions(draft, command, "override", overrides, now);
  const elsewhere = conflictsWith(draft, { actor, asFamily: true }, files, now).filter(
    (lease) => lease.auto && !isSameClone(lease.copy, copy) && mayShareHistory(lease.first_commits, first_commits),
  );
  return { ...renew(draft, command, now), lost, elsewhere };
}

/** Puts harm that has been done on record, and finds the holders of the files that changed. */
export function report(
  draft: Draft,
  command: Command<Touches<Resolved> & { overwrites: Mention[] }>,
  now: number,
): Verdict {
  const { held } = blockersOf(draft, command, now);
  const claimed = blockedAmong(command.touches, held).map(([{ path }, { claimed_by: holder }]) => ({
    path,
    holder,
    detail: "changed while it was held",
  }));
  recordMentions(draft, command, "overwrite", [...command.overwrites, ...claimed], now);
  return verdictFor(command, now, { held });
}

/** A parent runs no hook while its sub-agent works, so its claims are renewed too. */
export function renew(draft: Draft, caller: Caller, now: number): Verdict {
  const [own = [], ...parents] = withParents(caller.actor).map((actor) => heldBy(draft, actor, now));
  for (const lease of own.concat(...parents)) {
    if (lease.auto && isDueForRenewal(lease, now)) extend(draft, lease, AUTO_LEASE_MS, now);
  }
  return verdictFor(caller, now, { waiters: waitersOn(draft, caller.actor, own, now) });
}

function isDueForRenewal(lease: Claim, now: number): boolean {
  return endOf(lease) - now < AUTO_LEASE_MS - RENEWED_AFTER_MS;
}

/** Ends these leases as if their holders had released them. */
export function release(draft: Draft, leases: Claim[], now: number): void {
  for (const lease of leases) free(draft, { actor: lease.claimed_by }, [lease], now);
}

/** The claims that this ending releases. Agents report endings late, twice or never, so it can be repeated. */
export function endedBy(view: View, command: Command<{ of: Ending; keep: Target[] }>, now: number): Claim[] {
  const { actor, of } = command;
  const kept = new Set(command.keep.map(({ key }) => key));
  return leasesOfFamily(view, actor).filter((lease) => {
    const { claimed_by: holder, auto, hold } = lease;
    if (!isLive(lease, now) || (auto && kept.has(keyOf(lease)))) return false;
    // Sub-agents may work on in the background after their parent's turn.
    if (holder !== actor && (of === "turn" || !isSubAgentOf(holder, actor))) return false;
    // A hold belongs to a process that is still running, and that will release it.
    return of === "session" ? hold === undefined : auto === true;
  });
}

export function yieldedBy(
  view: View,
  { touches, yielding = [], copy }: Command<Touches<Resolved>>,
  now: number,
): Claim[] {
  const isMeant = (lease: Claim): boolean =>
    touches.length === 0
      ? isSameClone(lease.copy, copy)
      : !lease.awaited_by && scopesMeet(lease.copy, copy) && touches.some(({ key }) => key === keyOf(lease));
  return yielding.flatMap((actor) => heldBy(view, actor, now)).filter((lease) => lease.auto && isMeant(lease));
}

/** What others hold, for an agent that is starting. */
export function brief(view: View, caller: Caller, now: number): Verdict {
  const { leases } = countersOf(view);
  if (leases > MOST_READ) return verdictFor(caller, now, { more: leases });
  const others = listClaims(view, {}, now).filter((claim) => excludes(claim.claimed_by, caller));
  const more = Math.max(0, others.length - MOST_BRIEFED);
  return verdictFor(caller, now, { held: others.slice(0, MOST_BRIEFED), more });
}

/** `yielded`: the automatic claims that are to change hands. */
function blockersOf(view: View, command: Command<Touches<Resolved>>, now: number): { held: Claim[]; yielded: Claim[] } {
  const { actor, asFamily, copy, touches } = command;
  const yielding = new Set(command.yielding);
  const yields = (lease: Claim): boolean => canChangeHands(lease) && yielding.has(lease.claimed_by);
  const of = (kind: Touch["kind"]): Target[] => touches.filter((touch) => touch.kind === kind);
  const isMadeHere = (lease: Claim): boolean => scopesMeet(madeIn(lease) ?? inAnyClone(lease.worktree), copy);

  const { refusing, automatic } = blockersOfAutomatic(view, { actor, asFamily, copy }, of("claim"), now);
  const others = [
    ...automatic,
    ...conflictsWith(view, { actor, asFamily, copy }, of("check"), now),
    ...conflictsWith(view, { actor, asFamily, copy }, of("discard"), now).filter(isMadeHere),
    ...conflictsWith(view, { actor, asFamily: true, copy }, of("commit"), now),
  ];
  const wiped = conflictsWith(view, { actor, asFamily }, of("wipe"), now);
  const held = distinct([...refusing, ...others.filter((lease) => !yields(lease)), ...wiped]);
  return { held, yielded: automatic.filter(yields) };
}

function waitersOn(view: View, actor: string, own: Claim[], now: number): Verdict["waiters"] {
  if (!hasWaiters(view) || own.length === 0) return [];
  return waitersFor(view, own.map(keyOf))
    .filter((waiter) => waiter.until > now && waiter.actor !== actor)
    .slice(0, MOST_MENTIONED)
    .flatMap((waiter) => {
      const reachable = own.filter(
        (lease) => !isResource(lease) && !((waiter.auto || waiter.here) && !scopesMeet(lease.copy, waiter.copy)),
      );
      return blockedAmong(waiter.targets, reachable).map(([, { path, auto }]) => ({
        actor: waiter.actor,
        path,
        isExplicit: !auto,
      }));
    });
}

function recordMentions(
  draft: Draft,
  { actor, copy, worktree }: Command<object>,
  op: "refuse" | "override" | "overwrite",
  mentions: Mention[],
  now: number,
): void {
  for (const { path, holder, detail, by_outside } of mentions.slice(0, MOST_MENTIONED)) {
    recordOn(draft, { path, copy, worktree }, now, {
      op,
      actor: by_outside && op === "overwrite" ? OUTSIDE : actor,
      holder,
      detail,
    });
  }
}

/** The caller's lost claims on these keys, except those that expired without anyone else taking the file. */
function lostClaimsOn(view: View, { actor, copy }: Caller, keys: string[], now: number): LostLease[] {
  return keys
    .flatMap((key) => lossBy(view, actor, key, now, copy) ?? [])
    .filter(({ to, how }) => to !== undefined || how !== "expired");
}

function isSameClone(a: string | undefined, b: string | undefined): boolean {
  return scopesMeet(a?.split("/")[0], b?.split("/")[0]);
}

/** False only for two repositories whose first commits are known, and all differ. */
function mayShareHistory(ours: string[] = [], theirs: string[] = []): boolean {
  return ours.length === 0 || theirs.length === 0 || ours.some((id) => theirs.includes(id));
}
