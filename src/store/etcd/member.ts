import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { json } from "node:stream/consumers";
import { messageOf } from "../../core/errors.js";
import type { Settings } from "./settings.js";

/** gRPC status codes, which the gateway passes on. */
const CODES = { invalidArgument: 3, denied: 7, exhausted: 8, precondition: 9, outOfRange: 11, unauthenticated: 16 };
const STALE_TOKEN = /invalid auth token|revision of auth store is old/;

export class EtcdError extends Error {
  /** The request may have been carried out, or may yet be. */
  readonly mayHaveRun: boolean;
  /** Every member would say the same. */
  readonly isFinal: boolean;
  /** etcd has reached its quota. The request is over, but the one that filled the database was carried out. */
  readonly isFull: boolean;

  constructor(message: string, { mayHaveRun = false, isFinal = false, isFull = false } = {}) {
    super(message);
    this.mayHaveRun = mayHaveRun;
    this.isFinal = isFinal;
    this.isFull = isFull;
  }
}

/** Requests to one member of the cluster, logged in if there is a user. Each failure is an `EtcdError`. */
export class Member {
  readonly origin: string;
  readonly #user: Settings["user"];
  readonly #agent: http.Agent;
  #token: string | undefined;

  constructor(origin: string, { user, secureContext }: Settings) {
    this.origin = origin;
    this.#user = user;
    this.#agent = secureContext
      ? new https.Agent({ keepAlive: true, secureContext })
      : new http.Agent({ keepAlive: true });
  }

  /** Gives up after `silenceMs` without a byte. */
  async call<Reply>(route: string, body: string, silenceMs: number): Promise<Reply> {
    if (this.#user && !this.#token) await this.#logIn(silenceMs);
    try {
      return await this.#read(await this.#post(route, body, { timeout: silenceMs }));
    } catch (error) {
      if (!STALE_TOKEN.test(messageOf(error))) throw error;
      await this.#logIn(silenceMs);
      return this.#read(await this.#post(route, body, { timeout: silenceMs }));
    }
  }

  /** A reply that goes on, one line of JSON at a time, until `signal` aborts. */
  stream(route: string, body: string, signal: AbortSignal): Promise<IncomingMessage> {
    return this.#post(route, body, { signal });
  }

  close(): void {
    this.#agent.destroy();
  }

  async #logIn(silenceMs: number): Promise<void> {
    this.#token = undefined;
    try {
      const response = await this.#post("auth/authenticate", JSON.stringify(this.#user), { timeout: silenceMs });
      this.#token = (await this.#read<{ token: string }>(response)).token;
    } catch (error) {
      throw new EtcdError(messageOf(error), { isFinal: (error as EtcdError).isFinal });
    }
  }

  #post(route: string, body: string, options: http.RequestOptions): Promise<IncomingMessage> {
    // A member that has no leader then refuses at once, where it would otherwise wait for one.
    const headers = { "grpc-metadata-hasleader": "true", ...(this.#token && { authorization: this.#token }) };
    const { request } = this.#agent instanceof https.Agent ? https : http;
    return new Promise((resolve, reject) => {
      const url = `${this.origin}/v3/${route}`;
      const outgoing = request(url, { ...options, method: "POST", headers, agent: this.#agent }, resolve);
      let isConnected = outgoing.reusedSocket;
      if (!isConnected) {
        const event = request === https.request ? "secureConnect" : "connect";
        outgoing.on("socket", (socket) => socket.once(event, () => (isConnected = true)));
      }
      outgoing.on("timeout", () => outgoing.destroy(new Error("no answer")));
      outgoing.on("error", (error) => {
        const cause = error instanceof AggregateError ? error.errors[0] : error;
        reject(new EtcdError(messageOf(cause), { mayHaveRun: isConnected }));
      });
      outgoing.end(body);
    });
  }

  async #read<Reply>(response: IncomingMessage): Promise<Reply> {
    const reply = await json(response).catch(() => undefined);
    if (response.statusCode === 200 && reply) return reply as Reply;
    const { message, code = 0 } = (reply ?? {}) as { message?: string; code?: number };
    if (!message) throw new EtcdError(`it answered ${response.statusCode}, but not as etcd does`, { mayHaveRun: true });
    const isFinal = Object.values(CODES).includes(code);
    if (message.includes("database space exceeded")) {
      const remedy = "Compact and defragment etcd or raise its quota, then run etcdctl alarm disarm";
      throw new EtcdError(`${message}. ${remedy}`, { isFinal, isFull: true });
    }
    const wasRefused = (isFinal && code !== CODES.exhausted) || message === "etcdserver: no leader";
    throw new EtcdError(message, { mayHaveRun: !wasRefused, isFinal });
  }
}
