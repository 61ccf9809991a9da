import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { KiwiError } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";

/** What a route may ask of its request. */
export interface Incoming {
  readonly method: string;
  /** By its name in lower case. */
  header(name: string): string | undefined;
  query(): Record<string, string[]>;
  /** The body, unless it is past the limit. */
  text(): Promise<string>;
  /** Aborts when the client goes. Making it is slow, so only for requests that last. */
  signal(): AbortSignal;
}

const limitBody = bodyLimit({ maxSize: LIMITS.bodyBytes, onError: tooLarge });

export function incomingOf(c: Context): Incoming {
  return {
    method: c.req.method,
    header: (name) => c.req.header(name) ?? (name === "host" ? new URL(c.req.url).host : undefined),
    query: () => c.req.queries(),
    signal: () => c.req.raw.signal,
    async text(): Promise<string> {
      const length = c.req.header("content-length");
      // The middleware reads through a web stream, which is slow, so it is kept for bodies of unknown length.
      if (length === undefined) await limitBody(c, async () => {});
      else if (Number(length) > LIMITS.bodyBytes) tooLarge();
      return c.req.raw.text();
    },
  };
}

function tooLarge(): never {
  throw new KiwiError("too_large", "body too large", { detail: `the limit is 1 MiB (${LIMITS.bodyBytes} bytes)` });
}
