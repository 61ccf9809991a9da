/** The Mesh ledger: what agents say of their work. It is a ring, so each entry past its size replaces the oldest. */

import { nextFence } from "../../core/counters.js";
import { KiwiError } from "../../core/errors.js";
import { record } from "../../core/events.js";
import { type Expiring, ExpiringTable } from "../../core/expiring.js";
import type { LedgerEntry } from "../../core/model.js";
import { listClaims } from "../../core/queries.js";
import type { Draft, View } from "../../store/store.js";

export const LEDGER_SIZE = 1000;

const ENTRY_PREFIX = "ledger/";
const NEXT_SLOT_KEY = "ledger-slot";
const LONGEST_SILENCE_MS = 30 * 60_000;
const SUMMARY_LENGTH = 200;

/** The agents that owe the ledger nothing yet. */
const excused = new ExpiringTable<Expiring>("ledger-due");

export type NewEntry = Omit<LedgerEntry, "id" | "createdAt">;

export class LedgerStale extends KiwiError {
  constructor() {
    super("at_capacity", "the ledger is stale", {
      detail:
        "you have held files for 30 minutes without a word. POST /api/mesh/ledger with type PROGRESS, then claim again",
    });
  }
}

/** Adds an entry that the agent wrote itself, so it owes no report for the next 30 minutes. */
export function report(draft: Draft, entry: NewEntry, now: number): LedgerEntry {
  excused.put(draft, keyFor(entry.agentName), { until: now + LONGEST_SILENCE_MS });
  return addEntry(draft, entry, now);
}

export function addEntry(draft: Draft, said: NewEntry, now: number): LedgerEntry {
  const entry = { id: nextFence(draft, now), ...said, createdAt: new Date(now).toISOString() };
  const slot = (draft.get(NEXT_SLOT_KEY) as number | undefined) ?? 0;
  draft.put(ENTRY_PREFIX + slot, entry);
  draft.put(NEXT_SLOT_KEY, (slot + 1) % LEDGER_SIZE);
  const detail = [...`${entry.type}: ${entry.content}`].slice(0, SUMMARY_LENGTH).join("");
  record(draft, now, { op: "ledger", path: "", actor: entry.agentName, detail, entry });
  return entry;
}

/** Newest first. */
export function listEntries(view: View, { ticketId, limit }: { ticketId?: string; limit?: number }): LedgerEntry[] {
  return view
    .scan(ENTRY_PREFIX)
    .map(([, entry]) => entry as LedgerEntry)
    .filter((entry) => !ticketId || entry.ticketId === ticketId)
    .sort((a, b) => b.id - a.id)
    .slice(0, limit);
}

/** Whether the agent has held a Mesh claim for too long without a report. It notes when next to look at its claims. */
export function owesReport(draft: Draft, actor: string, now: number): boolean {
  if (excused.get(draft, keyFor(actor), now)) return false;
  const oldest = listClaims(draft, { actor }, now).find((claim) => claim.group);
  const until = (oldest ? Date.parse(oldest.claimed_at) : now) + LONGEST_SILENCE_MS;
  if (until > now) excused.put(draft, keyFor(actor), { until });
  return until <= now;
}

/** A name may end in `/`, and a key may not. */
function keyFor(actor: string): string {
  return encodeURIComponent(actor);
}
