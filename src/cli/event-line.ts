import type { ClaimEvent, EventOp } from "../core/model.js";
import { printable } from "../printable.js";
import { type Colour, type Descriptor, paint } from "./output.js";

const COLOURS: Partial<Record<EventOp, Colour>> = { claim: "green", refuse: "red", expire: "yellow", wait: "yellow" };

/** One event for a person to read, as `kiwi log` and the server's log show it. */
export function eventLine(event: ClaimEvent, fd: Descriptor = 1): string {
  const { at, op, actor, path } = event;
  const rest = printable([actor, path, particularsOf(event)].filter(Boolean).join("  "));
  return `${paint(at, "dim", fd)}  ${paint(op.padEnd(8), COLOURS[op], fd)}  ${rest}`;
}

function particularsOf({ claim, holder, forced, to, from, detail }: ClaimEvent): string {
  return [
    from && `from ${from}`,
    to && `to ${to}`,
    holder && `${forced ? "forced from" : "held by"} ${holder}`,
    claim && `until ${claim.expires_at}`,
    claim?.note && JSON.stringify(claim.note),
    detail,
  ]
    .filter(Boolean)
    .join(", ");
}
