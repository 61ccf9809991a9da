import type { Client } from "../client/client.js";
import { check } from "../client/operations.js";
import type { Claim } from "../core/model.js";
import type { ChangesContext } from "../work/caller.js";
import { Changes } from "../work/changes.js";
import { gate } from "./ask-gate.js";
import { MOST_MENTIONED } from "./gate.js";

/** The operations on uncommitted changes, with this client's claims and history. */
export function openChanges(claims: Client, context: Omit<ChangesContext, "claims" | "log">): Changes {
  const log: ChangesContext["log"] = (overwrites) =>
    claims.run(gate, { op: "report", touches: [], overwrites: overwrites.slice(0, MOST_MENTIONED) });
  const ofOthers = async (): Promise<Claim[]> =>
    (await claims.run(check, { paths: ["./"] }, { withoutLines: true })).conflicts;
  return new Changes({ ...context, claims: { ofOthers, now: () => claims.now() }, log });
}
