import type { VNode } from "preact";
import { printable } from "../../../printable.js";
import { HOUR_MS, type Mark, type MarkKind, marksOf, type Stretch } from "../data/lanes.js";
import { Actor, colourOf } from "./names.js";
import { Panel, useFirst } from "./panel.js";
import { clock, count, number } from "./words.js";

const KINDS: MarkKind[] = ["held", "waited", "refused"];
const TICKS = ["60m ago", "45m", "30m", "15m", "now"];

interface Props {
  stretches: Stretch[];
  now: number;
  /** Set if the hour had more events than the board keeps. */
  completeFrom: string | undefined;
}

export function Timeline({ stretches, now, completeFrom }: Props): VNode {
  const lanes = Map.groupBy(stretches, ({ actor }) => actor);
  const [actors, more] = useFirst([...lanes.keys()].sort(), 12, "actor");
  const aside = (
    <>
      {completeFrom && <p class="summary">too busy to show all before {clock(Date.parse(completeFrom))}</p>}
      <p class="legend">
        {KINDS.map((kind) => (
          <span key={kind}>
            <i class={`mark ${kind}`} /> {kind}
          </span>
        ))}
      </p>
    </>
  );
  return (
    <Panel id="timeline" title="Last hour" aside={aside} emptyText={lanes.size === 0 && "Nothing in the last hour."}>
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
  return (
    <li style={colourOf(actor)}>
      <Actor name={actor} />
      <div class="track" role="img" aria-label={label}>
        {marksOf(stretches).map((mark) => (
          <i
            key={`${mark.kind} ${mark.start}`}
            class={`mark ${mark.kind}`}
            style={{ "--from": before(mark.start), "--to": before(mark.end) }}
            title={describe(mark)}
          />
        ))}
      </div>
    </li>
  );
}

function describe({ kind, path, count, start, end }: Mark): string {
  const when = kind === "refused" ? `at ${clock(start)}` : `from ${clock(start)} to ${clock(end)}`;
  return `${printable(path)}${count > 1 ? ` and ${number(count - 1)} more` : ""}: ${kind} ${when}`;
}
