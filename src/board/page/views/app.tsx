import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Claim } from "../../../core/model.js";
import { printable } from "../../../printable.js";
import type { Api } from "../data/api.js";
import type { Connection } from "../data/connection.js";
import { Board } from "./board.js";
import { ClaimDialog } from "./claim-dialog.js";
import { useUpdates, useViewInUrl } from "./hooks.js";
import { ReleaseDialog } from "./release-dialog.js";
import { Search } from "./search.js";
import { SignIn } from "./sign-in.js";
import { Outage, StatusLight } from "./status.js";
import { Welcome } from "./welcome.js";

export function App({ api, connection }: { api: Api; connection: Connection }): VNode {
  useUpdates(connection);
  const [view, changeView] = useViewInUrl();
  const [dialog, setDialog] = useState<"claim" | { release: Claim }>();
  const { status, root = "", heardAt } = connection;
  const project = printable(root.split(/[\\/]/).at(-1) ?? "");
  const hasData = heardAt !== undefined;
  const close = (): void => setDialog(undefined);
  const signInWith = (token: string): void => {
    close();
    api.token = token;
    connection.start();
  };

  const title = [project, "kiwi"].filter(Boolean).join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);

  return (
    <>
      <header class="top">
        <h1 title={printable(root)}>
          <img src={document.querySelector<HTMLLinkElement>("link[rel=icon]")?.href} alt="" />
          kiwi {project && <span class="project">{project}</span>}
        </h1>
        <StatusLight status={status} />
        {hasData && (
          <div class="tools">
            <Search query={view.query} onChange={(query) => changeView({ query })} />
            <button type="button" class="primary" onClick={() => setDialog("claim")}>
              Claim a path
            </button>
            {api.token && (
              <button type="button" onClick={() => signInWith("")}>
                Sign out
              </button>
            )}
          </div>
        )}
      </header>
      <main class={status}>
        <Outage connection={connection} />
        {status === "locked" && <SignIn refusal={connection.reason} onToken={signInWith} />}
        {hasData && (
          <Board
            connection={connection}
            welcome={<Welcome remoteUrl={api.token && api.base} />}
            // What is no longer heard of stands still, since a claim that seems to run out may have been renewed.
            now={status === "live" ? api.now() : heardAt}
            view={view}
            onView={changeView}
            onRelease={(claim) => setDialog({ release: claim })}
          />
        )}
      </main>
      {hasData && dialog === "claim" && <ClaimDialog api={api} onClose={close} />}
      {hasData && typeof dialog === "object" && <ReleaseDialog api={api} claim={dialog.release} onClose={close} />}
    </>
  );
}
