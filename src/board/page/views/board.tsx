import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { isResource } from "../../../core/keys.js";
import type { Claim } from "../../../core/model.js";
import { stamp } from "../../../core/time.js";
import { conflictSubject } from "../data/authors.js";
import type { Connection } from "../data/connection.js";
import { claimSubject, entrySubject, eventSubject, type Filter, waiterSubject } from "../data/filter.js";
import { HOUR_MS } from "../data/lanes.js";
import type { View } from "../data/view.js";
import { Rows } from "./claim-row.js";
import { Claims, Resources } from "./claims.js";
import { Conflicts } from "./conflicts.js";
import { Contested } from "./contested.js";
import { Events } from "./events.js";
import { Here } from "./here.js";
import { useShortcuts } from "./hooks.js";
import { Ledger } from "./ledger.js";
import { Lost } from "./lost.js";
import { Older } from "./older.js";
import { focusPanel, IsFiltered } from "./panel.js";
import { LastHour } from "./timeline.js";
import { Waiting } from "./waiting.js";

interface Props {
  connection: Connection;
  /** The live ones, on paths and resources. */
  claims: Claim[];
  /** Shown while nothing has ever happened. */
  welcome: VNode;
  filter: Filter;
  view: View;
  onView(change: Partial<View>): void;
  onPick(query: string): void;
}

/** Every panel, each with what the filter leaves of its data. */
export function Board({ connection, claims, welcome, filter, view, onView, onPick }: Props): VNode {
  useShortcuts({ "]": () => focusPanel(1), "[": () => focusPanel(-1) });
  const { tagsOf } = useContext(Rows);
  const { mirror, waiters, status, statusFailure, now } = connection;
  const { agents = [], changes = [], lost = [], conflicts = [], problems = [] } = status ?? {};
  const { ledger, hasHistory, hasOlder } = mirror;
  const isNew = [claims, mirror.events, ledger, agents, lost, conflicts].every((list) => list.length === 0);
  const here = <Here status={status} failure={statusFailure} filter={filter} now={now} />;
  if (isNew && hasHistory && (status || statusFailure)) {
    return (
      <IsFiltered value={filter.isOn}>
        {(changes.length > 0 || problems.length > 0 || statusFailure) && here}
        {welcome}
      </IsFiltered>
    );
  }

  const { paths = [], resources = [] } = Object.groupBy(claims, (claim) => (isResource(claim) ? "resources" : "paths"));
  const events = filter.keep(mirror.events, eventSubject);
  const hourAgo = stamp(now - HOUR_MS);
  const older = hasOlder && <Older connection={connection} />;
  const restOfHour = (mirror.events[0]?.at ?? "") >= hourAgo && older;

  return (
    <IsFiltered value={filter.isOn}>
      <div class="columns">
        <div class="column">
          {here}
          <Claims
            claims={filter.keep(paths, claimSubject, tagsOf)}
            total={paths.length}
            now={now}
            grouping={view.grouping}
            onGrouping={(grouping) => onView({ grouping })}
          />
          <LastHour connection={connection} filter={filter} footer={restOfHour} />
          {ledger.length > 0 && <Ledger entries={filter.keep(ledger, entrySubject)} now={now} />}
        </div>
        <div class="column">
          {lost.length > 0 && <Lost losses={lost} filter={filter} now={now} />}
          {conflicts.length > 0 && <Conflicts conflicts={filter.keep(conflicts, conflictSubject)} />}
          {resources.length > 0 && <Resources claims={filter.keep(resources, claimSubject, tagsOf)} now={now} />}
          <Waiting waiters={filter.keep(waiters, waiterSubject)} now={now} />
          <Contested
            events={events.filter(({ at }) => at >= hourAgo)}
            isLoading={!hasHistory}
            footer={restOfHour}
            onPick={onPick}
          />
          <Events events={events} now={now} isLoading={!hasHistory} footer={older} />
        </div>
      </div>
    </IsFiltered>
  );
}
