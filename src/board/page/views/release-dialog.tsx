import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Claim } from "../../../core/model.js";
import { printable } from "../../../printable.js";
import { Dialog, type Host } from "./dialog.js";
import { ENDED, Ended, grantAmong, Holding } from "./holding.js";
import type { Outcome } from "./notice.js";
import { withSpacesShown } from "./words.js";

interface Props {
  host: Host;
  /** The grant as the person saw it. If the path changes hands meanwhile, the new holder keeps it. */
  claim: Claim;
}

/** Says what a release would do at this moment, under the name that is in the form. */
export function ReleaseDialog({ host, claim }: Props): VNode {
  const { api, claims } = host;
  const { path, claimed_by: holder } = claim;
  const [actor, setActor] = useState(api.actor);
  const grant = grantAmong(claims, claim);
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
      title={grant ? printable(title) : ENDED}
      path={path}
      action={grant && (isForced ? "Force release" : "Release")}
      tone="danger"
      actor={actor}
      onActor={setActor}
      onSubmit={release}
    >
      {grant ? <Holding claim={grant} now={api.now()} /> : <Ended host={host} claim={claim} />}
      {grant && (
        <p class="consequence" aria-live="polite">
          {isForced &&
            "The holder may be halfway through an edit. It is told when it next asks, and the release goes on record under your name."}
          {isBorrowed &&
            "You are using the holder's name, so this goes on record as its own release, and it is not told. If it is not you, give your own name."}
        </p>
      )}
    </Dialog>
  );
}
