import { HEADERS, PROTOCOL } from "../../../client/remote/protocol.js";
import { KiwiError } from "../../../core/errors.js";
import { isAtOrUnder } from "../../../core/keys.js";
import type { Claim } from "../../../core/model.js";
import { keyFor } from "./paths.js";

const ANSWER_MS = 10_000;
/** A smaller difference may be the reply's time on its way, and following it would make the clocks on the page jump. */
const LEAST_SKEW_MS = 500;

export interface Terms {
  durationMs: number;
  note?: string;
}

/** The server's routes, as one person uses them. A refusal is thrown as the `KiwiError` that the server raised. */
export class Api {
  readonly base: string;
  /** The token's actor, or else the person who runs the server. */
  defaultActor = "";
  /** When this page was opened, by the server's clock. The browser's own may be wrong, or be set meanwhile. */
  #openedAt = performance.timeOrigin;

  constructor(base: string) {
    this.base = base;
  }

  /** Kept until the tab closes. */
  get token(): string {
    return sessionStorage.getItem(`token ${this.base}`) ?? "";
  }

  set token(token: string) {
    sessionStorage.setItem(`token ${this.base}`, token);
  }

  /** Who makes changes. Where no token says so, the browser remembers another name that the person gave. */
  get actor(): string {
    return (!this.token && localStorage.getItem(`actor ${this.base}`)) || this.defaultActor;
  }

  set actor(name: string) {
    if (!this.token) localStorage.setItem(`actor ${this.base}`, name === this.defaultActor ? "" : name);
  }

  /** The time on the server, by which leases end. */
  now(): number {
    return this.#openedAt + performance.now();
  }

  async get<Reply>(path: string, signal?: AbortSignal, patienceMs = ANSWER_MS): Promise<Reply> {
    const signals = [AbortSignal.timeout(patienceMs), ...(signal ? [signal] : [])];
    // The header makes the server tell its time.
    const response = await this.open(path, {
      headers: { [HEADERS.protocol]: PROTOCOL },
      signal: AbortSignal.any(signals),
    });
    return response.json();
  }

  /** The actor's claim on this very path. The server is asked, since only it can follow a link. */
  async claimOf(actor: string, path: string): Promise<Claim | undefined> {
    const query = new URLSearchParams({ actor, under: path });
    const { claims } = await this.get<{ claims: Claim[] }>(`api/kiwi/claims?${query}`);
    const key = keyFor(path);
    return claims.find((claim) => keyFor(claim.path) === key || !isAtOrUnder(keyFor(claim.path), key));
  }

  claim(actor: string, path: string, create: boolean, terms: Terms): Promise<Claim> {
    return this.#grant(actor, { paths: [path], create }, terms);
  }

  renew(claim: Claim, terms: Terms): Promise<Claim> {
    return this.#grant(claim.claimed_by, grantOf(claim), terms);
  }

  /** Another's claim is forced free. */
  async release(actor: string, claim: Claim): Promise<void> {
    await this.#change("DELETE", actor, { ...grantOf(claim), force: claim.claimed_by !== actor });
  }

  /** A successful reply, with its body still to be read. */
  async open(path: string, init: RequestInit): Promise<Response> {
    const headers = new Headers(init.headers);
    if (this.token) headers.set("authorization", `Bearer ${asHeader(this.token)}`);
    const response = await fetch(this.base + path, { ...init, headers, cache: "no-store" });
    const skew = Number.parseFloat(response.headers.get(HEADERS.time) ?? "") - this.now();
    if (Math.abs(skew) > LEAST_SKEW_MS) this.#openedAt += skew;
    if (response.ok) return response;
    const { error, code, ...facts } = await response.json().catch(() => ({}));
    throw code ? new KiwiError(code, error, facts) : new Error(`the server answered ${response.status}`);
  }

  async #grant(actor: string, what: object, { durationMs, note }: Terms): Promise<Claim> {
    const response = await this.#change("POST", actor, { ...what, lease_duration: `${Math.ceil(durationMs)}ms`, note });
    const { claims, resources } = await response.json();
    return claims[0] ?? resources[0];
  }

  #change(method: string, actor: string, body: object): Promise<Response> {
    const headers = this.token ? undefined : { "x-actor": asHeader(actor) };
    const signal = AbortSignal.timeout(ANSWER_MS);
    return this.open("api/kiwi/claims", { method, headers, body: JSON.stringify(body), signal });
  }
}

/** Names this very grant, and no later one. */
function grantOf({ path, resource, fence }: Claim): object {
  return resource ? { resources: [resource], fence } : { paths: [path], fence };
}

/** `fetch` takes a header's value as one character a byte. */
function asHeader(text: string): string {
  return String.fromCharCode(...new TextEncoder().encode(text));
}
