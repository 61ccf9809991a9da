import { keyOf } from "../../core/keys.js";
import type { Claim } from "../../core/model.js";
import { conflictsWith } from "../../core/queries.js";
import { inAnyClone, madeIn, scopesMeet } from "../../core/scope.js";
import { blockersOrTurn } from "../../core/waiters.js";
import type { View } from "../../store/store.js";
import { hasWritten } from "./authors.js";
import { type Command, copyOf, type Touch, type TouchRequest, type Verdict, verdictFor } from "./commands.js";

/** Sorts the claims of others on these paths into those that refuse the caller and those that only warn it. */
export function findBlockers(view: View, command: Command<TouchRequest>, now: number): Verdict {
  const found = { held: new Map<string, Claim>(), elsewhere: new Map<string, Claim>() };
  const { actor, asFamily } = command;
  const copy = copyOf(command);
  for (const touch of command.touches) {
    const everywhere = conflictsWith(view, { actor, asFamily }, [touch], now);
    // A parent's claim lets it write beside its sub-agent, but not throw the sub-agent's work away.
    const leases =
      touch.kind === "claim"
        ? [
            ...blockersOrTurn(view, { actor, asFamily, copy, auto: true }, [touch], now),
            ...everywhere.filter((claim) => !scopesMeet(claim.copy, copy)),
          ]
        : everywhere;
    for (const claim of leases) {
      const effect = effectOf(view, claim, touch, command, now);
      if (effect) found[effect].set(`${claim.claimed_by}\n${claim.path}`, claim);
    }
  }
  return verdictFor(command, now, { held: [...found.held.values()], elsewhere: [...found.elsewhere.values()] });
}

function effectOf(
  view: View,
  claim: Claim,
  { kind }: Touch,
  request: TouchRequest,
  now: number,
): "held" | "elsewhere" | undefined {
  const { worktree } = request;
  const copy = copyOf(request);
  if (kind === "wipe" || scopesMeet(madeIn(claim) ?? inAnyClone(claim.worktree), copy)) return "held";
  if (claim.copy !== undefined) return kind !== "discard" && claim.auto ? "elsewhere" : undefined;
  // Putting this worktree's copy back as it was harms only someone who has been working on this copy.
  if (kind === "discard") return hasWritten(view, claim.claimed_by, worktree, keyOf(claim), now) ? "held" : undefined;
  return "held";
}
