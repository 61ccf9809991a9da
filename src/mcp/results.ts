import type { CallToolResult } from "@modelcontextprotocol/server";
import { KiwiError, messageOf } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import { sanitizeClaim, sanitizeLoss, sentences, shortened } from "../core/quoting.js";
import { describeClaims, describeLoss } from "../core/refusals.js";
import { printable } from "../printable.js";
import type { Status } from "../work/api.js";

/** More than this would crowd out the model's own work. */
const MOST_LISTED = 200;
/** How the local store and a server refuse a caller without a name. A model can set no header, only the argument. */
const NO_ACTOR = ["actor is required", "X-Actor header required"];

/** Runs a tool. Its result is given both as data and as JSON text, and a refusal as an error result. */
export async function resultOf(work: () => Promise<object>, now: () => number = Date.now): Promise<CallToolResult> {
  try {
    const body = { ...(await work()) };
    return { content: [{ type: "text", text: printable(JSON.stringify(body)) }], structuredContent: body };
  } catch (error) {
    const content = [{ type: "text" as const, text: explain(error, now()) }];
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

/** What a wait says of the files that changed meanwhile. */
export function changedFiles(files: string[]): { changed: string[]; advice: string } {
  const more = files.length > MOST_LISTED ? `, and ${files.length - MOST_LISTED} more,` : "";
  return {
    changed: files.slice(0, MOST_LISTED),
    advice: `The files under "changed"${more} were changed while you waited. Read them again before you edit them.`,
  };
}

/** Paths, names and notes come from other actors, so they are cut short and quoted. */
function explain(error: unknown, now: number): string {
  if (error instanceof KiwiError && NO_ACTOR.includes(error.summary)) {
    return 'actor is required: give your name as "actor", and the same one in every call';
  }
  if (!(error instanceof KiwiError) || error.code === "deadlock" || !error.facts.conflicts?.length) {
    return printable(messageOf(error));
  }
  const { conflicts, lost } = error.facts;
  const holders = describeClaims(conflicts.map(sanitizeClaim), now);
  return sentences(error.summary, lost && describeLoss(sanitizeLoss(lost)), holders, adviceOn(error));
}

function adviceOn({ code, facts }: KiwiError): string {
  if (code !== "conflict") return "Leave it to its holder";
  if (!facts.timed_out) return "Work on something else, or call kiwi_claim with wait to join the queue";
  return "This call's wait ran out. Work on something else, or repeat the call now: you keep your place in the queue";
}
