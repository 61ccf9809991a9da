/** Requests to a kiwi server. It uses `node:http`, because `fetch` gives up on a reply after five minutes of waiting. */
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { badInput, type ErrorCode, type ErrorFacts, KiwiError, messageOf } from "../../errors.js";

const ANSWER_MS = 10_000;

export interface Connection {
  url: string;
  token?: string;
  actor?: string;
  asFamily?: boolean;
}

export interface Call {
  method: "GET" | "POST" | "DELETE";
  /** From the server's URL, such as `api/kiwi/claims`. */
  path: string;
  query?: Record<string, string | number | undefined>;
  body?: object;
  headers?: Record<string, string>;
  /** How long the server may rightly stay silent. */
  patienceMs?: number;
  signal?: AbortSignal;
}

export class Transport {
  readonly #base: URL;
  readonly #headers: Record<string, string> = {};

  constructor({ url, token, actor, asFamily }: Connection) {
    const base = `${url.trim().replace(/\/+$/, "")}/`;
    if (!/^https?:\/\//i.test(base) || !URL.canParse(base)) {
      throw badInput("invalid url", `expected one like http://localhost:3333, got ${JSON.stringify(url)}`);
    }
    this.#base = new URL(base);
    // Node sends a header's characters as single bytes.
    if (actor) this.#headers["x-actor"] = Buffer.from(actor).toString("latin1");
    if (asFamily) this.#headers["x-actor-family"] = "true";
    if (token?.trim()) this.#headers.authorization = `Bearer ${token.trim()}`;
  }

  /** The reply's JSON. An error reply is thrown as the `KiwiError` that the server raised. */
  async json<T>(call: Call): Promise<T> {
    const response = await this.stream(call);
    return this.#parse(response, call) as Promise<T>;
  }

  /** A successful reply, with its body still to be read. */
  async stream(call: Call): Promise<IncomingMessage> {
    const response = await this.#send(call).catch((error) => this.#fail(error, call));
    if (response.statusCode === 200) return response;
    const { error, code, ...facts } = (await this.#parse(response, call)) as {
      error?: string;
      code?: ErrorCode;
    } & ErrorFacts;
    if (typeof error === "string" && code) throw new KiwiError(code, error, facts);
    return this.#fail(`it answered ${response.statusCode}`, call);
  }

  async #send({ method, path, query = {}, body, headers, patienceMs = 0, signal }: Call): Promise<IncomingMessage> {
    const url = new URL(path, this.#base);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
    const bytes = Buffer.from(body ? JSON.stringify(body) : "");
    const allHeaders = {
      ...this.#headers,
      ...headers,
      "content-type": "application/json",
      "content-length": bytes.length,
    };
    return new Promise((resolve, reject) => {
      const outgoing = request(url, { method, headers: allHeaders, signal, timeout: ANSWER_MS + patienceMs }, resolve);
      outgoing.on("timeout", () => outgoing.destroy(new Error("it did not answer in time")));
      outgoing.on("error", reject).end(bytes);
    });
  }

  async #parse(response: IncomingMessage, call: Call): Promise<unknown> {
    const body = await text(response).catch((error) => this.#fail(error, call));
    try {
      return JSON.parse(body) ?? {};
    } catch {
      return this.#fail(`it answered ${response.statusCode}, but not as kiwi does`, call);
    }
  }

  #fail(cause: unknown, { signal }: Call): never {
    signal?.throwIfAborted();
    const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    throw new KiwiError("unavailable", "server unavailable", { detail: `${this.#base.origin}: ${reason}` });
  }
}
