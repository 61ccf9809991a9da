import { isSubAgentOf } from "../../core/actors.js";
import { leasesOfFamily } from "../../core/leases.js";
import type { Claim } from "../../core/model.js";
import { releaseWhere } from "../../core/release.js";
import { isLive } from "../../core/time.js";
import type { Draft, View } from "../../store/store.js";
import { type Command, type Ending, type Verdict, verdictFor } from "./commands.js";

type EndCommand = Command<{ of: Ending }>;

/** Releases what does not outlast this ending. Agents report endings late, twice or never, so it can be repeated. */
export function end(draft: Draft, command: EndCommand, now: number): Verdict {
  releaseWhere(draft, command.actor, endedBy(command), now);
  return verdictFor(command, now);
}

export function endsAnything(view: View, command: EndCommand, now: number): boolean {
  const ends = endedBy(command);
  return leasesOfFamily(view, command.actor).some((lease) => isLive(lease, now) && ends(lease));
}

function endedBy({ actor, of }: EndCommand): (claim: Claim) => boolean {
  return ({ claimed_by: holder, auto, hold }) => {
    // Sub-agents may work on in the background after their parent's turn.
    if (holder !== actor && (of === "turn" || !isSubAgentOf(holder, actor))) return false;
    // A hold belongs to a process that is still running, and that will release it.
    return of === "session" ? hold === undefined : auto === true;
  };
}
