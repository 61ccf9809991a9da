/** Opens and ends tool calls in a copy's table (`sessions/calls.ts`), and stores each one's input for as long as it is open. */

import type { Edit } from "../authorship/edit.js";
import { stateOfCall } from "../sessions/agents.js";
import type { CallId, OpenCall, ToolCall } from "../sessions/calls.js";
import type { ProcessId } from "../workspace/processes.js";
import type { HeadFile, OpenRecord } from "./open-record.js";
import { PRIVATE } from "./small-files.js";

const MOST_CLEAN_BYTES = 1024 * 1024;

/** The part of a call that holds content, and so lies in a private file of its own. */
export interface CallInput {
  /** By position in `foreseen`. */
  edits: (Edit | { base64: string } | null)[];
  /** The unchanged files that it will write, so that the hook after it need not ask git for them again. */
  clean: [string, HeadFile][];
  head?: string;
}

export function openCall(record: OpenRecord, { foreseen, ...call }: ToolCall): void {
  const { calls } = record.state;
  const edits = foreseen.map(({ edit }) => (call.isCommand || !edit ? null : storable(edit)));
  let bytes = 0;
  const clean = foreseen.flatMap(({ path }): CallInput["clean"] => {
    const file = record.cleanFiles.get(path);
    for (const line of file?.lines ?? []) bytes += line.length;
    return file && bytes <= MOST_CLEAN_BYTES ? [[path, file]] : [];
  });
  const stored: OpenCall = {
    ...call,
    serial: Math.max(0, ...calls.map(({ serial }) => serial)) + 1,
    top: record.repository.top,
    since: record.now,
    foreseen: foreseen.map(({ path, how, from, copies }, index) => ({
      path,
      how,
      from,
      copies,
      hasEdit: edits[index] ? true : undefined,
    })),
    changed: [],
  };
  if (clean.length > 0 || edits.some(Boolean)) {
    const input: CallInput = { edits, clean, head: record.head };
    record.state.unusedFiles.delete(inputFile(stored));
    if (
      record.folder.write(
        inputFile(stored),
        JSON.stringify(input),
        PRIVATE,
        foreseen.map(({ path }) => path),
      )
    )
      stored.hasInput = true;
  }
  calls.push(stored);
}

/** Where several have one id, each mention means the oldest that is left. */
export function findCalls(record: OpenRecord, ids: CallId[]): OpenCall[] {
  const found: OpenCall[] = [];
  for (const { actor, id } of ids) {
    const call = record.state.calls.find((each) => each.actor === actor && each.id === id && !found.includes(each));
    if (call) found.push(call);
  }
  return found;
}

export function endCalls(record: OpenRecord, ended: OpenCall[]): void {
  record.state.calls = record.state.calls.filter((call) => !ended.includes(call));
  for (const call of ended) if (call.hasInput) record.state.unusedFiles.add(inputFile(call));
}

/** Ends a call that never ran. */
export function cancelCall(record: OpenRecord, id: CallId): void {
  endCalls(record, findCalls(record, [id]));
}

/** The call stays as evidence, but keeps nobody waiting. */
export function overtake(record: OpenRecord, id: CallId): void {
  for (const call of findCalls(record, [id])) call.overtaken = record.now;
}

/** The call goes on, as the author of only its foreseen files. */
export function toBackground(record: OpenRecord, id: CallId, process?: ProcessId): void {
  for (const call of findCalls(record, [id]))
    Object.assign(call, { background: { process }, maySwitch: undefined, marks: undefined, overtaken: undefined });
}

/** The calls that are over with no hook to say so. A scan closes them, so that they are not blamed for later changes. */
export function callsThatAreOver({ repository, state, now }: OpenRecord): OpenCall[] {
  return state.calls.filter((call) => stateOfCall(repository, call, now) === "over");
}

export function inputFile({ serial }: OpenCall): string {
  return `call-${serial}`;
}

function storable(edit: Edit): CallInput["edits"][number] {
  return "content" in edit && typeof edit.content !== "string" ? { base64: edit.content.toString("base64") } : edit;
}
