import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Claim } from "../../../core/model.js";
import { scopesMeet } from "../../../core/scope.js";
import { span } from "../../../core/time.js";
import { printable } from "../../../printable.js";
import { Dialog, type Host } from "./dialog.js";
import { Actor, Note, Path } from "./labels.js";
import type { Outcome } from "./notice.js";
import { withSpacesShown } from "./words.js";

interface Props {
  host: Host;
  /** The grant as the person saw it. If the path changes hands meanwhile, the new holder keeps it. */
  claim: Claim;
  /** The live ones. */
  claims: Claim[];
}

/** Says what a release would do at this moment, under the name that is in the form. */
export function ReleaseDialog({ host, claim, claims }: Props): VNode {
  const { api } = host;
  const { path, claimed_by: holder } = claim;
  const [actor, setActor] = useState(api.actor);
  const holders = claims.filter((other) => other.path === path && scopesMeet(other.copy, claim.copy));
  const grant = holders.find(({ fence }) => fence === claim.fence);
  const shown = grant ?? holders[0];
  const isForced = holder !== actor.trim();
  const isBorrowed = !isForced && holder !== api.defaultActor;
  const title = isForced ? "Force this release?" : isBorrowed ? `Release as ${holder}?` : "Release your claim?";

  const release = async (name: string): Promise<Outcome> => {
    await api.release(name, claim);
    const freed = withSpacesShown(path);
    return { text: isForced ? `Forced ${freed} free from ${holder}.` : `Released ${freed}.` };
  };

  return (
    <Dialog
      host={host}
      title={grant ? printable(title) : "That claim has ended"}
      path={path}
      action={grant && (isForced ? "Force release" : "Release")}
      tone="danger"
      actor={actor}
      onActor={setActor}
      onSubmit={release}
    >
      <div class="subject">
        <Path path={path} />
        {shown && (
          <p>
            <Actor name={shown.claimed_by} />{" "}
            <span class="muted">has held it for {span(api.now() - Date.parse(shown.claimed_at))}</span>
          </p>
        )}
        {shown?.note && <Note text={shown.note} />}
      </div>
      <p class="consequence" aria-live="polite">
        {!grant && `${shown ? "It has been claimed anew" : "It is free now"}, so there is nothing to do here.`}
        {grant &&
          isForced &&
          "The holder may be halfway through an edit. It is told when it next asks, and the release goes on record under your name."}
        {grant &&
          isBorrowed &&
          "You are using the holder's name, so this goes on record as its own release, and it is not told. If it is not you, give your own name."}
      </p>
    </Dialog>
  );
}
