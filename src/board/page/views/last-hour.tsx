import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Connection } from "../data/connection.js";
import { claimSubject, Filter } from "../data/filter.js";
import { type Stretch, stretchesOf, stretchSubject } from "../data/lanes.js";
import { useSettled } from "./hooks.js";
import { Timeline } from "./timeline.js";

/** A pixel of the timeline is several seconds, so a large one loses nothing by being worked out less often. */
const ITEMS_PER_SECOND_OF_DELAY = 5000;

interface Props {
  connection: Connection;
  query: string;
  footer: VNode | false;
}

/** The timeline reads every event and claim, so it follows the filter only once the typing has paused. */
export function LastHour({ connection, query, footer }: Props): VNode {
  const { mirror, waiters, root, now } = connection;
  const settledQuery = useSettled(query);
  const beat = Math.floor(now / (1000 * (1 + Math.floor(mirror.size / ITEMS_PER_SECOND_OF_DELAY))));
  return useMemo(() => {
    const filter = new Filter(settledQuery, root);
    const matches = (stretch: Stretch): boolean =>
      stretch.claim ? filter.matches(stretch.claim, claimSubject) : filter.matches(stretch, stretchSubject);
    const stretches = stretchesOf(mirror.events, mirror.claimsAt(now), waiters, now).filter(matches);
    return <Timeline stretches={stretches} now={now} isLoading={!mirror.hasHistory} footer={footer} />;
  }, [beat, settledQuery, mirror.hasHistory, mirror.events]);
}
