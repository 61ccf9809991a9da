import { withoutSlash } from "../../../core/keys.js";
import { LIMITS } from "../../../core/limits.js";
import type { Claim, ClaimEvent, LedgerEntry } from "../../../core/model.js";
import { isLive } from "../../../core/time.js";

const LEDGER_ENTRIES = 100;
const PAGE = LIMITS.historyEvents;

/**
 * A copy of the server's claims, latest events and ledger. Each event says how one claim ended up, so events that
 * a listing already reflects can be applied to it again, as long as all the later ones follow.
 */
export class Mirror {
  /** The history comes after the claims, which are shown without waiting for it. */
  hasHistory = false;
  /** The server may have events from before the first one here. */
  hasOlder = false;
  #claims = new Map<string, Claim>();
  #events: ClaimEvent[] = [];
  #eventsToKeep: number = PAGE;
  /** What the stream has brought since the listing, while the history is on its way. */
  #early: ClaimEvent[] | undefined;
  #ledger: LedgerEntry[] = [];

  /** On paths and resources. A claim is over when its time is, whether or not the event that says so has come. */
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
    this.#early = [];
  }

  /** Both newest first. Without a listing of the ledger, the entries among the events stand in. */
  setHistory(page: ClaimEvent[], ledger = page.flatMap(({ entry }) => entry ?? [])): void {
    this.#events = page.toReversed();
    this.#eventsToKeep = PAGE;
    this.#ledger = ledger.slice(0, LEDGER_ENTRIES);
    this.hasHistory = true;
    this.hasOlder = page.length === PAGE;
    for (const event of this.#early ?? []) this.#record(event);
    this.#early = undefined;
  }

  /** The page before the event with this id, newest first. It is dropped if it would now leave a gap. */
  addOlder(page: ClaimEvent[], before: number): void {
    if (this.#events[0]?.id !== before) return;
    this.#events = page.toReversed().concat(this.#events);
    this.#eventsToKeep = this.#events.length + PAGE;
    this.hasOlder = page.length === PAGE;
  }

  apply(event: ClaimEvent): void {
    const { claim } = event;
    const [ended, source] = [endedBy(event), sourceOf(event)];
    if (ended) this.#claims.delete(ended);
    // In a swap, the claim at the source may be one that the same commit has just put there.
    if (source && this.#claims.get(source)?.fence !== claim?.fence) this.#claims.delete(source);
    if (claim) this.#claims.set(idOf(claim), claim);
    if (this.#early) this.#early.push(event);
    else this.#record(event);
  }

  #record(event: ClaimEvent): void {
    if (event.entry && event.entry.id > (this.#ledger[0]?.id ?? -1)) {
      this.#ledger = [event.entry, ...this.#ledger].slice(0, LEDGER_ENTRIES);
    }
    if (!event.guard && event.id > (this.#events.at(-1)?.id ?? -1)) this.#events.push(event);
    if (this.#events.length > this.#eventsToKeep * 1.2) {
      this.#events = this.#events.slice(-this.#eventsToKeep);
      this.hasOlder = true;
    }
  }
}

/** A path alone is not enough: each copy may have a holder of it, and a sub-agent may hold what its parent holds. */
export function idOf(claim: Pick<Claim, "claimed_by" | "path" | "copy" | "resource">): string {
  const { claimed_by, path, copy = "", resource } = claim;
  return `${claimed_by}\n${copy}\n${resource ? `/${resource.toLowerCase()}` : withoutSlash(path)}`;
}

/** The id of the claim that an event ends, if any. */
export function endedBy({ op, actor, holder, path, copy, resource }: ClaimEvent): string | undefined {
  const isEnd = op === "release" || op === "expire" || op === "transfer";
  return isEnd ? idOf({ claimed_by: holder ?? actor, path, copy, resource }) : undefined;
}

/** The id that a moved claim had. The holder need not be the mover: a sub-agent carries its parent's claims along. */
export function sourceOf({ claim, from, copy }: ClaimEvent): string | undefined {
  return claim && from && idOf({ claimed_by: claim.claimed_by, path: from, copy });
}
