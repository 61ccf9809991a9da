import { isSubAgentOf } from "../../core/actors.js";
import { extend, grant, lackOfRoom } from "../../core/claim.js";
import { DEFAULT_LEASE_MS } from "../../core/duration.js";
import { KiwiError } from "../../core/errors.js";
import { isAtOrUnder, keyOf } from "../../core/keys.js";
import { distinct } from "../../core/leases.js";
import type { Claim, ClaimDetails, Target } from "../../core/model.js";
import { conflictsWith, liveClaimOf } from "../../core/queries.js";
import { refuse } from "../../core/refusals.js";
import { turnAhead } from "../../core/waiters.js";
import type { Draft, View } from "../../store/store.js";
import { companionsOf, newGroup } from "./groups.js";
import { addEntry, LedgerStale, listEntries, owesReport } from "./ledger.js";

export const MOST_FILES = 20;
export const TICKET_LENGTH = 200;

export interface MeshClaimCommand {
  actor: string;
  /** Where the caller works, if known. Mesh's claims span all copies. */
  copy?: string;
  /** No two with the same key. */
  targets: Target[];
  /** 30 minutes by default. */
  durationMs?: number;
  details?: Omit<ClaimDetails, "group">;
  /** Refuse new files to an agent that owes the ledger an entry. Not for a caller that has no way to write one. */
  needsLedger?: boolean;
}

export interface MeshGrant {
  /** For each target, in order, the lease that now covers it. An inherited one is the parent's. */
  claims: Claim[];
  /** How the files were the caller's already. Absent if any is new. */
  repeat?: "renewed" | "inherited" | "restored";
}

/** Claims, renews or inherits all of the files, or none. */
export function meshClaim(draft: Draft, command: MeshClaimCommand, now: number): MeshGrant | KiwiError {
  const { actor, targets, details: { ticket } = {} } = command;
  const isNews = ticket && targets.some((target) => isNewTo(draft, actor, target, ticket, now));
  const granted = take(draft, command, now);
  if (isNews && !(granted instanceof KiwiError)) announce(draft, "CLAIM", command, now);
  return granted;
}

/** Claims the files and starts the ticket of `details`, or does neither. */
export function begin(draft: Draft, command: MeshClaimCommand, now: number): MeshGrant | KiwiError {
  const granted = take(draft, command, now);
  if (!(granted instanceof KiwiError)) announce(draft, "BEGIN", command, now);
  return granted;
}

/** What keeps the actor off a file. In Mesh even its parent's claim does, unless that allows sub-agents. */
function meshBlockers(view: View, actor: string, target: Target, now: number): Claim[] {
  if (liveClaimOf(view, actor, target.key, now)) return [];
  return conflictsWith(view, undefined, [target], now).filter(
    (lease) => lease.claimed_by !== actor && !isOpenTo(actor, lease),
  );
}

function take(draft: Draft, command: MeshClaimCommand, now: number): MeshGrant | KiwiError {
  const { actor, copy, targets, details, durationMs = DEFAULT_LEASE_MS } = command;
  const found = targets.map((target) => ({ target, held: leaseFor(draft, actor, target.key, now) }));
  const hasNew = found.some(({ held }) => !held);
  if (command.needsLedger && owesReport(draft, actor, now) && hasNew) return new LedgerStale();
  const blockers = distinct(targets.flatMap((target) => meshBlockers(draft, actor, target, now)));
  const conflicts = blockers.length > 0 || !hasNew ? blockers : turnAhead(draft, { actor }, targets, now);
  if (conflicts.length > 0) return refuse(draft, command, targets, conflicts, now);
  const full = lackOfRoom(draft, { actor, targets, durationMs }, now);
  if (full) return full;

  const held = distinct(found.flatMap(({ held }) => held ?? []));
  const inherited = held.filter((lease) => lease.claimed_by !== actor);
  // A renewal applies its options to the whole group, unless it adds files. On an inherited lease it sets only the commit.
  const { ticket, allow_sub_agents, commit_sha } = details ?? {};
  const forOwn = hasNew ? {} : { ticket, allow_sub_agents, commit_sha };
  for (const lease of [...inherited, ...companionsOf(draft, held, now)]) {
    extend(draft, lease, durationMs, now, lease.claimed_by === actor ? forOwn : { commit_sha });
  }

  // A renewal leaves files in their groups. A call that adds any makes one group of all that it names.
  const own = found.filter(({ held }) => !held || held.claimed_by === actor);
  const staying = hasNew ? [] : own.filter(({ held }) => held?.group).map(({ target }) => target);
  const joining = own.map(({ target }) => target).filter((target) => !staying.includes(target));
  grant(draft, { actor, copy, targets: staying, durationMs, details }, now);
  if (joining.length > 0) {
    const group = newGroup(draft, joining, durationMs, now);
    grant(draft, { actor, copy, targets: joining, durationMs, details: { ...details, group } }, now);
  }

  const claims = targets.map(({ key }) => leaseFor(draft, actor, key, now) as Claim);
  if (hasNew) return { claims };
  if (inherited.length > 0) return { claims, repeat: "inherited" };
  return { claims, repeat: held.some((lease) => lease.status === "grace_period") ? "restored" : "renewed" };
}

/** The actor's own lease on a path, or else the parent's that it may extend. */
function leaseFor(view: View, actor: string, key: string, now: number): Claim | undefined {
  const own = liveClaimOf(view, actor, key, now);
  if (own || !actor.includes("/")) return own;
  return conflictsWith(view, undefined, [{ key, path: key }], now).find(
    (lease) => isOpenTo(actor, lease) && lease.copy === undefined && isAtOrUnder(key, keyOf(lease)),
  );
}

function isOpenTo(actor: string, lease: Claim): boolean {
  return lease.allow_sub_agents === true && isSubAgentOf(actor, lease.claimed_by);
}

/** An inherited lease keeps its parent's ticket, so there only the ledger knows what the sub-agent has announced. */
function isNewTo(view: View, actor: string, { key, path }: Target, ticketId: string, now: number): boolean {
  const lease = leaseFor(view, actor, key, now);
  if (lease?.ticket === ticketId) return false;
  if (!lease || lease.claimed_by === actor) return true;
  return !listEntries(view, { ticketId }).some(({ agentName, files }) => agentName === actor && files?.includes(path));
}

function announce(draft: Draft, type: string, { actor, targets, details }: MeshClaimCommand, now: number): void {
  const files = targets.map(({ path }) => path);
  const content = `Claimed ${files[0]}${files.length > 1 ? ` and ${files.length - 1} more` : ""}`;
  addEntry(draft, { type, content, agentName: actor, ticketId: details?.ticket, files }, now);
}
