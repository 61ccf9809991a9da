import type { VNode } from "preact";
import type { ClaimEvent } from "../../../core/model.js";
import { printable } from "../../../printable.js";
import { mostContested } from "../data/contested.js";
import { Path } from "./names.js";
import { Panel } from "./panel.js";
import { count, number } from "./words.js";

export function Contested({ events, onPick }: { events: ClaimEvent[]; onPick(path: string): void }): VNode {
  const contests = mostContested(events, 5);
  const most = contests[0]?.times ?? 1;
  return (
    <Panel
      id="contested"
      title="Most contested"
      aside={<p class="summary">refusals and waits, last hour</p>}
      emptyText={contests.length === 0 && "Nobody has been kept out."}
    >
      <ol>
        {contests.map(({ path, times, keptOut }) => (
          <li key={path}>
            <button
              type="button"
              title={printable(`Kept out ${count(keptOut.length, "actor")}: ${keptOut.slice(0, 10).join(", ")}`)}
              onClick={() => onPick(path)}
            >
              <Path path={path} />
              <span class="meter" style={{ "--share": (times / most).toFixed(2) }} />
              <span class="times">{number(times)}</span>
            </button>
          </li>
        ))}
      </ol>
    </Panel>
  );
}
