import { KiwiError } from "../core/errors.js";
import type { Incoming } from "./incoming.js";

const LOOPBACK_HOST = /^(?:localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/**
 * Keeps web pages out: one from another origin, and one whose own name has been pointed at this machine.
 * With `auth` the second kind has no token to send, so the server may go by any name.
 */
export function refuseForeignPages(request: Incoming, { auth }: { auth?: boolean }): void {
  const host = request.header("host") ?? "";
  if (!auth && !LOOPBACK_HOST.test(host)) {
    throw forbidden("Host", `${host} is not this server on localhost. Other names need kiwi serve --auth`);
  }
  const origin = request.header("origin");
  if (origin === undefined || isOriginOf(host, origin)) return;
  // A proxy may put the name that the browser used here. A page cannot: kiwi never allows a preflight.
  const forwarded = auth && request.header("x-forwarded-host")?.split(",")[0];
  if (!forwarded || !isOriginOf(forwarded.trim(), origin)) throw forbidden("Origin", `${origin} is not this server`);
}

function isOriginOf(host: string, origin: string): boolean {
  const sender = URL.parse(origin);
  const own = sender && /^https?:$/.test(sender.protocol) && URL.parse(`${sender.protocol}//${host}`);
  if (!own) return false;
  const areLoopback = LOOPBACK_HOST.test(own.host) && LOOPBACK_HOST.test(sender.host);
  return own.port === sender.port && (areLoopback || own.hostname === sender.hostname);
}

function forbidden(header: string, detail: string): KiwiError {
  return new KiwiError("forbidden", `foreign ${header}`, { detail });
}
