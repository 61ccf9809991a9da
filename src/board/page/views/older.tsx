import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Connection } from "../data/connection.js";
import { when } from "./words.js";

const LABELS = { ready: "Load older events", loading: "Loading…", failed: "No answer. Try again" };

/** Says from when the page has the events, and fetches those before. */
export function Older({ connection }: { connection: Connection }): VNode {
  const [state, setState] = useState<keyof typeof LABELS>("ready");
  const load = async (event: Event): Promise<void> => {
    if (state === "loading") return;
    const panel = (event.currentTarget as Element).closest("section");
    setState("loading");
    try {
      await connection.loadOlder();
      setState("ready");
      // The button may be about to go.
      if (panel?.contains(document.activeElement)) panel.focus({ preventScroll: true });
    } catch {
      setState("failed");
    }
  };
  return (
    <p class="footnote">
      Events before {when(connection.mirror.events[0]?.at ?? "", connection.now)} are not loaded.{" "}
      <button type="button" class="link" onClick={load}>
        {LABELS[state]}
      </button>
    </p>
  );
}
