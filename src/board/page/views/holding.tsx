/** What the dialogs say of a claim that they were opened on. */
import type { VNode } from "preact";
import { overlap, resourceKey } from "../../../core/keys.js";
import type { Claim } from "../../../core/model.js";
import { scopesMeet } from "../../../core/scope.js";
import { span } from "../../../core/time.js";
import { keyFor } from "../data/paths.js";
import { Place } from "./claim-row.js";
import type { Host } from "./dialog.js";
import { Actor, Note, Path } from "./labels.js";

export const ENDED = "That claim has ended";

/** The same grant as it stands now, unless it has ended. */
export function grantAmong(claims: Claim[], { fence, path, resource }: Claim): Claim | undefined {
  return claims.find((other) => other.fence === fence && other.path === path && other.resource === resource);
}

export function Holding({ claim, now }: { claim: Claim; now: number }): VNode {
  return (
    <div class="subject">
      <p>
        <Path path={claim.path} /> <Place claim={claim} />
      </p>
      <p>
        <Actor name={claim.claimed_by} />{" "}
        <span class="muted">has held it for {span(now - Date.parse(claim.claimed_at))}</span>
      </p>
      {claim.note && <Note text={claim.note} />}
    </div>
  );
}

/** What has become of the path of a claim that ended while its dialog was open. */
export function Ended({ host, claim }: { host: Host; claim: Claim }): VNode {
  const keyOf = ({ path, resource }: Claim): string => (resource ? resourceKey(resource) : keyFor(path));
  const key = keyOf(claim);
  const next = host.claims.find((other) => overlap(keyOf(other), key) && scopesMeet(other.copy, claim.copy));
  const fate = !next ? "It is free now" : keyOf(next) === key ? "It has been claimed anew" : "This claim overlaps it";
  return (
    <>
      {next ? (
        <Holding claim={next} now={host.api.now()} />
      ) : (
        <p class="subject">
          <Path path={claim.path} />
        </p>
      )}
      <p class="consequence" role="alert">
        {fate}, so there is nothing to do here.
      </p>
    </>
  );
}
