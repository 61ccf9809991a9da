import type { VNode } from "preact";
import type { ClaimEvent, EventOp } from "../../../core/model.js";
import { Actor, Path } from "./names.js";
import { Panel, useFirst } from "./panel.js";
import { age, moment, prose } from "./words.js";

const MOST_KEPT = 200;

/** The ops that are listed. Ledger entries have their own panel, and the end of a wait shows as a claim or a refusal. */
const VERBS: Partial<Record<EventOp, string>> = {
  claim: "claimed",
  renew: "renewed",
  release: "released",
  expire: "ran out of time on",
  refuse: "was refused",
  transfer: "handed over",
  move: "moved",
  wait: "queued for",
  restore: "restored",
};

export function Events({ events, now }: { events: ClaimEvent[]; now: number }): VNode {
  const latest = events
    .filter(({ op }) => VERBS[op])
    .slice(-MOST_KEPT)
    .reverse();
  const [shown, more] = useFirst(latest, 10, "event");
  return (
    <Panel id="events" title="Latest events" emptyText={latest.length === 0 && "No events."}>
      <ol class="feed">
        {shown.map((event) => (
          <li key={event.id}>
            <p>
              <Actor name={event.actor} /> <Verb event={event} /> <Path path={event.from ?? event.path} />{" "}
              <span class="muted particulars">{particularsOf(event)}</span>
            </p>
            <Age at={event.at} now={now} />
          </li>
        ))}
      </ol>
      {more}
    </Panel>
  );
}

function Verb({ event: { op, forced, claim } }: { event: ClaimEvent }): VNode {
  if (forced) return <span class="verb forced">forced free</span>;
  return <span class={`verb op-${op}`}>{op === "renew" && claim?.status ? "went away holding" : VERBS[op]}</span>;
}

export function Age({ at, now }: { at: string; now: number }): VNode {
  return (
    <time dateTime={at} title={moment(at)}>
      {age(now - Date.parse(at))}
    </time>
  );
}

function particularsOf({ path, from, to, holder, forced, detail }: ClaimEvent): string | undefined {
  if (from || to) return prose(`to ${to ?? path}`);
  if (holder) return prose(`${forced ? "from" : "held by"} ${holder}`);
  return detail && prose(detail);
}
