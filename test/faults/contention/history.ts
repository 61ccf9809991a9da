import type { Claim } from "../../../src/index.js";
import { overlap } from "../chance.js";

/** A batch whose holder was told yes at `from`, and first asked to release it at `to`. */
export interface Holding {
  actor: string;
  paths: string[];
  fence: number;
  from: number;
  to: number;
  /** Its release was refused. */
  wasGone: boolean;
}

/** A list of all claims, asked for at `from` and received at `to`. Each claim's note names the paths of its batch. */
export interface Listing {
  claims: Claim[];
  from: number;
  to: number;
}

export function brokenPromises(holdings: Holding[], listings: Listing[]) {
  return [...overlaps(holdings), ...losses(holdings, listings), ...listings.flatMap(flaws)];
}

function* overlaps(holdings: Holding[]) {
  const latest = new Map<string, Holding>();
  for (const holding of holdings.toSorted((a, b) => a.from - b.from)) {
    for (const [path, earlier] of latest) {
      if (!holding.paths.some((own) => overlap(own, path))) continue;
      if (earlier.to > holding.from) yield `overlap: ${earlier.actor} and ${holding.actor} both held ${path}`;
      if (earlier.fence >= holding.fence) yield `the fence of ${path} did not rise for ${holding.actor}`;
    }
    for (const path of holding.paths) latest.set(path, holding);
  }
}

function* losses(holdings: Holding[], listings: Listing[]) {
  for (const { actor, fence, from, to, wasGone } of holdings) {
    const isMissed = (listing: Listing) =>
      listing.from > from &&
      listing.to < to &&
      !listing.claims.some((claim) => claim.claimed_by === actor && claim.fence === fence);
    if (wasGone || listings.some(isMissed)) yield `lost: the acknowledged claim of ${actor}`;
  }
}

function flaws({ claims }: Listing) {
  return claims.flatMap(({ path, claimed_by: actor, note }) => {
    const own = claims.filter((claim) => claim.claimed_by === actor);
    const rival = claims.find((claim) => claim.claimed_by !== actor && overlap(claim.path, path));
    return [
      ...(own.length === note!.split(" ").length ? [] : [`partial batch: ${actor} has ${own.length} of ${note}`]),
      ...(rival ? [`overlap: ${actor} and ${rival.claimed_by} are both listed on ${path}`] : []),
    ];
  });
}
