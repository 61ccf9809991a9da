import type { Claim, ClaimEvent, Waiter } from "../../../core/model.js";
import { append } from "../../../maps.js";
import { asResource, type Subject } from "./filter.js";
import { endedBy, idOf, sourceOf } from "./mirror.js";
import { wantedBy } from "./waits.js";

export const HOUR_MS = 3_600_000;
/** Marks that are closer than this could not be told apart, and become one. */
const GRAIN_MS = 15_000;

export type MarkKind = "held" | "waited" | "refused";

/** Something that one actor did over a stretch of time, in milliseconds since 1970. */
export interface Stretch {
  kind: MarkKind;
  actor: string;
  path: string;
  resource?: string;
  start: number;
  end: number;
  /** The claim that was held, where it is known. */
  claim?: Claim;
  /** Who was in the way. */
  blocker?: string;
}

/** Stretches of one kind that touch. `path` is that of the first. */
export interface Mark extends Stretch {
  count: number;
}

/** Who held, waited for and was refused what in the last hour. */
export function stretchesOf(events: ClaimEvent[], claims: Claim[], waiters: Waiter[], now: number): Stretch[] {
  const refusals = events.filter(({ op }) => op === "refuse").map((event) => keptOut("refused", event));
  return [...holds(events, claims, now), ...waits(events, waiters, now), ...refusals].filter(
    ({ end }) => end > now - HOUR_MS,
  );
}

export function stretchSubject({ actor, path, resource, blocker }: Stretch): Subject {
  return { paths: resource ? [] : [path], texts: [actor, asResource(resource), blocker] };
}

/** A move ends one stretch and starts another. A claim whose start the events do not reach starts where they do. */
function holds(events: ClaimEvent[], claims: Claim[], now: number): Stretch[] {
  const stretches: Stretch[] = [];
  const open = new Map<string, Stretch>();
  const begin = (claim: Claim, at: string): Stretch => {
    const { claimed_by: actor, path, resource } = claim;
    const stretch: Stretch = { kind: "held", actor, path, resource, start: timeOf(at), end: now, claim };
    stretches.push(stretch);
    return stretch;
  };
  // An expiry is recorded when it is noticed, which with no server running may be much later.
  const finish = (stretch: Stretch, time: number): void => {
    stretch.end = stretch.claim ? Math.min(time, timeOf(stretch.claim.expires_at)) : time;
  };
  for (const event of events) {
    const { actor, holder, path, resource, at, claim, from } = event;
    const [left, time] = [endedBy(event) ?? sourceOf(event), timeOf(at)];
    const before = left ? open.get(left) : undefined;
    if (left && !before) {
      const start = timeOf(events[0]?.at ?? at);
      if (claim && from) finish(begin({ ...claim, path: from }, claim.claimed_at), time);
      else stretches.push({ kind: "held", actor: holder ?? actor, path, resource, start, end: time });
    } else if (left && before && before.claim?.fence !== claim?.fence) {
      // With the same fence, it is the other half of a swap, and has only just arrived.
      finish(before, time);
      open.delete(left);
    }
    if (!claim) continue;
    const current = open.get(idOf(claim));
    if (current && (event.op === "renew" || event.op === "restore")) current.claim = claim;
    else {
      if (current) finish(current, time);
      open.set(idOf(claim), begin(claim, from ? at : claim.claimed_at));
    }
  }
  for (const claim of claims) if (!open.delete(idOf(claim))) begin(claim, claim.claimed_at);
  for (const stretch of open.values()) finish(stretch, now);
  return stretches;
}

/** A wait has a stretch for each path that it was kept off. */
function waits(events: ClaimEvent[], waiters: Waiter[], now: number): Stretch[] {
  const stretches: Stretch[] = [];
  const open = new Map<string, Stretch[]>();
  for (const event of events) {
    // Events from format 1 have no `wait_id`.
    const { op, actor, wait_id: id = actor, waited_ms: length, at } = event;
    if (op === "wait") append(open, id, keptOut("waited", event));
    if (op !== "unwait") continue;
    const begun = open.get(id) ?? [{ ...keptOut("waited", event), start: timeOf(at) - (length ?? 0) }];
    for (const wait of begun) stretches.push({ ...wait, end: length === undefined ? timeOf(at) : wait.start + length });
    open.delete(id);
  }
  for (const waiter of waiters) {
    const { id, actor, since } = waiter;
    const begun =
      open.get(id) ??
      wantedBy(waiter).flatMap(({ path, resource, blocker }) =>
        blocker ? keptOut("waited", { actor, path, resource, holder: blocker.claimed_by, at: since }) : [],
      );
    for (const wait of begun) stretches.push({ ...wait, end: now });
  }
  return stretches;
}

function keptOut(kind: MarkKind, { actor, path, resource, holder, at }: Omit<ClaimEvent, "id" | "op">): Stretch {
  return { kind, actor, path, resource, blocker: holder, start: timeOf(at), end: timeOf(at) };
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

const times = new Map<string, number>();

/** An hour has few seconds, and many events share each. */
function timeOf(stamp: string): number {
  if (times.size > 20_000) times.clear();
  if (!times.has(stamp)) times.set(stamp, Date.parse(stamp));
  return times.get(stamp) as number;
}
