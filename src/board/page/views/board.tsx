import type { VNode } from "preact";
import type { Claim } from "../../../core/model.js";
import { stamp } from "../../../core/time.js";
import type { Connection } from "../data/connection.js";
import { claimText, entryText, eventText, Filter, type View, waiterText } from "../data/filter.js";
import { HOUR_MS } from "../data/lanes.js";
import { Claims } from "./claims.js";
import { Contested } from "./contested.js";
import { Events } from "./events.js";
import { LastHour } from "./last-hour.js";
import { Ledger } from "./ledger.js";
import { IsFiltered } from "./panel.js";
import { Waiting } from "./waiting.js";

interface Props {
  connection: Connection;
  /** Shown while there has never been a claim. */
  welcome: VNode;
  now: number;
  view: View;
  onView(change: Partial<View>): void;
  onRelease(claim: Claim): void;
}

/** Every panel, each with what the filter leaves of its data. */
export function Board({ connection, welcome, now, view, onView, onRelease }: Props): VNode | null {
  const { mirror, waiters, hasHistory } = connection;
  const { ledger } = mirror;
  const claims = mirror.claimsAt(now);
  if (claims.length + mirror.events.length + ledger.length === 0) return hasHistory ? welcome : null;

  const filter = new Filter(view.query);
  const events = filter.keep(mirror.events, eventText);
  const hourAgo = stamp(now - HOUR_MS);

  return (
    <IsFiltered value={view.query.trim() !== ""}>
      <div class="columns">
        <div class="column">
          <Claims
            claims={filter.keep(claims, claimText)}
            total={claims.length}
            waiters={waiters}
            now={now}
            grouping={view.grouping}
            onGrouping={(grouping) => onView({ grouping })}
            onRelease={onRelease}
          />
          <LastHour connection={connection} query={view.query} now={now} />
          {ledger.length > 0 && <Ledger entries={filter.keep(ledger, entryText)} now={now} />}
        </div>
        <div class="column">
          <Waiting waiters={filter.keep(waiters, waiterText)} now={now} onRelease={onRelease} />
          <Contested events={events.filter(({ at }) => at >= hourAgo)} onPick={(query) => onView({ query })} />
          <Events events={events} now={now} />
        </div>
      </div>
    </IsFiltered>
  );
}
