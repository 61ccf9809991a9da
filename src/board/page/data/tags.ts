/** The tags on claims and files. The filter finds whatever they say. */
import type { Claim, Waiter } from "../../../core/model.js";
import { cloneOf, madeIn } from "../../../core/scope.js";
import { isStale } from "../../../mesh/rules/stale.js";
import type { AuthoredFile } from "./authors.js";
import { idOf } from "./mirror.js";
import { blockingOf } from "./waits.js";

export interface TagText {
  text: string;
  hint?: string;
  tone?: "" | "green" | "amber" | "red" | "outline";
}

export function copyName(worktree: string | null | undefined): string {
  return worktree ? `worktree ${worktree}` : "main checkout";
}

/** Names the copy that a claim applies to. An agent's claim needs none while there is only the main checkout. */
export function placesAmong(claims: Claim[]): (claim: Claim) => string | undefined {
  const copies = [...new Set(claims.map(madeIn))].filter((copy) => copy !== undefined);
  const hasClones = new Set(copies.flatMap((copy) => cloneOf(copy) ?? [])).size > 1;
  return ({ copy, worktree, resource, auto }) => {
    if (resource) return undefined;
    if (copy === undefined) return worktree && `from worktree ${worktree}`;
    const clone = hasClones && cloneOf(copy);
    if (clone) return `clone ${clone.slice(0, 6)}, ${copyName(worktree)}`;
    return worktree || !auto || copies.length > 1 ? copyName(worktree) : undefined;
  };
}

export function claimTags(
  placeOf: (claim: Claim) => string | undefined,
  waiters: Waiter[],
  now: number,
): (claim: Claim) => TagText[] {
  const blocking = blockingOf(waiters);
  return (claim) => {
    const { claimed_by, ticket, status, auto } = claim;
    const waiting = blocking.size > 0 && blocking.get(idOf(claim))?.length;
    const place = placeOf(claim);
    return present([
      waiting && { tone: "amber", text: `${waiting} waiting`, hint: "Others are waiting for it" },
      status && { tone: "red", text: "grace period", hint: "The holder has disconnected, and may still come back" },
      isStale(claim, now) && { tone: "outline", text: "stale", hint: "Held for over 10 minutes, and still valid" },
      ticket && { text: ticket, hint: "Ticket" },
      place && { text: place, hint: "Where the claim applies" },
      claimed_by.includes("/") && { text: "sub-agent", hint: "Works under its parent's claims" },
      auto && { text: "automatic", hint: "Taken by the agent's hook as it edited" },
    ]);
  };
}

export function fileTags({ kind, worktree, home, branches, certain, alternatives, others }: AuthoredFile): TagText[] {
  return present([
    kind && { text: kind, tone: "outline" },
    worktree !== home && { text: copyName(worktree) },
    branches && { text: `on ${branches.join(", ")}`, hint: "Also committed to this branch" },
    !certain && { text: ["uncertain", ...alternatives].join(", or by "), tone: "outline" },
    others.length > 0 && { text: `also ${others.join(", ")}`, tone: "amber" },
  ]);
}

function present(tags: (TagText | false | 0 | "" | undefined)[]): TagText[] {
  return tags.filter((tag): tag is TagText => Boolean(tag));
}
