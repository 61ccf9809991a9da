import type { VNode } from "preact";
import type { Connection, Status } from "../data/connection.js";
import { clock, prose } from "./words.js";

const LABELS: Record<Status, string> = {
  connecting: "Connecting",
  live: "Live",
  disconnected: "Disconnected",
  "store-down": "Store down",
  locked: "Locked",
};

const OUTAGES: Partial<Record<Status, string>> = {
  disconnected: "Disconnected from the server.",
  "store-down": "The store is down, so nothing can be claimed or released.",
};

export function StatusLight({ status }: { status: Status }): VNode {
  return (
    <p class={`light ${status}`} role="status">
      {LABELS[status]}
    </p>
  );
}

export function Outage({ connection: { status, reason, heardAt } }: { connection: Connection }): VNode | null {
  if (!OUTAGES[status]) return null;
  return (
    <div class="problem outage" role="alert">
      <strong>{OUTAGES[status]}</strong> {heardAt && `This is how things stood at ${clock(heardAt)}. `}
      The board keeps trying, and will catch up by itself.
      {reason && <code>{prose(reason)}</code>}
    </div>
  );
}
