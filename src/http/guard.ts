import type { Context } from "hono";
import { KiwiError } from "../errors.js";

const LOOPBACK_HOST = /^(?:localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/** Keeps web pages out: one from another origin, and one whose own name has been pointed at this machine. */
export function refuseForeignPages(c: Context): void {
  const host = c.req.header("host") ?? new URL(c.req.url).host;
  const own = LOOPBACK_HOST.exec(host);
  if (!own) throw forbidden("Host", host);
  const origin = c.req.header("origin");
  if (origin === undefined) return;
  const sender = LOOPBACK_HOST.exec(origin.replace(/^https?:\/\//, ""));
  if (!sender || sender[1] !== own[1]) throw forbidden("Origin", origin);
}

function forbidden(header: string, value: string): KiwiError {
  return new KiwiError("forbidden", `foreign ${header}`, { detail: `${value} is not this server on localhost` });
}
