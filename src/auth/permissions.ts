/** What scopes and roles allow. A caller with no token got in on loopback, and is a generator with the default scopes. */

import type { Caller } from "../core/actors.js";
import { KiwiError } from "../core/errors.js";
import { DEFAULT_SCOPES, type Token, type TokenScope } from "./tokens.js";

/** A caller that `admit` has let in. */
export interface Principal extends Caller {
  token?: Token;
}

export const DELEGATION =
  "an orchestrator hands files to sub-agents. POST /api/mesh/session with a subAgentName, and claim with the token that it gives";

export class WrongRole extends KiwiError {
  constructor() {
    super("forbidden", "only a generator can claim", { detail: DELEGATION });
  }
}

/** `admin` includes the other scopes. */
export function hasScope(caller: Principal | undefined, scope: TokenScope): boolean {
  const scopes = caller?.token?.scopes ?? DEFAULT_SCOPES;
  return scopes.includes(scope) || scopes.includes("admin");
}

export function requireScope(caller: Principal | undefined, scope: TokenScope): void {
  if (hasScope(caller, scope)) return;
  throw new KiwiError("forbidden", `missing scope ${scope}`, {
    detail: `this needs a token made with --scope ${scope}`,
    required_scope: scope,
  });
}

export function requireRightToClaim(caller: Principal | undefined): void {
  requireScope(caller, "write:claim");
  if (caller?.token?.role === "orchestrator") throw new WrongRole();
}
