import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { LIMITS } from "../../../core/limits.js";
import { stamp } from "../../../core/time.js";
import type { Connection } from "../data/connection.js";
import { claimText, Filter } from "../data/filter.js";
import { HOUR_MS, type Stretch, stretchesOf } from "../data/lanes.js";
import { useSettled } from "./hooks.js";
import { Timeline } from "./timeline.js";

/** A pixel of the timeline is several seconds, so a large one loses nothing by being worked out less often. */
const ITEMS_PER_SECOND_OF_DELAY = 5000;

/** The timeline reads every event and claim, so it follows the filter only once the typing has paused. */
export function LastHour({ connection, query, now }: { connection: Connection; query: string; now: number }): VNode {
  const { mirror, waiters, hasHistory } = connection;
  const settledQuery = useSettled(query);
  const beat = Math.floor(now / (1000 * (1 + Math.floor(mirror.size / ITEMS_PER_SECOND_OF_DELAY))));
  return useMemo(() => {
    const { events } = mirror;
    const filter = new Filter(settledQuery);
    const matches = (stretch: Stretch): boolean =>
      stretch.claim
        ? filter.matches(stretch.claim, claimText)
        : filter.matches(stretch, ({ actor, path }) => [actor, path]);
    const claims = mirror.claimsAt(now);
    const oldest = events.length >= LIMITS.historyEvents ? events[0]?.at : undefined;
    return (
      <Timeline
        stretches={stretchesOf(events, claims, waiters, now).filter(matches)}
        now={now}
        completeFrom={oldest && oldest > stamp(now - HOUR_MS) ? oldest : undefined}
      />
    );
  }, [beat, settledQuery, hasHistory]);
}
