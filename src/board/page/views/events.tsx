import type { VNode } from "preact";
import type { ClaimEvent, EventOp } from "../../../core/model.js";
import { Actor, Age, Path } from "./labels.js";
import { Panel, useFirst } from "./panel.js";
import { number, prose } from "./words.js";

const VERBS: Partial<Record<EventOp, string>> = {
  claim: "claimed",
  renew: "renewed",
  release: "released",
  expire: "ran out of time on",
  refuse: "was refused",
  transfer: "handed over",
  move: "moved",
  wait: "queued for",
  unwait: "gave up waiting for",
  overwrite: "overwrote",
  override: "insisted on",
  restore: "restored",
};

interface Props {
  events: ClaimEvent[];
  now: number;
  isLoading: boolean;
  /** Offers the events before these. */
  footer: VNode | false;
}

export function Events({ events, now, isLoading, footer }: Props): VNode {
  const lines = linesOf(events);
  const [shown, more] = useFirst(lines, 10, "event");
  return (
    <Panel
      id="events"
      title="Latest events"
      isLoading={isLoading}
      emptyText={lines.length === 0 && "No events."}
      footer={footer}
    >
      <ol class="feed">
        {shown.map(({ event, times }) => (
          <li key={event.id}>
            <p>
              <Actor name={event.actor} /> <Verb event={event} /> <Path path={event.from ?? event.path} />{" "}
              <span class="muted particulars">{particularsOf(event, times)}</span>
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

function particularsOf(
  { op, path, resource, from, to, holder, forced, worktree, detail }: ClaimEvent,
  times: number,
): string {
  const isAboutWork = op === "overwrite" || op === "override";
  const parts = [
    resource && "resource",
    times > 1 && `${number(times)} times`,
    (from || to) && `to ${to ?? path}`,
    holder && `${forced ? "from" : isAboutWork ? "work of" : "held by"} ${holder}`,
    worktree && `in worktree ${worktree}`,
    detail,
  ];
  return prose(parts.filter(Boolean).join(", "));
}

/** An event, which for a renewal stands for all those of its grant. */
interface Line {
  event: ClaimEvent;
  times: number;
}

/** Newest first. Ledger entries have their own panel, and a wait that is granted shows as a claim. */
function linesOf(events: ClaimEvent[]): Line[] {
  const lines: Line[] = [];
  const renewals = new Map<string, Line>();
  for (const event of events.toReversed()) {
    const { op, outcome, claim } = event;
    if (op === "ledger" || (op === "unwait" && (outcome ?? "granted") === "granted")) continue;
    const grant = op === "renew" && claim && !claim.status && `${claim.fence} ${claim.path}`;
    const line = (grant && renewals.get(grant)) || { event, times: 0 };
    if (line.times++ > 0) continue;
    lines.push(line);
    if (grant) renewals.set(grant, line);
  }
  return lines;
}
