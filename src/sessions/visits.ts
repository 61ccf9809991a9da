/** The copies that an agent has written in away from where it started, so that the end of its turn reaches them too. */
import { withParents } from "../core/actors.js";
import { digest } from "../digest.js";
import { readNote, writeNote } from "../workspace/notes.js";

/** A session's end is its sub-agents' too, so their visits count as its own. */
export function noteVisit(actor: string, top: string): void {
  for (const name of withParents(actor)) writeNote(noteOn(name), [...new Set([...visitedBy(name), top])].join("\0"));
}

export function visitedBy(actor: string): string[] {
  return readNote(noteOn(actor))?.split("\0") ?? [];
}

export function forgetVisits(actor: string): void {
  writeNote(noteOn(actor), undefined);
}

function noteOn(actor: string): string {
  return `visits-${digest(actor)}`;
}
