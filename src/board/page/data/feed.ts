import type { ClaimEvent } from "../../../core/model.js";

/** An event, which for a renewal stands for all those of its grant. */
export interface Line {
  event: ClaimEvent;
  times: number;
}

/** Newest first. Ledger entries have their own panel, and a wait that is granted shows as a claim. */
export function linesOf(events: ClaimEvent[]): Line[] {
  const lines: Line[] = [];
  const renewals = new Map<string, Line>();
  for (const event of events.toReversed()) {
    const { op, outcome, claim } = event;
    if (op === "ledger" || (op === "unwait" && (outcome ?? "granted") === "granted")) continue;
    const grant = op === "renew" && claim && !claim.status && `${claim.fence} ${claim.path}`;
    const line = (grant && renewals.get(grant)) || { event, times: 0 };
    if (line.times++ > 0) continue;
    lines.push(line);
    if (grant) renewals.set(grant, line);
  }
  return lines;
}
