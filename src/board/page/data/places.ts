import type { Claim } from "../../../core/model.js";
import { cloneOf, madeIn } from "../../../core/scope.js";

/** Names the copy that a claim applies to, in as few words as tell it from the copies of the other claims. */
export function placesAmong(claims: Claim[]): (claim: Claim) => string | undefined {
  const copies = [...new Set(claims.map(madeIn))].filter((copy) => copy !== undefined);
  const hasClones = new Set(copies.flatMap((copy) => cloneOf(copy) ?? [])).size > 1;
  return ({ copy, worktree, resource }) => {
    if (resource) return undefined;
    if (copy === undefined) return worktree && `from worktree ${worktree}`;
    const checkout = worktree ? `worktree ${worktree}` : copies.length > 1 ? "main checkout" : undefined;
    const clone = hasClones && cloneOf(copy);
    return clone ? `clone ${clone.slice(0, 6)}, ${checkout}` : checkout;
  };
}
