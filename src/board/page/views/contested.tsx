import type { VNode } from "preact";
import { resourceKey, withoutSlash } from "../../../core/keys.js";
import type { ClaimEvent } from "../../../core/model.js";
import { printable } from "../../../printable.js";
import { asResource, queryFor } from "../data/filter.js";
import { Path, Tag } from "./labels.js";
import { Panel } from "./panel.js";
import { count, number } from "./words.js";

interface Props {
  events: ClaimEvent[];
  isLoading: boolean;
  /** Says that the events do not cover the hour. */
  footer: VNode | false;
  onPick(query: string): void;
}

export function Contested({ events, isLoading, footer, onPick }: Props): VNode {
  const contests = mostContested(events, 5);
  const most = contests[0]?.times ?? 1;
  return (
    <Panel
      id="contested"
      title="Most contested"
      aside={<p class="summary">refusals and waits, last hour</p>}
      isLoading={isLoading}
      emptyText={contests.length === 0 && (footer ? "None in the latest events." : "Nobody has been kept out.")}
      footer={footer}
    >
      <ol>
        {contests.map(({ key, path, resource, times, keptOut }) => (
          <li key={key}>
            <button
              type="button"
              title={printable(`Kept out ${count(keptOut.length, "actor")}: ${keptOut.slice(0, 10).join(", ")}`)}
              onClick={() => onPick(asResource(resource) ?? queryFor(path))}
            >
              <span>
                <Path path={path} /> {resource && <Tag text="resource" />}
              </span>
              <span class="meter" style={{ "--share": (times / most).toFixed(2) }} />
              <span class="times">{number(times)}</span>
            </button>
          </li>
        ))}
      </ol>
    </Panel>
  );
}

interface Contest {
  key: string;
  path: string;
  resource?: string;
  /** Refusals and waits together. */
  times: number;
  keptOut: string[];
}

/** The paths and resources that actors were most often kept off, most first. */
function mostContested(events: ClaimEvent[], most: number): Contest[] {
  const clashes = events.filter(({ op }) => op === "refuse" || op === "wait");
  return [...Map.groupBy(clashes, ({ path, resource }) => (resource ? resourceKey(resource) : withoutSlash(path)))]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, most)
    .map(([key, events]) => ({
      key,
      path: events[0]?.path ?? "",
      resource: events[0]?.resource,
      times: events.length,
      keptOut: [...new Set(events.map(({ actor }) => actor))],
    }));
}
