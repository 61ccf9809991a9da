import { withoutSlash } from "../../../core/keys.js";
import { LIMITS } from "../../../core/limits.js";
import type { Claim, ClaimEvent, LedgerEntry } from "../../../core/model.js";
import { isLive } from "../../../core/time.js";

const LEDGER_ENTRIES = 100;

/**
 * A copy of the server's claims, latest events and ledger. Each event says how one claim ended up, so events that
 * a listing already reflects can be applied to it again, as long as all the later ones follow.
 */
export class Mirror {
  #claims = new Map<string, Claim>();
  #events: ClaimEvent[] = [];
  #ledger: LedgerEntry[] = [];

  /** A claim is over when its time is, whether or not the event that says so has come. */
  claimsAt(now: number): Claim[] {
    return [...this.#claims.values()].filter((claim) => isLive(claim, now));
  }

  /** Claims and events together. */
  get size(): number {
    return this.#claims.size + this.#events.length;
  }

  /** Oldest first. */
  get events(): ClaimEvent[] {
    return this.#events;
  }

  /** Newest first. */
  get ledger(): LedgerEntry[] {
    return this.#ledger;
  }

  setClaims(claims: Claim[]): void {
    this.#claims = new Map(claims.map((claim) => [idOf(claim), claim]));
  }

  /** Both newest first. Without a listing of the ledger, the entries among the events stand in. */
  setHistory(events: ClaimEvent[], ledger = events.flatMap(({ entry }) => entry ?? [])): void {
    this.#events = events.toReversed();
    this.#ledger = ledger.slice(0, LEDGER_ENTRIES);
  }

  apply(event: ClaimEvent): void {
    applyTo(this.#claims, event);
    if (event.entry && event.entry.id > (this.#ledger[0]?.id ?? -1)) {
      this.#ledger = [event.entry, ...this.#ledger].slice(0, LEDGER_ENTRIES);
    }
    if (event.id > (this.#events.at(-1)?.id ?? -1)) this.#events.push(event);
    if (this.#events.length > LIMITS.historyEvents * 1.2) this.#events = this.#events.slice(-LIMITS.historyEvents);
  }
}

/** A path alone is not enough: a sub-agent may hold one that its parent holds too. */
export function idOf({ claimed_by, path }: Pick<Claim, "claimed_by" | "path">): string {
  return `${claimed_by}\n${withoutSlash(path)}`;
}

/** The id of the claim that an event ends, if any. A claim that is moved goes on. */
export function endedBy({ op, actor, holder, path }: ClaimEvent): string | undefined {
  const isEnd = op === "release" || op === "expire" || op === "transfer";
  return isEnd ? idOf({ claimed_by: holder ?? actor, path }) : undefined;
}

/** Changes claims, kept by their ids, as the event did. */
export function applyTo(claims: Map<string, Claim>, event: ClaimEvent): void {
  const { claim, from } = event;
  const ended = endedBy(event);
  if (ended) claims.delete(ended);
  if (!claim) return;
  // The holder need not be the mover: a sub-agent carries its parent's claims along.
  const source = from && idOf({ claimed_by: claim.claimed_by, path: from });
  // In a swap, the claim at the source may be one that the same commit has just put there.
  if (source && claims.get(source)?.fence !== claim.fence) claims.delete(source);
  claims.set(idOf(claim), claim);
}
