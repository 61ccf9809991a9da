import { HEADERS, PROTOCOL } from "../../../client/remote/protocol.js";
import { badInput, KiwiError } from "../../../core/errors.js";
import { LIMITS } from "../../../core/limits.js";
import type { Claim } from "../../../core/model.js";
import { fold, keyFor } from "./paths.js";

const ANSWER_MS = 10_000;
/** A smaller difference may be the reply's time on its way, and following it would make the clocks on the page jump. */
const LEAST_SKEW_MS = 500;

/** What to claim. A `new` path need not exist. */
export interface Wish {
  name: string;
  kind: "path" | "new" | "resource";
}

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

  /** A path as a claim would show it. Only the server can follow a link, or knows where the worktrees are. */
  async resolve(path: string): Promise<string> {
    return (await this.#listUnder(this.actor, path)).under;
  }

  /** The actor's claims on this very path or resource, as the server has them now. One that spans all copies is first. */
  async claimsOf(actor: string, { name, kind }: Wish): Promise<Claim[]> {
    if (kind === "resource") {
      const { resources } = await this.get<{ resources: Claim[] }>(
        `api/kiwi/resources?${new URLSearchParams({ actor })}`,
      );
      return resources.filter(({ path }) => fold(path) === fold(name.trim()));
    }
    const { claims, under } = await this.#listUnder(actor, name);
    return claims
      .filter(({ path }) => keyFor(path) === keyFor(under))
      .sort((a, b) => Number(!!a.copy) - Number(!!b.copy));
  }

  claim(actor: string, { name, kind }: Wish, terms: Terms): Promise<Claim> {
    return this.#grant(
      actor,
      kind === "resource" ? { resources: [name] } : { paths: [name], create: kind === "new" },
      terms,
    );
  }

  /** Adds to the time that is left, of which the page's own copy may be out of date. `widen` makes it span all copies. */
  async extend(claim: Claim, terms: Terms, widen: boolean): Promise<Claim> {
    const { claimed_by: actor, path, resource, fence } = claim;
    const own = await this.claimsOf(actor, { name: path, kind: resource ? "resource" : "path" });
    const current = own.find((other) => other.fence === fence);
    const leftMs = Math.max(0, Date.parse((current ?? claim).expires_at) - this.now());
    const durationMs = Math.min(leftMs + terms.durationMs, LIMITS.leaseMs);
    return this.#grant(actor, widen && current ? { paths: [path] } : grantOf(claim), { ...terms, durationMs });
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

  #listUnder(actor: string, under: string): Promise<{ claims: Claim[]; under: string }> {
    // The server would drop so long a URL without saying why.
    if (under.length > LIMITS.pathBytes) throw badInput("path is too long");
    return this.get(`api/kiwi/claims?${new URLSearchParams({ actor, under })}`);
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
