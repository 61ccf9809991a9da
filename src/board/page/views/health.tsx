import type { VNode } from "preact";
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

export function Light({ health }: { health: Health }): VNode {
  return (
    <p class={`light ${health}`} role="status">
      {LABELS[health]}
    </p>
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
