import type { ListFilter } from "../../client/claims.js";
import { printable } from "../../printable.js";
import { paint, warn } from "../output.js";
import type { Session } from "../session.js";
import { claimsTable, waitersTable } from "../table.js";
import { untilSignalled } from "../waiting.js";
import { Screen } from "./screen.js";
import { type Snapshot, snapshots } from "./snapshots.js";

/** `kiwi ls --watch`: one screen that is kept current in a terminal, and anywhere else a new listing for each change. */
export async function watchClaims(session: Session, filter: ListFilter): Promise<void> {
  const isScreen = process.stdout.isTTY && !session.isJson && process.env.TERM !== "dumb";
  await untilSignalled(async (signal) => {
    const coming = snapshots(session.claims, filter, signal);
    await (isScreen ? showOnScreen(coming, session) : printChanges(coming, session));
  });
}

async function showOnScreen(coming: AsyncIterable<Snapshot>, { claims }: Session): Promise<void> {
  const screen = new Screen(process.stdout);
  try {
    for await (const snapshot of coming) screen.show((height) => frame(snapshot, height, claims.now()));
  } finally {
    screen.close();
  }
}

async function printChanges(coming: AsyncIterable<Snapshot>, { claims, report }: Session): Promise<void> {
  let printed: string | undefined;
  for await (const { problem, ...listing } of coming) {
    const state = problem ?? JSON.stringify(listing);
    if (state === printed) continue;
    printed = state;
    if (problem) warn(problem);
    else report(listing, () => [...frame(listing, Number.POSITIVE_INFINITY, claims.now()), ""]);
  }
}

/** At most `height` lines. Those who wait get up to half of them, so that no number of claims can hide them. */
function frame({ claims: onPaths, resources, waiters, problem }: Snapshot, height: number, now: number): string[] {
  const claims = onPaths.concat(resources);
  const summary = `${claims.length} ${claims.length === 1 ? "claim" : "claims"}, ${waiters.length} waiting`;
  const heading = problem ? paint(`Out of date: ${printable(problem)}`, "red") : paint(summary, "dim");
  const waiting = fit(waiters, Math.floor((height - 1) / 2), (shown) => waitersTable(shown, now));
  return [heading, ...fit(claims, height - 1 - waiting.length, (shown) => claimsTable(shown, now)), ...waiting];
}

/** A blank line and a table, in `height` lines. */
function fit<Row>(rows: Row[], height: number, table: (rows: Row[]) => string[]): string[] {
  if (rows.length === 0) return [];
  if (rows.length + 2 <= height) return ["", ...table(rows)];
  const shown = rows.slice(0, Math.max(0, height - 3));
  return ["", ...table(shown), paint(`... and ${rows.length - shown.length} more`, "dim")];
}
