/** What replies say of the work that an agent's earlier sessions left uncommitted. */
import { quoteWord } from "../core/quoting.js";
import type { Change } from "../record/shares.js";
import { mayHaveBeen } from "../sessions/succession.js";
import type { Selection } from "./selection.js";

const MOST_OFFERED = 3;

export function leftByUndo(selection: Selection, changes: Change[], flags: string[] = []): string[] {
  const left = selection.earlierIn(changes).filter((session) => !selection.owns(session));
  if (left.length === 0) return [];
  const command = ["kiwi undo", ...flags, ...left.map((session) => `--by ${quoteWord(session)}`)].join(" ");
  return [`Changes from your earlier session stay. To take them out, name their paths or run \`${command}\``];
}

/** For those of these authors that may be the selected one before a restart. */
export function commitsAfterRestart({ repository, author }: Selection, others: string[]): string[] {
  const former = others.filter((other) => repository && mayHaveBeen(repository, author, other));
  return former.slice(0, MOST_OFFERED).map(commitAfterRestart);
}

export function commitAfterRestart(session: string): string {
  const command = `kiwi commit --by ${quoteWord(session)} -m "..."`;
  return `If ${session} was your own session before a restart, \`${command}\` commits its work`;
}
