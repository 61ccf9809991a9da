import type { Claim } from "../../../core/model.js";
import { folderOf } from "./paths.js";
import type { Grouping } from "./view.js";

export interface Group {
  /** Empty for the claims that have no ticket. */
  name: string;
  claims: Claim[];
}

const NAME_OF: Record<Grouping, (claim: Claim) => string> = {
  folder: ({ path }) => folderOf(path) || "./",
  actor: ({ claimed_by }) => claimed_by,
  ticket: ({ ticket }) => ticket ?? "",
};

/** By name, so that rows stay where they are while claims come and go. The nameless group comes last. */
export function groupClaims(claims: Claim[], grouping: Grouping): Group[] {
  const groups = Map.groupBy(claims, NAME_OF[grouping]);
  const names = [...groups.keys()].filter(Boolean).sort();
  if (groups.has("")) names.push("");
  return names.map((name) => ({ name, claims: groups.get(name) ?? [] }));
}

export function byPath(a: Claim, b: Claim): number {
  return a.path < b.path ? -1 : a.path > b.path ? 1 : a.fence - b.fence;
}
