/** Who makes a request, and whether they may. */
import { isUtf8 } from "node:buffer";
import { type Principal, requireScope } from "../auth/permissions.js";
import { hashOf } from "../auth/secrets.js";
import { independentSubAgentOf, type Token, tokenByHash, tokenOwnerOf } from "../auth/tokens.js";
import { actorName, type Caller, isAtOrBelow } from "../core/actors.js";
import { KiwiError } from "../core/errors.js";
import type { View } from "../store/store.js";
import type { Incoming } from "./incoming.js";
import { refuseForeignPages } from "./origin-check.js";
import type { Service } from "./service.js";

/** What a route asks of its caller. A public one shows nothing of the claims. */
export type Scope = "public" | "read:board" | "write:claim";

/**
 * Every route starts here. Throws if the request may not go on; otherwise says who makes it, if anyone is named.
 * With `onlyCommits`, the route promises to act only by a commit of `service.claimsOf(caller)`. That checks a bare name
 * as it decides, so no read is spent on it here.
 */
export async function admit(
  request: Incoming,
  service: Service,
  scope: Scope,
  onlyCommits = false,
): Promise<Principal | undefined> {
  refuseForeignPages(request, service.options);
  if (scope === "public") return undefined;
  const header = request.header("x-actor");
  const name = header ? actorName(headerText(header)) : undefined;
  const asFamily = request.header("x-actor-family") === "true" || undefined;
  const hash = bearerHash(request);
  if (hash !== undefined) {
    const caller = await service.lookForStranger((view, now) => bearerOf(view, hash, { name, asFamily }, now));
    if (service.options.auth && caller.token?.unvouched) {
      throw unauthorized("invalid token", "its session was opened without a token, and this server requires one");
    }
    requireScope(caller, scope);
    return caller;
  }
  if (service.options.auth) throw unauthorized("token required", "send Authorization: Bearer TOKEN, or set KIWI_TOKEN");
  if (name === undefined) return undefined;
  const caller = { actor: name, asFamily };
  if (!onlyCommits) await service.engine.look((view, now) => requireStanding(view, caller, now));
  return caller;
}

/** For a public route that tells more to those who could see the claims. Never throws. */
export async function isTrusted(request: Incoming, service: Service): Promise<boolean> {
  return !service.options.auth || admit(request, service, "read:board").then(Boolean, () => false);
}

/** Throws unless the caller may go by its name in this state: its token is still good, and the name is no other's. */
export function requireStanding(view: View, { actor, token }: Principal, now: number): void {
  if (token && !tokenByHash(view, token.hash, now)) throw invalidToken();
  const guardian = tokenOwnerOf(view, actor, now);
  if (guardian === undefined || guardian === token?.name) return;
  throw nameHasToken(token, `send the token of ${guardian} to act as ${actor}, or use another name`);
}

/** For a change that is made on behalf of the caller's sub-agents as well, and so reaches their claims. */
export function requireStandingForFamily(view: View, { actor, token }: Principal, now: number): void {
  const subAgent = independentSubAgentOf(view, actor, now);
  if (subAgent) throw nameHasToken(token, `${actor} cannot act for ${subAgent}, which has its own. Use another name`);
}

/** The actor that a name stands for when it comes with a token: the token's own, or a sub-agent of it. */
export function nameUnder(token: Token, name: string): string {
  return isAtOrBelow(name, token.name) ? name : `${token.name}/${name}`;
}

export function invalidToken(): KiwiError {
  return unauthorized("invalid token", "it is unknown, has expired or was revoked. Ask for a new one");
}

export function unauthorized(summary: string, detail: string): KiwiError {
  return new KiwiError("unauthorized", summary, { detail });
}

function nameHasToken(token: Token | undefined, detail: string): KiwiError {
  return new KiwiError(token ? "forbidden" : "unauthorized", "that name has a token", { detail });
}

function bearerOf(view: View, hash: string, said: { name?: string } & Omit<Caller, "actor">, now: number): Principal {
  const token = tokenByHash(view, hash, now);
  if (!token) throw invalidToken();
  const caller = { actor: nameUnder(token, said.name ?? token.name), asFamily: said.asFamily, token };
  if (caller.actor !== token.name) requireStanding(view, caller, now);
  return caller;
}

/** The secret goes no further than this. Another scheme is left to the proxy that asked for it. */
function bearerHash(request: Incoming): string | undefined {
  const header = request.header("authorization");
  return header && /^bearer(\s|$)/i.test(header) ? hashOf(header.slice("bearer".length).trim()) : undefined;
}

/** A header arrives as one character a byte. curl sends UTF-8, and `fetch` Latin-1. */
function headerText(value: string): string {
  if (!/[\x80-\xff]/.test(value)) return value;
  const bytes = Buffer.from(value, "latin1");
  return isUtf8(bytes) ? bytes.toString() : value;
}
