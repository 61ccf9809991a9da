/** Reading a request. */
import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import * as v from "valibot";
import { CLIENT_BODY_BYTES, HEADERS, PROTOCOL } from "../client/remote/protocol.js";
import { badInput, KiwiError, messageOf } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";

/** What a route may ask of its request. */
export interface Incoming {
  readonly method: string;
  /** By its name in lower case. */
  header(name: string): string | undefined;
  query(): Record<string, string[]>;
  /** The body, unless it is past the limit. */
  text(mostBytes: number): Promise<string>;
  /** Aborts when the client goes. Making it is slow, so only for requests that last. */
  signal(): AbortSignal;
}

export function incomingOf(c: Context): Incoming {
  return {
    method: c.req.method,
    header: (name) => c.req.header(name) ?? (name === "host" ? new URL(c.req.url).host : undefined),
    query: () => c.req.queries(),
    signal: () => c.req.raw.signal,
    async text(maxSize): Promise<string> {
      const onError = (): never => {
        const detail = `the limit is ${maxSize / 1024 / 1024} MiB (${maxSize} bytes)`;
        throw new KiwiError("too_large", "body too large", { detail });
      };
      const length = c.req.header("content-length");
      // The middleware reads through a web stream, which is slow, so it is kept for bodies of unknown length.
      if (length === undefined) await bodyLimit({ maxSize, onError })(c, async () => {});
      else if (Number(length) > maxSize) onError();
      return c.req.raw.text();
    },
  };
}

export function isFromOwnClient(request: Incoming): boolean {
  return request.header(HEADERS.protocol) === PROTOCOL;
}

/** The body as JSON, whatever its `Content-Type`. With `mayBeEmpty`, no body gives `undefined`. */
export async function readJson(request: Incoming, mayBeEmpty = false): Promise<unknown> {
  const isWrapped = isFromOwnClient(request);
  try {
    const text = await request.text(isWrapped ? CLIENT_BODY_BYTES : LIMITS.bodyBytes);
    if (text === "" && mayBeEmpty) return undefined;
    return isWrapped ? JSON.parse(text).request : JSON.parse(text);
  } catch (error) {
    throw error instanceof KiwiError ? error : badInput("invalid body", messageOf(error));
  }
}

/** The query or the body as the schema types it, or a `bad_input` error that names the first field that is wrong. */
export async function readInput(request: Incoming, schema: v.GenericSchema): Promise<unknown> {
  const isQuery = request.method === "GET" || request.method === "HEAD";
  const summary = isQuery ? "invalid query" : "invalid body";
  const input = isQuery ? readQuery(request, schema) : await readJson(request, schema.type === "optional");
  if (Array.isArray(input)) throw badInput(summary, "expected a JSON object, got a list");
  // A null field is one that was left out, as it is to a Go server.
  const fields: Record<string, unknown> = Object(input);
  if (typeof input === "object") for (const name in fields) fields[name] ??= undefined;
  const result = v.safeParse(schema, input, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = v.getDotPath(issue);
  if (field && issue.input === undefined) throw badInput(`${field} is required`);
  throw badInput(summary, `${field ?? "body"}: ${issue.message.slice(0, 200)}`);
}

/** The first value of each parameter, or all of them where the schema asks for a list. */
function readQuery(request: Incoming, schema: v.GenericSchema): unknown {
  const { entries } = schema as v.ObjectSchema<v.ObjectEntries, undefined>;
  const given = Object.entries(request.query());
  return Object.fromEntries(given.map(([name, all]) => [name, entries[name]?.type === "array" ? all : all[0]]));
}
