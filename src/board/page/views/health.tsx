import type { VNode } from "preact";
import { span } from "../../../core/time.js";
import type { Connection, Health } from "../data/connection.js";
import { clock, prose } from "./words.js";

const LABELS: Record<Health, string> = {
  connecting: "Connecting",
  live: "Live",
  "read-only": "Read-only",
  disconnected: "Disconnected",
  "store-down": "Store down",
  locked: "Locked",
};

const OUTAGES: Partial<Record<Health, string>> = {
  "read-only": "The store cannot be written, so nothing can be claimed or released.",
  disconnected: "Disconnected from the server.",
  "store-down": "The store is down, so nothing can be claimed or released.",
};

/** Claims come as they happen, but a look at the files can take long. */
export function Light({ connection: { health, lagMs } }: { connection: Connection }): VNode {
  const isLagging = health === "live" && lagMs !== undefined;
  return (
    <>
      <p class={`light ${isLagging ? "lagging" : health}`} role="status">
        {isLagging ? "Lagging" : LABELS[health]}
      </p>
      {lagMs && <p class="summary lag">Agents and files as of {span(lagMs)} ago</p>}
    </>
  );
}

export function Outage({ connection }: { connection: Connection }): VNode | null {
  const { health, reason, heardAt, isCurrent } = connection;
  if (!OUTAGES[health]) return null;
  return (
    <div class={isCurrent ? "problem outage" : "problem outage stopped"} role="alert">
      <strong>{OUTAGES[health]}</strong> {!isCurrent && heardAt && `This is how things stood at ${clock(heardAt)}. `}
      {isCurrent ? "The claims below still hold." : "The board keeps trying, and will catch up by itself."}
      {reason && <code>{prose(reason)}</code>}
    </div>
  );
}
