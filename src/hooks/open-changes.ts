import type { Client } from "../client/client.js";
import type { ChangesContext } from "../work/caller.js";
import { Changes } from "../work/changes.js";
import { gate } from "./ask-gate.js";
import { MOST_MENTIONED } from "./gate.js";

/** The operations on uncommitted changes, with this client's claims and history. */
export function openChanges(claims: Client, context: Omit<ChangesContext, "claims" | "log">): Changes {
  const log: ChangesContext["log"] = (overwrites) =>
    claims.run(gate, { op: "report", touches: [], overwrites: overwrites.slice(0, MOST_MENTIONED) });
  return new Changes({ ...context, claims, log });
}
