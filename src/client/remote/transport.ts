/** Requests to a kiwi server, or to the first that answers of several on one store. */
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { badInput, type ErrorCode, type ErrorFacts, inDoubt, KiwiError } from "../../core/errors.js";
import { VERSION } from "../../version.js";
import type { Method } from "../operation.js";
import { exchange, type Manner, NoAnswer, withPulse } from "./exchange.js";
import { HEADERS, PROTOCOL } from "./protocol.js";

/** For all the servers together. An agent gives its hook 15 s. */
const ANSWER_MS = 10_000;
/** A server that works answers within this, if only to say that its store is down. */
const REPEAT_AFTER_MS = 5000;
/** One of several servers is passed over after this long without a sign of life, and tried again last. */
const FIRST_SIGN_MS = 1000;
/** Less than this between two clocks cannot be told from the time that an answer takes. */
const LEAST_OFFSET_MS = 1000;

export interface HttpCall {
  method: Method;
  /** From the server's URL, such as `api/kiwi/claims`. */
  path: string;
  query?: object;
  /** It is given what is left of `patienceMs`, since a second try waits only for that long. */
  body?(patienceMs: number): object;
  headers?: Record<string, string>;
  /** A change that may be sent again when no answer came, or one that may not. Absent for a read. */
  change?: "repeatable" | "once";
  /** Take an answer from any version of kiwi. */
  isAnyVersion?: boolean;
  /** How long the server may rightly stay silent. */
  patienceMs?: number;
  signal?: AbortSignal;
}

export class Transport {
  /** How far the server's clock is ahead of this one, as of its last answer. */
  clockOffsetMs = 0;
  /** The one that answered last comes first. */
  #servers: URL[];
  readonly #headers: Record<string, string> = { [HEADERS.protocol]: PROTOCOL };

  /** `url` may be several, with commas between them. */
  constructor({ url, token }: { url: string; token?: string }) {
    const urls = url.split(",").filter((one) => one.trim());
    this.#servers = (urls.length > 0 ? urls : [url]).map(baseOf);
    if (token?.trim()) this.#headers.authorization = bearer(token.trim());
  }

  /** The reply's JSON. An error reply is thrown as the `KiwiError` that the server raised. */
  json<T>(call: HttpCall): Promise<T> {
    return this.#failOver(call, readJson) as Promise<T>;
  }

  /** A successful reply, with its body still to be read. */
  stream(call: HttpCall): Promise<IncomingMessage> {
    return this.#failOver(call, async (response) => response);
  }

  async #failOver<T>(first: HttpCall, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const startedAt = performance.now();
    const tries = this.#servers.map((server, _, all) => ({ server, isHurried: all.length > 1 }));
    const failures = new Map<URL, NoAnswer | KiwiError>();
    let isInDoubt = false;
    for (let next = tries.shift(); next; next = tries.shift()) {
      const { server, isHurried } = next;
      const elapsedMs = Math.floor(performance.now() - startedAt);
      const call = { ...first, patienceMs: Math.max(0, (first.patienceMs ?? 0) - elapsedMs) };
      const leftMs = Math.min(ANSWER_MS, ANSWER_MS + (first.patienceMs ?? 0) - elapsedMs);
      if (leftMs <= 0) break;
      // The servers that were passed over share what is left of the time.
      const firstSignMs = isHurried ? FIRST_SIGN_MS : Math.ceil(leftMs / (tries.length + 1));
      try {
        return await read(await this.#ask(server, call, this.#manner(call, firstSignMs, leftMs)));
      } catch (error) {
        call.signal?.throwIfAborted();
        if (!isOutage(error)) throw error;
        failures.set(server, error);
        isInDoubt ||= !!call.change && (error instanceof NoAnswer ? error.wasSent : !!error.facts.in_doubt);
        const kind = error instanceof NoAnswer && error.kind;
        if (kind === "stale") tries.unshift(next);
        else this.#servers = [...this.#servers.filter((other) => other !== server), server];
        if (kind === "silent" && isHurried) tries.push({ server, isHurried: false });
        if (isInDoubt && call.change === "once") break;
        // Servers that failed before a long wait may be back, as when they are restarted in turn.
        if (call.patienceMs && performance.now() - startedAt - elapsedMs > REPEAT_AFTER_MS) {
          const untried = (other: URL): boolean => other !== server && !tries.some((one) => one.server === other);
          tries.push(...this.#servers.filter(untried).map((other) => ({ server: other, isHurried: true })));
        }
      }
    }
    throw summaryOf(failures, isInDoubt);
  }

  #manner(call: HttpCall, firstSignMs: number, leftMs: number): Manner {
    const mayRepeat = call.change !== "once";
    const isAlone = this.#servers.length === 1;
    const answerMs = mayRepeat && !isAlone ? Math.min(REPEAT_AFTER_MS, leftMs) : ANSWER_MS;
    const silenceMs = answerMs + (call.patienceMs ?? 0);
    if (!isAlone) return { deferBody: "always", firstSignMs, silenceMs };
    return { deferBody: mayRepeat ? "never" : "on-used-socket", firstSignMs: silenceMs, silenceMs };
  }

  async #ask(server: URL, call: HttpCall, manner: Manner): Promise<IncomingMessage> {
    const { method, path, query = {}, signal } = call;
    const url = new URL(path, server);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const body = Buffer.from(call.body ? JSON.stringify(call.body(call.patienceMs ?? 0)) : "");
    const headers = { ...this.#headers, ...call.headers, "content-type": "application/json" };
    const request = { ...manner, url, method, headers, body, signal };
    const response = await (call.patienceMs && this.#servers.length > 1
      ? withPulse(server, request)
      : exchange(request));
    const time = Number(response.headers[HEADERS.time]);
    if (time) this.clockOffsetMs = Math.abs(time - Date.now()) < LEAST_OFFSET_MS ? 0 : time - Date.now();
    const isUnderstood = Boolean(time) || call.isAnyVersion;
    if (response.statusCode === 200 && isUnderstood) return response;
    const { error, code, ...facts } = (await readJson(response)) as { error?: string; code?: ErrorCode } & ErrorFacts;
    if (typeof error !== "string" || !code) throw strangeAnswer(response);
    if (!isUnderstood && (code === "bad_input" || code === "not_found")) {
      throw new NoAnswer(`it runs another version of kiwi. Upgrade it to ${VERSION}, which this is`, false);
    }
    throw new KiwiError(code, error, facts);
  }
}

function bearer(token: string): string {
  if (/^[ -~]+$/.test(token)) return `Bearer ${token}`;
  throw badInput("invalid token", "it holds a character that no token has. Copy it whole from kiwi token create");
}

function baseOf(url: string): URL {
  const base = `${url.trim().replace(/\/+$/, "")}/`;
  if (/^https?:\/\//i.test(base) && URL.canParse(base)) return new URL(base);
  const shown = url.replace(/^(\s*\w+:\/\/)?.*@/s, "$1***@");
  throw badInput("invalid url", `expected one like http://localhost:3333, got ${JSON.stringify(shown)}`);
}

async function readJson(response: IncomingMessage): Promise<unknown> {
  const body = await text(response).catch((error) => Promise.reject(new NoAnswer(error, true)));
  try {
    return JSON.parse(body) ?? {};
  } catch {
    throw strangeAnswer(response);
  }
}

/** A gateway's error may hide a change that went through. */
function strangeAnswer({ statusCode = 0 }: IncomingMessage): NoAnswer {
  const advice = `. Check the URL, and that the server runs this version of kiwi (${VERSION})`;
  const mayHaveRun = [200, 500, 502, 504].includes(statusCode);
  return new NoAnswer(`it answered ${statusCode}, but not as kiwi does${statusCode === 200 ? advice : ""}`, mayHaveRun);
}

function isOutage(error: unknown): error is NoAnswer | KiwiError {
  return error instanceof NoAnswer || (error instanceof KiwiError && error.code === "unavailable");
}

function summaryOf(failures: Map<URL, NoAnswer | KiwiError>, isInDoubt: boolean): KiwiError {
  const [first] = failures.values();
  if (failures.size === 1 && first instanceof KiwiError && isInDoubt === !!first.facts.in_doubt) return first;
  const detail = [...failures].map(([server, error]) => `${server.origin}: ${error.message}`).join("; ");
  if (isInDoubt) return inDoubt(detail, "server unavailable");
  return new KiwiError("unavailable", "server unavailable", { detail });
}
