/**
 * Cursor tells a parent's hook that a sub-agent starts or stops, but the sub-agent's own hooks name no parent. Its
 * conversation's id is documented as the one given at its start, and reported to differ. So a conversation that no
 * person has prompted, and that first shows up while just one parent has sub-agents running, is that parent's too.
 */
import { digest } from "../../digest.js";
import { readNote, writeNote } from "../../workspace/notes.js";

interface Running {
  /** From the outermost conversation down. */
  parent: string[];
  /** As given at their starts. */
  ids: string[];
  /** Conversations with other ids that were taken for this parent's sub-agents. */
  found: string[];
}

/** The conversations that lead down to this one, with itself. */
export function lineageOf(conversation: string): string[] {
  return readNote(lineageNote(conversation))?.split("\0") ?? [conversation];
}

export function notePrompted(conversation: string): void {
  if (readNote(lineageNote(conversation)) === undefined) noteLineage([conversation]);
}

/** As `lineageOf`, but a conversation that is new may be given a parent. */
export function assignLineage(conversation: string, home: string): string[] {
  const running = runningIn(home);
  const isNew = readNote(lineageNote(conversation)) === undefined;
  const parent = running.length === 1 ? (running[0] as Running).parent : [];
  const lineage = isNew ? noteLineage([...parent, conversation]) : lineageOf(conversation);
  // A sub-agent can be resumed, and then ends anew.
  const family = running.find((each) => each.parent.at(-1) === lineage.at(-2));
  if (family && ![...family.ids, ...family.found].includes(conversation)) {
    family.found.push(conversation);
    noteRunning(home, running);
  }
  return lineage;
}

export function noteStart(conversation: string, id: string, home: string): void {
  const parent = assignLineage(conversation, home);
  const [family, others] = familyOf(conversation, home);
  noteRunning(home, [...others, { found: [], ...family, parent, ids: [...(family?.ids ?? []), id] }]);
  noteLineage([...parent, id]);
}

/** The lineages that end. A conversation in `found` cannot be matched to an id, so it ends with the last sub-agent. */
export function noteStop(conversation: string, given: string | undefined, home: string): string[][] {
  const [family, others] = familyOf(conversation, home);
  if (!family) return [];
  const isNamed = given !== undefined && family.ids.includes(given);
  const stopped = isNamed ? given : family.ids[0];
  const ids = family.ids.filter((id) => id !== stopped);
  const found = isNamed || !stopped ? family.found : [...family.found, stopped];
  noteRunning(home, ids.length > 0 ? [...others, { ...family, ids, found }] : others);
  return [...(isNamed ? [given] : []), ...(ids.length > 0 ? [] : found)].map((id) => [...family.parent, id]);
}

/** A sub-agent that is cut off with its parent's turn may never be said to stop. */
export function noteTurnEnd(conversation: string, home: string): string[][] {
  const [family, others] = familyOf(conversation, home);
  if (!family) return [];
  noteRunning(home, others);
  return [...family.ids, ...family.found].map((id) => [...family.parent, id]);
}

function familyOf(conversation: string, home: string): [Running | undefined, Running[]] {
  const running = runningIn(home);
  const family = running.find(({ parent }) => parent.at(-1) === conversation);
  return [family, running.filter((other) => other !== family)];
}

function runningIn(home: string): Running[] {
  return JSON.parse(readNote(`cursor-running-${digest(home)}`) ?? "[]");
}

function noteRunning(home: string, running: Running[]): void {
  writeNote(`cursor-running-${digest(home)}`, running.length > 0 ? JSON.stringify(running) : undefined);
}

function noteLineage(lineage: string[]): string[] {
  writeNote(lineageNote(lineage.at(-1) ?? ""), lineage.join("\0"));
  return lineage;
}

function lineageNote(conversation: string): string {
  return `cursor-${digest(conversation)}`;
}
