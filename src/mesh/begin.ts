import { callerOf, operation } from "../client/operation.js";
import { refuseGlobs, resolvePaths, targetsAt } from "../workspace/paths.js";
import { begin } from "./rules/claim.js";
import * as schemas from "./schemas.js";

/** Mesh's `begin` for the MCP tool. Its caller has no way to write in the ledger, and so is never refused for that. */
export const beginTicket = operation({
  route: "POST /api/kiwi/begin",
  summary: "Claim files and start a ticket, for a kiwi mcp that works through this server",
  permission: "claim",
  request: (s) =>
    s.object({
      ticketId: schemas.ticketId,
      paths: schemas.files,
      create: s.maybe(s.boolean(), "Only from kiwi's own client: some do not exist in its checkout."),
    }),
  reply: (s) => s.object({ claims: s.claims }),
  resolve({ ticketId, paths }, workspace, style) {
    const resolved = resolvePaths(workspace, paths, style);
    refuseGlobs(resolved);
    return { ticketId, paths: resolved.map(({ path }) => path), create: resolved.some(({ exists }) => !exists) };
  },
  isRepeatable: () => true,
  async run({ ticketId, paths, create }, context) {
    const details = { ticket: ticketId, create: create || undefined, worktree: context.origin.worktree };
    const targets = targetsAt(context.workspace, paths);
    const { actor, copy } = callerOf(context);
    return { claims: (await context.engine.run(begin, { actor, copy, targets, details })).claims };
  },
});
