/** Who makes a request, and whether it may come in at all. */
import { isUtf8 } from "node:buffer";
import { personName } from "../agents/identity.js";
import {
  invalidToken,
  nameUnderToken,
  type Permission,
  type Principal,
  requireOwnName,
  requirePermission,
  unauthorized,
} from "../auth/permissions.js";
import { hashOf, looksLikeToken } from "../auth/secrets.js";
import { tokenByHash } from "../auth/tokens.js";
import { actorName } from "../core/actors.js";
import { KiwiError } from "../core/errors.js";
import type { Incoming } from "./incoming.js";
import type { ServerState } from "./state.js";

const LOOPBACK_HOST = /^(?:localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/**
 * Throws if the request may not go on; otherwise says who makes it, if anyone is named.
 * A caller without a token may not use a name that has one. `checksNameLater` leaves that check to the operation.
 */
export async function admit(
  request: Incoming,
  server: ServerState,
  permission: Permission | "public",
  checksNameLater = false,
): Promise<Principal | undefined> {
  const { engine, options } = server;
  refuseForeignPages(request, options.auth);
  if (permission === "public") return undefined;
  const header = request.header("x-actor");
  const name = header ? actorName(headerText(header)) : undefined;
  const asFamily = request.header("x-actor-family") === "true" || undefined;
  const hash = bearerHash(request, options.auth);
  if (hash === undefined) {
    if (options.auth) throw unauthorized("token required", "send Authorization: Bearer TOKEN, or set KIWI_TOKEN");
    const caller = name === undefined ? undefined : { actor: name, asFamily };
    if (caller && !checksNameLater) await engine.look((view, now) => requireOwnName(view, caller, now));
    return caller;
  }
  const caller = await engine
    .look((view, now) => {
      const token = tokenByHash(view, hash, now);
      if (!token) throw invalidToken();
      const bearer = { actor: nameUnderToken(token, name ?? token.name), asFamily, token };
      if (bearer.actor !== token.name) requireOwnName(view, bearer, now);
      return bearer;
    })
    .catch(server.hideCause);
  if (options.auth && caller.token.mintedAnonymously) {
    throw unauthorized("invalid token", "its session was opened without a token, and this server requires one");
  }
  requirePermission(caller, permission);
  return caller;
}

/**
 * For a public route that tells more to those who could see the claims: the token's actor or, where no token is needed,
 * the person who runs the server. Never throws.
 */
export async function trustedName(request: Incoming, server: ServerState): Promise<string | undefined> {
  if (!server.options.auth) return personName(process.env);
  return (await admit(request, server, "read").catch(() => undefined))?.actor;
}

/**
 * The secret goes no further than this. Another scheme is left to the proxy that asked for it, and where no token is
 * needed, so is a key that is not of kiwi's form, such as the one that a KiwiFS client sends.
 */
function bearerHash(request: Incoming, auth: boolean | undefined): string | undefined {
  const header = request.header("authorization");
  if (!header || !/^bearer(\s|$)/i.test(header)) return undefined;
  const key = header.slice("bearer".length).trim();
  return auth || looksLikeToken(key) ? hashOf(key) : undefined;
}

/** A header arrives as one character a byte. curl sends UTF-8, and `fetch` Latin-1. */
function headerText(value: string): string {
  if (!/[\x80-\xff]/.test(value)) return value;
  const bytes = Buffer.from(value, "latin1");
  return isUtf8(bytes) ? bytes.toString() : value;
}

/**
 * Keeps web pages out: cross-origin requests, and DNS rebinding.
 * With `auth` the second kind has no token to send, so the server may go by any name.
 */
function refuseForeignPages(request: Incoming, auth: boolean | undefined): void {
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
