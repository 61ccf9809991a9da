import type { Engine } from "../client/engine.js";
import type { Claim, Target } from "../core/model.js";
import { begin } from "../mesh/rules/claim.js";
import { toTarget } from "../workspace/paths.js";

export interface Ticket {
  ticket: string;
  targets: Target[];
  worktree?: string;
}

/** Mesh's `begin` for a caller that has no way to write in the ledger, and so is never refused for not doing so. */
export async function beginTicket(
  engine: Engine,
  actor: string,
  { ticket, targets, worktree }: Ticket,
): Promise<Claim[]> {
  return (await engine.run(begin, { actor, targets: targets.map(toTarget), details: { ticket, worktree } })).claims;
}
