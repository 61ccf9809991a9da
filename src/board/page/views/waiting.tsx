import type { VNode } from "preact";
import type { Claim, Waiter } from "../../../core/model.js";
import { span, timeLeft } from "../../../core/time.js";
import { idOf } from "../data/mirror.js";
import { ReleaseButton } from "./claim-row.js";
import { Actor, Path } from "./names.js";
import { Panel, useFirst } from "./panel.js";
import { moment, number } from "./words.js";

interface Shared {
  now: number;
  onRelease(claim: Claim): void;
}

export function Waiting({ waiters, ...shared }: Shared & { waiters: Waiter[] }): VNode {
  const [shown, more] = useFirst(waiters, 5, "waiter");
  const aside = waiters.length > 0 && <p class="summary">{number(waiters.length)} in line</p>;
  return (
    <Panel id="waiting" title="Waiting" aside={aside} emptyText={waiters.length === 0 && "Nobody is waiting."}>
      <ol>
        {shown.map((waiter) => (
          <Wait key={`${waiter.actor} ${waiter.since} ${waiter.paths[0]}`} waiter={waiter} {...shared} />
        ))}
      </ol>
      {more}
    </Panel>
  );
}

function Wait({ waiter, now, onRelease }: Shared & { waiter: Waiter }): VNode {
  const { actor, paths, since, until } = waiter;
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
            <span class="muted">, {timeLeft(claim, now)} left</span>
          </p>
          <ReleaseButton claim={claim} onRelease={onRelease} />
        </div>
      ))}
      {more}
    </li>
  );
}
