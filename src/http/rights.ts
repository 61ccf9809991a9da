/** What scopes and roles allow. A caller with no token got in on loopback, and is a generator with the default scopes. */
import { KiwiError } from "../errors.js";
import type { Caller } from "../rules/actors.js";
import { DEFAULT_SCOPES, type Token, type TokenScope } from "../rules/tokens.js";

/** A caller that `admit` has let in. */
export interface Admitted extends Caller {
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
export function hasScope(caller: Admitted | undefined, scope: TokenScope): boolean {
  const scopes = caller?.token?.scopes ?? DEFAULT_SCOPES;
  return scopes.includes(scope) || scopes.includes("admin");
}

export function requireScope(caller: Admitted | undefined, scope: TokenScope): void {
  if (hasScope(caller, scope)) return;
  throw new KiwiError("forbidden", `missing scope ${scope}`, {
    detail: `this needs a token made with --scope ${scope}`,
    required_scope: scope,
  });
}

export function requireRightToClaim(caller: Admitted | undefined): void {
  requireScope(caller, "write:claim");
  if (caller?.token?.role === "orchestrator") throw new WrongRole();
}
