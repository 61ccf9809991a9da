import type { VNode } from "preact";
import { KiwiError } from "../../../core/errors.js";
import type { Claim } from "../../../core/model.js";
import { span } from "../../../core/time.js";
import { type Api, isNotHeld } from "../data/api.js";
import { Dialog } from "./dialog.js";
import { Actor, Path } from "./names.js";
import { prose } from "./words.js";

/** `claim` is the grant as the person saw it. If the path changes hands meanwhile, the new holder keeps it. */
export function ReleaseDialog({ api, claim, onClose }: { api: Api; claim: Claim; onClose(): void }): VNode {
  const isOwn = !api.token && claim.claimed_by === api.actor;
  const release = (): Promise<void> =>
    api.release(claim).catch((error) => {
      throw isNotHeld(error)
        ? new KiwiError("not_holder", "That claim has already ended. Nothing was released.")
        : error;
    });
  return (
    <Dialog
      api={api}
      title={isOwn ? "Release your claim?" : "Force this release?"}
      action={isOwn ? "Release" : "Force release"}
      tone="danger"
      onSubmit={release}
      onClose={onClose}
    >
      <div class="subject">
        <Path path={claim.path} />
        <p>
          <Actor name={claim.claimed_by} />{" "}
          <span class="muted">has held it for {span(api.now() - Date.parse(claim.claimed_at))}</span>
        </p>
        {claim.note && <p class="muted">{prose(claim.note)}</p>}
      </div>
      {!isOwn && (
        <p>
          The holder may be halfway through an edit. It is told when it next asks, and the release goes on record under
          your name.
        </p>
      )}
    </Dialog>
  );
}
