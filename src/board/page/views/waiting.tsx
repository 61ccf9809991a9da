import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Waiter } from "../../../core/model.js";
import { span, timeLeft } from "../../../core/time.js";
import { idOf } from "../data/mirror.js";
import { wantedBy } from "../data/waits.js";
import { Place, ReleaseButton } from "./claim-row.js";
import { Actor, Path } from "./labels.js";
import { Panel, useFirst } from "./panel.js";
import { moment, number } from "./words.js";

export function Waiting({ waiters, now }: { waiters: Waiter[]; now: number }): VNode {
  const [shown, more] = useFirst(waiters, 5, "waiter");
  const aside = waiters.length > 0 && <p class="summary">{number(waiters.length)} queued</p>;
  return (
    <Panel id="waiting" title="Waiting" aside={aside} emptyText={waiters.length === 0 && "Nobody is waiting."}>
      <ol>
        {shown.map((waiter) => (
          <Wait key={waiter.id} waiter={waiter} now={now} />
        ))}
      </ol>
      {more}
    </Panel>
  );
}

function Wait({ waiter, now }: { waiter: Waiter; now: number }): VNode {
  const { actor, since, until } = waiter;
  const paths = useMemo(() => wantedBy(waiter).map(({ path }) => path), [waiter]);
  const [obstacles, more] = useFirst(waiter.blocked_by, 2, "claim");
  return (
    <li class="wait">
      <p>
        <Actor name={actor} /> <span class="muted">wants</span> <Path path={paths[0] ?? ""} />
        {paths.length > 1 && <span class="muted"> and {number(paths.length - 1)} more</span>}
      </p>
      <time dateTime={since} title={`Gives up at ${moment(until)}`}>
        {span(now - Date.parse(since))}
      </time>
      {obstacles.map((claim) => (
        <div key={idOf(claim)} class="obstacle">
          <p>
            <span class="muted">behind</span> <Actor name={claim.claimed_by} />
            {claim.path !== paths[0] && (
              <>
                <span class="muted"> on </span>
                <Path path={claim.path} />
              </>
            )}
            <span class="muted">
              , {claim.status === "waiting" ? "whose turn it is" : `${timeLeft(claim, now)} left`}
            </span>{" "}
            <Place claim={claim} />
          </p>
          {claim.status !== "waiting" && <ReleaseButton claim={claim} />}
        </div>
      ))}
      {more}
    </li>
  );
}
