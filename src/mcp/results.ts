import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Status } from "../changes/api.js";
import { KiwiError, messageOf } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import { claimRefusal, shortened } from "../edits/messages.js";
import { printable } from "../printable.js";

/** More than this would crowd out the model's own work. */
const MOST_LISTED = 200;

/** Runs a tool. Its result is given both as data and as JSON text, and a refusal as an error result. */
export async function resultOf(work: () => Promise<object>): Promise<CallToolResult> {
  try {
    const body = { ...(await work()) };
    return { content: [{ type: "text", text: printable(JSON.stringify(body)) }], structuredContent: body };
  } catch (error) {
    const content = [{ type: "text" as const, text: explain(error) }];
    if (!(error instanceof KiwiError)) return { isError: true, content };
    const { summary, code, facts } = error;
    const conflicts = facts.conflicts && listed(facts.conflicts).claims;
    return { isError: true, content, structuredContent: { error: summary, code, conflicts, lost: facts.lost } };
  }
}

/** Others' claims, cut to what a model can use. */
export function listed(claims: Claim[]): { claims: Claim[]; omitted?: number } {
  return {
    claims: claims
      .slice(0, MOST_LISTED)
      .map((claim) => (claim.note ? { ...claim, note: shortened(claim.note) } : claim)),
    omitted: claims.length > MOST_LISTED ? claims.length - MOST_LISTED : undefined,
  };
}

export function listedStatus(status: Status): Status & { omitted?: number } {
  const [changes, lost] = [status.changes.slice(0, MOST_LISTED), status.lost.slice(0, MOST_LISTED)];
  const omitted = status.changes.length - changes.length + status.lost.length - lost.length;
  return { ...status, changes, lost, omitted: omitted || undefined };
}

function explain(error: unknown): string {
  const namesOthers = error instanceof KiwiError && error.code !== "deadlock" && error.facts.conflicts?.length;
  return namesOthers ? claimRefusal(error, Date.now()) : printable(messageOf(error));
}
