import { excludes } from "../../core/actors.js";
import { keyOf } from "../../core/keys.js";
import type { Claim } from "../../core/model.js";
import { blockersOf, conflictsWith } from "../../core/queries.js";
import type { View } from "../../store/store.js";
import { hasWritten } from "./authors.js";
import { type Command, type Touch, type TouchRequest, type Verdict, verdictFor } from "./commands.js";
import { standInsOn } from "./stand-ins.js";

/** Sorts the claims of others on these paths into those that refuse the caller and those that only warn it. */
export function findBlockers(view: View, command: Command<TouchRequest>, now: number): Verdict {
  const found = { held: new Map<string, Claim>(), elsewhere: new Map<string, Claim>() };
  for (const touch of command.touches) {
    // A parent's claim lets it write beside its sub-agent, but not throw the sub-agent's work away.
    const leases = (touch.kind === "claim" ? blockersOf : conflictsWith)(view, command, [touch], now);
    const standIns = standInsOn(view, touch, now).filter((claim) => excludes(claim.claimed_by, command));
    for (const claim of [...leases, ...standIns]) {
      const effect = effectOf(view, claim, touch, command.worktree, now);
      if (effect) found[effect].set(`${claim.claimed_by}\n${claim.path}`, claim);
    }
  }
  return verdictFor(command, now, { held: [...found.held.values()], elsewhere: [...found.elsewhere.values()] });
}

function effectOf(
  view: View,
  claim: Claim,
  { kind }: Touch,
  worktree: string | undefined,
  now: number,
): "held" | "elsewhere" | undefined {
  if (claim.worktree === worktree || kind === "wipe") return "held";
  // Putting this worktree's copy back as it was harms only someone who has been working on this copy.
  if (kind === "discard") return hasWritten(view, claim.claimed_by, worktree, keyOf(claim), now) ? "held" : undefined;
  return claim.auto ? "elsewhere" : "held";
}
