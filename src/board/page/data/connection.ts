import { createParser } from "eventsource-parser";
import { KiwiError } from "../../../core/errors.js";
import { LIMITS } from "../../../core/limits.js";
import type { Claim, ClaimEvent, LedgerEntry, Waiter } from "../../../core/model.js";
import { sleep } from "../../../sleep.js";
import type { Api } from "./api.js";
import { Mirror } from "./mirror.js";

const RETRY_MS = 1000;
const PROBE_MS = 3000;
/** The server sends a comment every 15 seconds. */
const SILENCE_MS = 35_000;
/** However fast events come, the page is drawn and the waiters are fetched no more often than this. */
const BEAT_MS = 200;

export type Status = "connecting" | "live" | "disconnected" | "store-down" | "locked";

/** Keeps a copy of the server's state. Every connection starts from a new listing, so no gap can leave it wrong. */
export class Connection {
  status: Status = "connecting";
  /** The server's own words for why it is not live. */
  reason: string | undefined;
  /** When the copy was last known to be right. Absent until the first listing. */
  heardAt: number | undefined;
  /** The history comes after the claims, which are shown without waiting for it. */
  hasHistory = false;
  root: string | undefined;
  mirror = new Mirror();
  waiters: Waiter[] = [];
  onChange = (): void => {};

  readonly #api: Api;
  readonly #outdated = { page: false, waiters: false };
  #running = new AbortController();
  #streamHeardAt = 0;

  constructor(api: Api) {
    this.#api = api;
  }

  stop(): void {
    this.#running.abort();
    if (this.status === "live") this.#setStatus("connecting");
  }

  async start(): Promise<void> {
    this.stop();
    this.#running = new AbortController();
    const { signal } = this.#running;
    while (!signal.aborted) {
      const attempt = new AbortController();
      try {
        await this.#follow(AbortSignal.any([signal, attempt.signal]));
      } catch (error) {
        if (!signal.aborted) this.#fail(error);
      }
      attempt.abort();
      if (this.status === "locked") return;
      await sleep(this.status === "live" ? BEAT_MS : RETRY_MS, signal);
    }
  }

  /** Returns when it must list again, and throws when the server or its store is lost. */
  async #follow(signal: AbortSignal): Promise<void> {
    // The stream opens before the listing is taken, so that nothing falls between the two.
    const [stream] = await Promise.all([
      this.#api.open("api/kiwi/events", { signal }),
      this.#api.get("readyz", signal),
    ]);
    const [{ claims }, { root }] = await Promise.all([
      this.#api.get<{ claims: Claim[] }>("api/kiwi/claims", signal),
      this.#api.get<{ root?: string }>("health", signal),
      this.#loadWaiters(signal),
    ]);
    this.mirror.setClaims(claims);
    this.root = root;
    this.#streamHeardAt = performance.now();
    this.heardAt = this.#api.now();
    this.#setStatus("live");

    await this.#loadHistory(signal);
    await Promise.race([this.#read(stream), this.#refresh(signal), this.#probe(signal)]);
  }

  async #read({ body }: Response): Promise<void> {
    const reader = (body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
    const events: ClaimEvent[] = [];
    const parser = createParser({ onEvent: ({ data }) => events.push(JSON.parse(data)) });
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      this.#streamHeardAt = performance.now();
      this.heardAt = this.#api.now();
      parser.feed(chunk.value);
      for (const event of events.splice(0)) {
        if (event.op === "reset" || event.op === "restore") return;
        this.mirror.apply(event);
        this.#outdated.page = true;
        // Any change to the claims may change whom a waiter waits for.
        if (event.op === "wait" || this.waiters.length > 0) this.#outdated.waiters = true;
      }
    }
  }

  async #refresh(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await sleep(BEAT_MS, signal)) {
      const { page, waiters } = this.#outdated;
      this.#outdated.page = this.#outdated.waiters = false;
      if (waiters) await this.#loadWaiters(signal);
      if (page || waiters) this.onChange();
    }
  }

  /** An open stream shows neither a store that is down nor a server that hangs. */
  async #probe(signal: AbortSignal): Promise<void> {
    while (performance.now() - this.#streamHeardAt < SILENCE_MS) {
      await sleep(PROBE_MS, signal);
      await this.#api.get("readyz", signal);
      this.heardAt = this.#api.now();
      // A waiter that was killed leaves without an event.
      if (this.waiters.length > 0) this.#outdated.waiters = true;
    }
  }

  async #loadWaiters(signal: AbortSignal): Promise<void> {
    this.waiters = (await this.#api.get<{ waiters: Waiter[] }>("api/kiwi/waiters", signal)).waiters;
  }

  async #loadHistory(signal: AbortSignal): Promise<void> {
    const [{ events }, ledger] = await Promise.all([
      this.#api.get<{ events: ClaimEvent[] }>(`api/kiwi/history?limit=${LIMITS.historyEvents}`, signal),
      // Mesh limits the calls of a token, and agents who share this one may have used them up.
      this.#api.get<{ data: { entries: LedgerEntry[] } }>("api/mesh/ledger", signal).catch(() => undefined),
    ]);
    this.mirror.setHistory(events, ledger?.data.entries);
    this.hasHistory = this.#outdated.page = true;
  }

  #fail(error: unknown): void {
    const { code, summary, facts } = error instanceof KiwiError ? error : ({} as Partial<KiwiError>);
    const reason = facts?.detail ?? summary;
    if (code === "unauthorized" || (code === "forbidden" && this.#api.token)) this.#lock(reason);
    else this.#setStatus(code === "unavailable" ? "store-down" : "disconnected", reason);
  }

  /** Forgets the token, and all that it showed. */
  #lock(reason: string | undefined): void {
    this.mirror = new Mirror();
    this.waiters = [];
    this.heardAt = this.root = undefined;
    this.hasHistory = false;
    this.#setStatus("locked", this.#api.token ? reason : undefined);
    this.#api.token = "";
  }

  #setStatus(status: Status, reason?: string): void {
    this.status = status;
    this.reason = reason;
    this.onChange();
  }
}
