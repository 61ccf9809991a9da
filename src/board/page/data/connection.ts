import { createParser } from "eventsource-parser";
import { KiwiError, messageOf } from "../../../core/errors.js";
import { LIMITS } from "../../../core/limits.js";
import type { Claim, ClaimEvent, LedgerEntry, Waiter } from "../../../core/model.js";
import { sleep } from "../../../sleep.js";
import type { PacedStatus, Status } from "../../../work/api.js";
import type { Api } from "./api.js";
import { Mirror } from "./mirror.js";

const RETRY_MS = 1000;
const PROBE_MS = 3000;
/** The server sends a comment every 15 seconds. */
const SILENCE_MS = 35_000;
/** However fast events come, the page is drawn and the waiters are fetched no more often than this. */
const BEAT_MS = 200;
/** No event tells of an edit. The server looks no more often than it can afford, however many ask. */
const STATUS_MS = 1500;
const LAGGING_MS = 15_000;
/** For the replies that take long in a large repository. */
const SLOW_ANSWER_MS = 60_000;
/** Far longer than any token, and far shorter than the headers that a server or a proxy will read. */
const POSSIBLE_TOKEN = /^\P{Cc}{1,500}$/u;

export type Health = "connecting" | "live" | "read-only" | "disconnected" | "store-down" | "locked";

/** Keeps a copy of the server's state. Every connection starts from a new listing, so no gap can leave it wrong. */
export class Connection {
  health: Health = "connecting";
  /** The server's own words for why it is not live. */
  reason: string | undefined;
  /** When the copy was last known to be right. Absent until the first listing. */
  heardAt: number | undefined;
  root: string | undefined;
  mirror = new Mirror();
  waiters: Waiter[] = [];
  status: Status | undefined;
  /** Why `status` is not up to date, while all else is. */
  statusFailure: string | undefined;
  onChange = (): void => {};

  readonly #api: Api;
  readonly #outdated = { page: false, waiters: false };
  #running = new AbortController();
  #streamHeardAt = 0;
  #statusAt = 0;

  constructor(api: Api) {
    this.#api = api;
  }

  /** Whether changes reach the page as they happen. */
  get isCurrent(): boolean {
    return this.health === "live" || this.health === "read-only";
  }

  /** What is no longer heard of stands still, since a claim that seems to run out may have been renewed. */
  get now(): number {
    return this.isCurrent ? this.#api.now() : (this.heardAt ?? 0);
  }

  /** How old `status` is, if that is too old to be called live while the claims are. */
  get lagMs(): number | undefined {
    const ageMs = this.now - this.#statusAt;
    return this.isCurrent && this.status && ageMs > LAGGING_MS ? ageMs : undefined;
  }

  stop(): void {
    this.#running.abort();
    if (this.isCurrent) this.#setHealth("connecting");
  }

  signIn(token: string): void {
    if (!POSSIBLE_TOKEN.test(token)) return void this.signOut("it is empty, too long, or has a control character");
    this.#api.token = token;
    this.#setHealth("connecting");
    this.start();
  }

  /** Forgets the token, and all that it showed. */
  signOut(reason?: string): void {
    this.#running.abort();
    this.mirror = new Mirror();
    this.waiters = [];
    this.heardAt = this.root = this.status = this.statusFailure = undefined;
    this.#api.token = this.#api.defaultActor = "";
    this.#setHealth("locked", reason);
  }

  async loadOlder(): Promise<void> {
    const before = this.mirror.events[0]?.id ?? 0;
    this.mirror.addOlder(await this.#getEvents(this.#running.signal, `&before=${before}`), before);
    this.onChange();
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
      await sleep(this.isCurrent ? BEAT_MS : RETRY_MS, signal);
    }
  }

  /** Returns when it must list again, and throws when the server or its store is lost. */
  async #follow(signal: AbortSignal): Promise<void> {
    // The stream opens before the listing is taken, so that nothing falls between the two.
    const [stream, obstacle] = await Promise.all([
      this.#api.open("api/kiwi/events", { signal }),
      this.#obstacleToChanges(signal),
    ]);
    const [{ claims }, { resources }, { root, actor = "" }] = await Promise.all([
      this.#api.get<{ claims: Claim[] }>("api/kiwi/claims", signal),
      this.#api.get<{ resources: Claim[] }>("api/kiwi/resources", signal),
      this.#api.get<{ root?: string; actor?: string }>("health", signal),
      this.#loadWaiters(signal),
    ]);
    this.mirror.setClaims(claims.concat(resources));
    this.#api.defaultActor = actor;
    this.root = root;
    this.#streamHeardAt = performance.now();
    this.heardAt = this.#api.now();
    this.#setHealth(obstacle ? "read-only" : "live", obstacle);

    const refreshing = Promise.all([this.#refresh(signal), this.#loadHistory(signal), this.#followStatus(signal)]);
    await Promise.race([this.#read(stream), this.#probe(signal, obstacle), refreshing]);
  }

  /** Why the store takes no changes, if it does not. It may still be read, as on a full disk. */
  async #obstacleToChanges(signal: AbortSignal): Promise<string | undefined> {
    try {
      await this.#api.get("readyz", signal);
      return undefined;
    } catch (error) {
      if (!(error instanceof KiwiError) || error.code !== "unavailable") throw error;
      await this.#loadWaiters(signal);
      return error.facts.detail ?? error.message;
    }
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

  async #followStatus(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await sleep(STATUS_MS, signal)) {
      try {
        const status = await this.#api.get<PacedStatus>("api/kiwi/status?paced=true", signal, SLOW_ANSWER_MS);
        this.status = status;
        this.#statusAt = this.#api.now() - status.age_ms;
        this.statusFailure = undefined;
      } catch (error) {
        if (!signal.aborted) this.statusFailure = messageOf(error);
      }
      this.#outdated.page = true;
    }
  }

  /** An open stream shows neither a store that is down nor a server that hangs. */
  async #probe(signal: AbortSignal, obstacle: string | undefined): Promise<void> {
    while (performance.now() - this.#streamHeardAt < SILENCE_MS) {
      await sleep(PROBE_MS, signal);
      if (Boolean(await this.#obstacleToChanges(signal)) !== Boolean(obstacle)) return;
      this.heardAt = this.#api.now();
      // A waiter that was killed leaves without an event.
      if (this.waiters.length > 0) this.#outdated.waiters = true;
    }
  }

  async #loadWaiters(signal: AbortSignal): Promise<void> {
    this.waiters = (await this.#api.get<{ waiters: Waiter[] }>("api/kiwi/waiters", signal)).waiters;
  }

  async #loadHistory(signal: AbortSignal): Promise<void> {
    const [events, ledger] = await Promise.all([
      this.#getEvents(signal),
      // Mesh limits the calls of a token, and agents who share this one may have used them up.
      this.#api.get<{ data: { entries: LedgerEntry[] } }>("api/mesh/ledger", signal).catch(() => undefined),
    ]);
    signal.throwIfAborted();
    this.mirror.setHistory(events, ledger?.data.entries);
    this.onChange();
  }

  async #getEvents(signal: AbortSignal, query = ""): Promise<ClaimEvent[]> {
    const path = `api/kiwi/history?limit=${LIMITS.historyEvents}${query}`;
    return (await this.#api.get<{ events: ClaimEvent[] }>(path, signal, SLOW_ANSWER_MS)).events;
  }

  #fail(error: unknown): void {
    const { code, summary, facts } = error instanceof KiwiError ? error : ({} as Partial<KiwiError>);
    const reason = facts?.detail ?? summary;
    const { token } = this.#api;
    if (code === "unauthorized" || (code === "forbidden" && token)) this.signOut(token ? reason : undefined);
    else this.#setHealth(code === "unavailable" ? "store-down" : "disconnected", reason);
  }

  #setHealth(health: Health, reason?: string): void {
    this.health = health;
    this.reason = reason;
    this.onChange();
  }
}
