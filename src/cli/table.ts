import stringWidth from "fast-string-width";
import type { Claim, Waiter } from "../core/model.js";
import { some } from "../core/quoting.js";
import { cloneOf } from "../core/scope.js";
import { endOf, span, timeLeft } from "../core/time.js";
import { printable } from "../printable.js";
import { type Colour, paint } from "./output.js";

/** One very long path does not push every other row's columns off the screen. */
const WIDEST_COLUMN = 60;

export type Cell = [text: string, colour?: Colour];

export function claimsTable(claims: Claim[], now: number): string[] {
  const clones = new Set(claims.flatMap(({ copy }) => cloneOf(copy) ?? []));
  return table(
    ["PATH", "HOLDER", "LEFT", "NOTE"],
    claims.map((claim) => [
      [claim.path],
      [claim.claimed_by, "cyan"],
      [timeLeft(claim, now), endOf(claim) - now < 60_000 ? "yellow" : "green"],
      [remarksOn(claim, clones.size > 1), "dim"],
    ]),
  );
}

export function waitersTable(waiters: Waiter[], now: number): string[] {
  return table(
    ["WAITING", "FOR", "HELD BY", "SO FAR"],
    waiters.map(({ actor, paths, resources = [], blocked_by, since }) => [
      [actor, "cyan"],
      [some(paths.concat(resources), 1)],
      [[...new Set(blocked_by.map((claim) => claim.claimed_by))].join(", "), "cyan"],
      [span(now - Date.parse(since)), "yellow"],
    ]),
  );
}

export function table(headings: string[], rows: Cell[][]): string[] {
  if (rows.length === 0) return [];
  return columns([headings.map((heading): Cell => [heading, "bold"]), ...rows]);
}

/** Aligns the rows' cells. A column with nothing in it takes no room. */
export function columns(rows: Cell[][]): string[] {
  const cells = rows.map((row) =>
    row.map(([raw, colour]) => {
      const text = printable(raw);
      return { text, colour, width: /^[ -~]*$/.test(text) ? text.length : stringWidth(text) };
    }),
  );
  const widths = (rows[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, Math.min(row[column]?.width ?? 0, WIDEST_COLUMN)), 0),
  );
  return cells.map((row) =>
    row
      .map(
        ({ text, colour, width }, column) =>
          (text && paint(text, colour)) + " ".repeat(Math.max(0, (widths[column] ?? 0) - width)),
      )
      .filter((_, column) => widths[column] !== 0)
      .join("  ")
      .trimEnd(),
  );
}

function remarksOn({ note, resource, auto, copy, status, worktree, ticket }: Claim, showsClone: boolean): string {
  const clone = showsClone && cloneOf(copy);
  const tags = [
    resource && "resource",
    auto ? "automatic" : copy && "one copy only",
    status && (status === "waiting" ? "next in the queue" : "disconnected"),
    clone && `clone ${clone}`,
    worktree && `worktree ${worktree}`,
    ticket && `ticket ${ticket}`,
  ];
  return [note, tags.some(Boolean) && `(${tags.filter(Boolean).join(", ")})`].filter(Boolean).join(" ");
}
