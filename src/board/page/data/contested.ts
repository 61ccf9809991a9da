import type { ClaimEvent } from "../../../core/model.js";

export interface Contest {
  path: string;
  isResource: boolean;
  /** Refusals and waits together. */
  times: number;
  keptOut: string[];
}

/** The paths and resources that actors were most often kept off, most first. */
export function mostContested(events: ClaimEvent[], most: number): Contest[] {
  const clashes = events.filter(({ op }) => op === "refuse" || op === "wait");
  return [...Map.groupBy(clashes, ({ path }) => path)]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, most)
    .map(([path, events]) => ({
      path,
      isResource: events.every(({ resource }) => resource),
      times: events.length,
      keptOut: [...new Set(events.map(({ actor }) => actor))],
    }));
}
