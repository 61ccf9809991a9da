import type { ClaimEvent, EventOp } from "../model.js";
import { printable } from "../printable.js";
import { type Colour, paint } from "./output.js";

const COLOURS: Partial<Record<EventOp, Colour>> = { claim: "green", refuse: "red", expire: "yellow", wait: "yellow" };

/** One event for a person to read, as `kiwi log` and the server's log show it. */
export function eventLine(event: ClaimEvent, stream: NodeJS.WriteStream): string {
  const { at, op, actor, path } = event;
  const rest = printable([actor, path, particularsOf(event)].filter(Boolean).join("  "));
  return `${paint(at, "dim", stream)}  ${paint(op.padEnd(8), COLOURS[op], stream)}  ${rest}`;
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
