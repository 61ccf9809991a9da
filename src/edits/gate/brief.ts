import { type Caller, excludes } from "../../core/actors.js";
import { countersOf } from "../../core/counters.js";
import { listClaims } from "../../core/queries.js";
import type { View } from "../../store/store.js";
import { type Verdict, verdictFor } from "./commands.js";

const MOST_NAMED = 5;
/** Finding the oldest means reading them all, which past this would hold up the start of every agent. */
const MOST_READ = 1000;

/** What others hold, for an agent that is starting. */
export function brief(view: View, caller: Caller, now: number): Verdict {
  const { leases } = countersOf(view);
  if (leases > MOST_READ) return verdictFor(caller, now, { more: leases });
  const others = listClaims(view, {}, now).filter((claim) => excludes(claim.claimed_by, caller));
  return verdictFor(caller, now, { held: others.slice(0, MOST_NAMED), more: Math.max(0, others.length - MOST_NAMED) });
}
