import { KiwiError } from "../../../core/errors.js";
import type { Claim } from "../../../core/model.js";

const ANSWER_MS = 10_000;
/** The `Date` header is in whole seconds, so a smaller difference says nothing about the clocks. */
const LEAST_SKEW_MS = 3000;

export interface ClaimRequest {
  path: string;
  lease_duration: string;
  note?: string;
  create: boolean;
}

/** The server's routes, as one person uses them. A refusal is thrown as the `KiwiError` that the server raised. */
export class Api {
  readonly base: string;
  #skewMs = 0;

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

  /** Who makes changes, where no token says so. */
  get actor(): string {
    return localStorage.getItem("actor") || "user:board";
  }

  set actor(name: string) {
    localStorage.setItem("actor", name);
  }

  /** The time on the server, by which leases end. */
  now(): number {
    return Date.now() + this.#skewMs;
  }

  async get<Reply>(path: string, signal: AbortSignal): Promise<Reply> {
    const response = await this.open(path, { signal: AbortSignal.any([signal, AbortSignal.timeout(ANSWER_MS)]) });
    return response.json();
  }

  async claim(request: ClaimRequest): Promise<void> {
    await this.#change("POST", "api/kiwi/claim", request);
  }

  /** Ends this very grant and no later one. One's own needs no force, and so no `admin` scope. */
  async release({ path, fence }: Claim): Promise<void> {
    const release = (force: boolean): Promise<Response> =>
      this.#change("DELETE", "api/kiwi/claims", { paths: [path], fence, force });
    await release(false).catch((error) => (isNotHeld(error) ? release(true) : Promise.reject(error)));
  }

  /** A successful reply, with its body still to be read. */
  async open(path: string, init: RequestInit): Promise<Response> {
    const headers = new Headers(init.headers);
    if (this.token) headers.set("authorization", `Bearer ${asHeader(this.token)}`);
    const response = await fetch(this.base + path, { ...init, headers, cache: "no-store" });
    const skew = Date.parse(response.headers.get("date") ?? "") + 500 - Date.now();
    this.#skewMs = Math.abs(skew) > LEAST_SKEW_MS ? skew : 0;
    if (response.ok) return response;
    const { error, code, ...facts } = await response.json().catch(() => ({}));
    throw code ? new KiwiError(code, error, facts) : new Error(`the server answered ${response.status}`);
  }

  #change(method: string, path: string, body: object): Promise<Response> {
    const headers = this.token ? undefined : { "x-actor": asHeader(this.actor) };
    return this.open(path, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(ANSWER_MS) });
  }
}

export function isNotHeld(error: unknown): boolean {
  return error instanceof KiwiError && error.code === "not_holder";
}

/** `fetch` takes a header's value as one character a byte. */
function asHeader(text: string): string {
  return String.fromCharCode(...new TextEncoder().encode(text));
}
