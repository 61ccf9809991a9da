import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Claim } from "../../../core/model.js";
import { printable } from "../../../printable.js";
import type { Api } from "../data/api.js";
import type { Connection } from "../data/connection.js";
import { claimTags, placesAmong } from "../data/tags.js";
import { Board } from "./board.js";
import { ClaimDialog } from "./claim-dialog.js";
import { type RowContext, Rows } from "./claim-row.js";
import type { Host } from "./dialog.js";
import { Light, Outage } from "./health.js";
import { useFilter, useUpdates, useViewInUrl } from "./hooks.js";
import { Actor } from "./labels.js";
import { Notice, type Outcome } from "./notice.js";
import { ReleaseDialog } from "./release-dialog.js";
import { Search } from "./search.js";
import { SignIn } from "./sign-in.js";
import { Welcome } from "./welcome.js";
import { count } from "./words.js";

export function App({ api, connection }: { api: Api; connection: Connection }): VNode {
  useUpdates(connection);
  const { health, root = "", heardAt } = connection;
  const project = printable(root.split(/[\\/]/).at(-1) ?? "");
  const needy = connection.status?.agents.filter(({ needs }) => needs).length ?? 0;
  const title = (needy ? `(${needy}) ` : "") + [project, "kiwi"].filter(Boolean).join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);

  const heading = (
    <>
      <h1 title={printable(root)}>
        <img src={document.querySelector<HTMLLinkElement>("link[rel=icon]")?.href} alt="" />
        kiwi {project && <span class="project">{project}</span>}
      </h1>
      <Light connection={connection} />
      {needy > 0 && (
        <button type="button" class="small needy" onClick={() => document.getElementById("here")?.focus()}>
          {count(needy, "agent")} {needy === 1 ? "needs" : "need"} you
        </button>
      )}
    </>
  );
  if (heardAt !== undefined) return <Session api={api} connection={connection} heading={heading} />;
  return (
    <>
      <header class="top">{heading}</header>
      <main>
        <Outage connection={connection} />
        {health === "connecting" && <p class="panel card muted">Waiting for the server to answer…</p>}
        {health === "locked" && <SignIn refusal={connection.reason} onToken={(token) => connection.signIn(token)} />}
      </main>
    </>
  );
}

/** The page while it has data. Signing out ends it, with its dialog and its notice. */
function Session({ api, connection, heading }: { api: Api; connection: Connection; heading: VNode }): VNode {
  const { view, change: changeView, pick } = useViewInUrl();
  const [dialog, setDialog] = useState<{ release?: Claim; extend?: Claim }>();
  const [outcome, setOutcome] = useState<Outcome>();
  const claims = connection.mirror.claimsAt(connection.now);
  const filter = useFilter(api, view.query, connection.root);
  const [latest, setLatest] = useState<Claim>();
  const onOutcome = (outcome: Outcome): void => {
    setOutcome(outcome);
    if (outcome.claim) setLatest(outcome.claim);
  };
  const host: Host = { api, claims, onOutcome, onClose: () => setDialog(undefined) };
  const placeOf = placesAmong(claims);
  const isLatest = ({ fence, path }: Claim): boolean => fence === latest?.fence && path === latest.path;
  // Its row comes with the event, which may be after the answer.
  useEffect(() => {
    document.querySelector(".claim.latest")?.scrollIntoView({ block: "nearest" });
  }, [latest, latest && claims.some(isLatest)]);
  const rows: RowContext = {
    actor: api.actor,
    placeOf,
    tagsOf: claimTags(placeOf, connection.waiters, connection.now),
    isLatest,
    onExtend: (claim) => setDialog({ extend: claim }),
    onRelease: (claim) => setDialog({ release: claim }),
  };

  return (
    <Rows value={rows}>
      <header class="top">
        {heading}
        <p class="you">
          <span class="muted">You are</span> <Actor name={api.actor} />
        </p>
        <div class="tools">
          <Search query={view.query} onChange={(query) => changeView({ query })} />
          <button type="button" class="primary" onClick={() => setDialog({})}>
            Claim a path
          </button>
          {api.token && (
            <button type="button" onClick={() => connection.signOut()}>
              Sign out
            </button>
          )}
        </div>
      </header>
      <main>
        <Outage connection={connection} />
        <Board
          connection={connection}
          claims={claims}
          welcome={<Welcome remoteUrl={api.token && api.base} />}
          filter={filter}
          view={view}
          onView={changeView}
          onPick={pick}
        />
        <Notice
          outcome={outcome}
          filter={filter}
          onClearFilter={() => changeView({ query: "" })}
          onDismiss={() => setOutcome(undefined)}
        />
      </main>
      {dialog?.release && <ReleaseDialog host={host} claim={dialog.release} />}
      {dialog && !dialog.release && <ClaimDialog host={host} extending={dialog.extend} />}
    </Rows>
  );
}
