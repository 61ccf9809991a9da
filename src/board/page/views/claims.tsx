import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Claim } from "../../../core/model.js";
import { printable } from "../../../printable.js";
import { byPath, type Group, groupClaims } from "../data/groups.js";
import { idOf } from "../data/mirror.js";
import { GROUPINGS, type Grouping } from "../data/view.js";
import { ClaimRow, Rows } from "./claim-row.js";
import { Actor } from "./labels.js";
import { Panel, useFirst } from "./panel.js";
import { count, number } from "./words.js";

interface Shared {
  now: number;
  grouping: Grouping;
}

interface Props extends Shared {
  claims: Claim[];
  /** Before the filter. */
  total: number;
  onGrouping(grouping: Grouping): void;
}

export function Claims({ claims, total, onGrouping, ...shared }: Props): VNode {
  const { grouping } = shared;
  const { isLatest } = useContext(Rows);
  const [groups, more] = useFirst(groupClaims(claims, grouping), 12, grouping, (group) => group.claims.some(isLatest));
  const actors = new Set(claims.map((claim) => claim.claimed_by)).size;
  const aside = (
    <>
      <p class="summary">
        {claims.length < total ? `${number(claims.length)} of ${number(total)}` : number(total)}
        {actors > 0 && `, by ${count(actors, "actor")}`}
      </p>
      <fieldset class="segments" aria-label="Group by">
        {GROUPINGS.map((name) => (
          <label key={name}>
            <input type="radio" name="by" checked={name === grouping} onChange={() => onGrouping(name)} />
            {name}
          </label>
        ))}
      </fieldset>
    </>
  );
  return (
    <Panel id="claims" title="Claims" aside={aside} emptyText={claims.length === 0 && "Every file is free."}>
      <div class="groups">
        {groups.map((group) => (
          <ClaimGroup key={`${grouping} ${group.name}`} group={group} {...shared} />
        ))}
        {more}
      </div>
    </Panel>
  );
}

function ClaimGroup({ group, ...shared }: Shared & { group: Group }): VNode {
  const { name } = group;
  const [claims, more] = useFirst(group.claims.toSorted(byPath), 8, "claim", useContext(Rows).isLatest);
  return (
    <div class="group">
      <h3>
        {shared.grouping === "actor" ? (
          <Actor name={name} />
        ) : (
          <span class={shared.grouping}>{printable(name) || "No ticket"}</span>
        )}
        <span class="muted">{number(group.claims.length)}</span>
      </h3>
      <ul>
        {claims.map((claim) => (
          <ClaimRow
            key={idOf(claim)}
            claim={claim}
            within={shared.grouping === "folder" ? name : ""}
            now={shared.now}
          />
        ))}
      </ul>
      {more}
    </div>
  );
}

export function Resources({ claims, now }: { claims: Claim[]; now: number }): VNode {
  const [shown, more] = useFirst(claims.toSorted(byPath), 5, "resource", useContext(Rows).isLatest);
  return (
    <Panel id="resources" title="Resources" emptyText={claims.length === 0 && "Every resource is free."}>
      <ul>
        {shown.map((claim) => (
          <ClaimRow key={idOf(claim)} claim={claim} now={now} />
        ))}
      </ul>
      {more}
    </Panel>
  );
}
