import type { Claim, ClaimEvent, Waiter } from "../../../core/model.js";
import { applyTo, endedBy } from "./mirror.js";

export const HOUR_MS = 3_600_000;
/** Marks that are closer than this could not be told apart, and become one. */
const GRAIN_MS = 15_000;

export type MarkKind = "held" | "waited" | "refused";

/** Something that one actor did over a stretch of time, in milliseconds since 1970. */
export interface Stretch {
  kind: MarkKind;
  actor: string;
  path: string;
  start: number;
  end: number;
  /** The claim that was held, where it is known. */
  claim?: Claim;
}

/** Stretches of one kind that touch. `path` is that of the first. */
export interface Mark extends Stretch {
  count: number;
}

/** Who held, waited for and was refused what. A claim whose start the events do not reach starts where they do. */
export function stretchesOf(events: ClaimEvent[], claims: Claim[], waiters: Waiter[], now: number): Stretch[] {
  const stretches: Stretch[] = [];
  const timeOf = cachedParse();
  const add = (kind: MarkKind, actor: string, path: string, start: string, end?: string, claim?: Claim): void => {
    stretches.push({ kind, actor, path, start: timeOf(start), end: end ? timeOf(end) : now, claim });
  };
  const held = new Map<string, Claim>();
  const waitingSince = new Map<string, string>();
  for (const event of events) {
    const { op, actor, holder, path, at } = event;
    const ended = endedBy(event);
    if (ended) {
      const claim = held.get(ended);
      // An expiry is recorded when it is noticed, which with no server running may be much later.
      const end = op === "expire" && claim ? claim.expires_at : at;
      add("held", holder ?? actor, path, claim?.claimed_at ?? events[0]?.at ?? at, end, claim);
    }
    applyTo(held, event);
    if (op === "refuse") add("refused", actor, path, at, at);
    if (op === "wait") waitingSince.set(actor, at);
    if (op === "unwait") add("waited", actor, path, waitingSince.get(actor) ?? at, at);
  }
  for (const claim of claims) add("held", claim.claimed_by, claim.path, claim.claimed_at, undefined, claim);
  for (const { actor, paths, since } of waiters) add("waited", actor, paths[0] ?? "", since);
  return stretches.filter(({ end }) => end > now - HOUR_MS);
}

/** One actor's stretches, as few enough marks to draw. */
export function marksOf(stretches: Stretch[]): Mark[] {
  const marks: Mark[] = [];
  const latest: Partial<Record<MarkKind, Mark>> = {};
  for (const stretch of stretches.toSorted((a, b) => a.start - b.start)) {
    const mark = latest[stretch.kind];
    // A refusal is a point, so a long run of them stays a row of points.
    if (mark && stretch.start - (mark.kind === "refused" ? mark.start : mark.end) < GRAIN_MS) {
      mark.end = Math.max(mark.end, stretch.end);
      mark.count++;
    } else {
      const started = { ...stretch, count: 1 };
      latest[stretch.kind] = started;
      marks.push(started);
    }
  }
  return marks;
}

/** An hour has few seconds, and many events share each. */
function cachedParse(): (stamp: string) => number {
  const times = new Map<string, number>();
  return (stamp) => {
    if (!times.has(stamp)) times.set(stamp, Date.parse(stamp));
    return times.get(stamp) as number;
  };
}
