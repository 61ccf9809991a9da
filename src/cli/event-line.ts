import type { ClaimEvent, EventOp } from "../core/model.js";
import { printable } from "../printable.js";
import { type Colour, type Descriptor, paint } from "./output.js";

const COLOURS: Partial<Record<EventOp, Colour>> = {
  claim: "green",
  refuse: "red",
  expire: "yellow",
  wait: "yellow",
  overwrite: "red",
  override: "yellow",
};

/** One event for a person to read, as `kiwi log` and the server's log show it. */
export function eventLine(event: ClaimEvent, fd: Descriptor = 1): string {
  const { at, op, actor, path } = event;
  const rest = printable([actor, path, particularsOf(event)].filter(Boolean).join("  "));
  return `${paint(at, "dim", fd)}  ${paint(op.padEnd(9), COLOURS[op], fd)}  ${rest}`;
}

function particularsOf({
  op,
  claim,
  holder,
  forced,
  to,
  from,
  detail,
  resource,
  worktree,
  outcome,
}: ClaimEvent): string {
  const relation = forced ? "forced from" : op === "overwrite" || op === "override" ? "work of" : "held by";
  return [
    resource && "resource",
    worktree && `in worktree ${worktree}`,
    outcome,
    from && `from ${from}`,
    to && `to ${to}`,
    holder && `${relation} ${holder}`,
    claim && `until ${claim.expires_at}`,
    claim?.note && JSON.stringify(claim.note),
    detail,
  ]
    .filter(Boolean)
    .join(", ");
}
