import type { View } from "../../store/store.js";
import { type Caller, excludes } from "../actors.js";
import { listClaims } from "../queries.js";
import { type Verdict, verdictFor } from "./commands.js";

const MOST_NAMED = 5;

/** What others hold, for an agent that is starting. */
export function brief(view: View, caller: Caller, now: number): Verdict {
  const others = listClaims(view, {}, now).filter((claim) => excludes(claim.claimed_by, caller));
  return verdictFor(caller, now, { held: others.slice(0, MOST_NAMED), more: Math.max(0, others.length - MOST_NAMED) });
}
