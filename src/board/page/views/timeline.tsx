import type { VNode } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { span } from "../../../core/time.js";
import { printable } from "../../../printable.js";
import type { Connection } from "../data/connection.js";
import { claimSubject, type Filter } from "../data/filter.js";
import { HOUR_MS, type MarkKind, marksOf, type Stretch, stretchesOf, stretchSubject } from "../data/lanes.js";
import { Rows } from "./claim-row.js";
import { useSettled } from "./hooks.js";
import { Actor, colourOf, Path } from "./labels.js";
import { Panel, useFirst } from "./panel.js";
import { clock, count, number } from "./words.js";

const KINDS: MarkKind[] = ["held", "waited", "refused"];
const TICKS = ["60m ago", "45m", "30m", "15m", "now"];

interface Props {
  stretches: Stretch[];
  now: number;
  isLoading: boolean;
  footer: VNode | false;
}

function Timeline({ stretches, now, isLoading, footer }: Props): VNode {
  const lanes = Map.groupBy(stretches, ({ actor }) => actor);
  const [actors, more] = useFirst([...lanes.keys()].sort(), 12, "actor");
  const aside = (
    <p class="legend">
      {KINDS.map((kind) => (
        <span key={kind}>
          <i class={`mark ${kind}`} /> {kind}
        </span>
      ))}
    </p>
  );
  return (
    <Panel
      id="timeline"
      title="Last hour"
      aside={aside}
      isLoading={isLoading}
      footer={footer}
      emptyText={lanes.size === 0 && "Nothing in the last hour."}
    >
      <ul class="lanes">
        {actors.map((actor) => (
          <Lane key={actor} actor={actor} stretches={lanes.get(actor) ?? []} now={now} />
        ))}
      </ul>
      <p class="axis" aria-hidden="true">
        {TICKS.map((tick) => (
          <span key={tick}>{tick}</span>
        ))}
      </p>
      {more}
    </Panel>
  );
}

function Lane({ actor, stretches, now }: { actor: string; stretches: Stretch[]; now: number }): VNode {
  const { held = [], waited = [], refused = [] } = Object.groupBy(stretches, ({ kind }) => kind);
  const label = `${count(held.length, "claim")}, ${count(waited.length, "wait")}, ${count(refused.length, "refusal")}`;
  const before = (time: number): string => `${(Math.min(1, Math.max(0, (now - time) / HOUR_MS)) * 100).toFixed(1)}%`;
  const [isOpen, setOpen] = useState(false);
  return (
    <li style={colourOf(actor)}>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Actor name={actor} />
          <div class="track" role="img" aria-label={label}>
            {marksOf(stretches).map((mark) => (
              <i
                key={`${mark.kind} ${mark.start}`}
                class={`mark ${mark.kind}`}
                style={{ "--from": before(mark.start), "--to": before(mark.end) }}
                title={`${printable(mark.path)}${mark.count > 1 ? ` and ${number(mark.count - 1)} more` : ""}: ${describe(mark)}`}
              />
            ))}
          </div>
        </summary>
        {isOpen && <Stretches stretches={stretches} />}
      </details>
    </li>
  );
}

/** A lane in words, newest first. */
function Stretches({ stretches }: { stretches: Stretch[] }): VNode {
  const [shown, more] = useFirst(
    stretches.toSorted((a, b) => b.start - a.start),
    8,
    "line",
  );
  return (
    <div class="stretches">
      <ol>
        {shown.map((stretch, position) => (
          <li key={position}>
            <Path path={stretch.path} /> <span class="muted">{describe(stretch)}</span>
          </li>
        ))}
      </ol>
      {more}
    </div>
  );
}

function describe({ kind, start, end, blocker }: Stretch): string {
  const time = kind === "refused" ? `at ${clock(start)}` : `${span(end - start)} from ${clock(start)}`;
  return printable(`${kind} ${time}${blocker ? `, behind ${blocker}` : ""}`);
}

/** A pixel of the timeline is several seconds, so a large one loses nothing by being worked out less often. */
const ITEMS_PER_SECOND_OF_DELAY = 5000;

interface LastHourProps {
  connection: Connection;
  filter: Filter;
  footer: VNode | false;
}

/** The timeline reads every event and claim, so it follows the filter only once the typing has paused. */
export function LastHour({ connection, filter: typed, footer }: LastHourProps): VNode {
  const { mirror, waiters, now } = connection;
  const filter = useSettled(typed);
  const { tagsOf } = useContext(Rows);
  const beat = Math.floor(now / (1000 * (1 + Math.floor(mirror.size / ITEMS_PER_SECOND_OF_DELAY))));
  return useMemo(() => {
    const matches = (stretch: Stretch): boolean =>
      stretch.claim ? filter.matches(stretch.claim, claimSubject, tagsOf) : filter.matches(stretch, stretchSubject);
    const stretches = stretchesOf(mirror.events, mirror.claimsAt(now), waiters, now).filter(matches);
    return <Timeline stretches={stretches} now={now} isLoading={!mirror.hasHistory} footer={footer} />;
  }, [beat, filter, mirror.hasHistory, mirror.events]);
}
