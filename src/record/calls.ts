/**
 * The tool calls that are under way, and who wrote a file by their evidence. kiwi does not guess:
 *
 * - A change is an edit tool's if it is what the tool's input gives.
 * - Otherwise it is the caller's who was foreseen to write that file.
 * - Otherwise it could be that of any command that is running, or a person's, and is uncertain.
 * - With no command running, it is `outside`'s.
 */

import { parseJson } from "../attempt.js";
import { unionOf } from "../authorship/weave.js";
import { append } from "../maps.js";
import { agentNamed } from "../sessions/agents.js";
import { callState } from "../sessions/calls.js";
import { isGone } from "../workspace/processes.js";
import { changedBefore, stillWaiting } from "./late-calls.js";
import {
  type CallId,
  type Edit,
  type ForeseenWrite,
  isFolder,
  type OpenCall,
  OUTSIDE,
  type ToolCall,
} from "./model.js";
import { covers, type HeadFile, type OpenRecord } from "./open-record.js";
import { PRIVATE } from "./small-files.js";

const MOST_PATHS = 1000;
const MOST_CLEAN_BYTES = 1024 * 1024;

type Foreseen = OpenCall["foreseen"][number];

/** The part of a call that holds content, and so lies in a private file of its own. */
interface Input {
  /** By position in `foreseen`. */
  edits: (Edit | { base64: string } | null)[];
  /** The unchanged files that it will write, so that the hook after it need not ask git for them again. */
  clean: [string, HeadFile][];
  head?: string;
}

export interface Writer {
  /** Whose the new lines are. */
  authors: string[];
  /** Who did it, which differs where a command brought in lines through git. */
  by: string[];
  /** What was foreseen, if anything. */
  how: ForeseenWrite["how"][];
}

export interface PendingEdit {
  actor: string;
  /** Absent if the input cannot be read. */
  edit?: Edit;
  /** The tool says that it has run. */
  hasRun: boolean;
  markDone(): void;
}

export function openCall(record: OpenRecord, { foreseen, ...call }: ToolCall): void {
  const { calls } = record.state;
  const edits = foreseen.map(({ edit }) => (call.isCommand || !edit ? null : storable(edit)));
  let bytes = 0;
  const clean = foreseen.flatMap(({ path }): Input["clean"] => {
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
    const input: Input = { edits, clean, head: record.head };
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

/** The calls that are over with no hook to say so. A scan closes them, so that they are not blamed for later changes. */
export function callsThatAreOver({ repository, state, now }: OpenRecord): OpenCall[] {
  return state.calls.filter((call) => {
    const agent = call.byHook && agentNamed(repository, call.actor, now);
    return callState(call, { now, isGone, agent }) === "over";
  });
}

export function inputFile({ serial }: OpenCall): string {
  return `call-${serial}`;
}

function storable(edit: Edit): Input["edits"][number] {
  return "content" in edit && typeof edit.content !== "string" ? { base64: edit.content.toString("base64") } : edit;
}

export interface CallStates {
  /** They end with this scan. */
  ending?: OpenCall[];
  /** Those of them whose after-event has just come. */
  finished?: OpenCall[];
  /** They ended at some unknown time, so even a file that they were foreseen to write may be another's since. */
  abandoned?: OpenCall[];
  /** When those that end began to run, if they had to be approved first. */
  began?: number;
  /** Has just made a commit. */
  committer?: string;
}

/** The open calls, as evidence for one scan. */
export class Evidence {
  readonly #record: OpenRecord;
  readonly #states: CallStates;
  readonly #byPath = new Map<string, [OpenCall, Foreseen][]>();
  readonly #byFolder: [OpenCall, Foreseen][] = [];
  readonly #inputs = new Map<OpenCall, Input | undefined>();
  #waiting: OpenCall[] | undefined;

  constructor(record: OpenRecord, states: CallStates) {
    this.#record = record;
    this.#states = states;
    for (const call of record.state.calls) {
      for (const write of call.foreseen) {
        if (isFolder(write.path)) this.#byFolder.push([call, write]);
        else append(this.#byPath, write.path, [call, write]);
      }
    }
  }

  isForeseen(path: string): boolean {
    return this.#naming(path).length > 0;
  }

  /** Whether a call that has not ended is to write this very file. */
  isBeingWritten(path: string): boolean {
    return (this.#byPath.get(path) ?? []).some(([call]) => this.#goesOn(call));
  }

  /** Whether a command that has not ended could be writing any file. */
  get isCommandRunning(): boolean {
    return this.#commands().some((call) => this.#goesOn(call));
  }

  /** Whether this is the last scan that can put a change down to some call. */
  get isLastLook(): boolean {
    return Boolean(this.#states.ending?.length || this.#states.abandoned?.length);
  }

  /** The edits that may have been made to a file, oldest first. */
  editsOf(path: string): PendingEdit[] {
    return this.#naming(path)
      .filter(([, write]) => write.hasEdit)
      .map(([call, write]) => {
        const stored = this.#inputOf(call)?.edits[call.foreseen.indexOf(write)] ?? undefined;
        return {
          actor: call.actor,
          edit: stored && "base64" in stored ? { content: Buffer.from(stored.base64, "base64") } : stored,
          hasRun: this.#states.finished?.includes(call) === true,
          markDone: () => {
            write.done = true;
            this.#noteChange(call, path);
          },
        };
      });
  }

  /** For a change that no edit's input explains. `suspected`: callers whose edit may have gone otherwise than it said. */
  writerOf(path: string, suspected: string[] = []): Writer {
    const naming = this.#naming(path).filter(([call]) => this.#hadBegun(call, path));
    const editors = suspected.filter((actor) => naming.some(([call]) => call.actor === actor));
    const foreseen = naming.filter(([call, write]) => !write.hasEdit && !this.#states.abandoned?.includes(call));
    if (foreseen.length > 0) {
      const by = unionOf([foreseen.map(([call]) => call.actor), editors]);
      const how = foreseen.map(([, write]) => write.how);
      const carries = how.includes("git") || how.includes("stash");
      return { authors: carries ? unionOf([by, [OUTSIDE]]) : by, by, how };
    }
    const others = naming.filter(([, write]) => !write.hasEdit).map(([call]) => call.actor);
    const commands = this.#commands().filter((call) => this.#hadBegun(call, path));
    const authors = unionOf([commands.map((call) => call.actor), others, editors, [OUTSIDE]]);
    return { authors, by: authors, how: [] };
  }

  /** The commands, any of which may have made a change to this file that nobody foresaw. None if one may not have run. */
  commandsBehind(path: string): OpenCall[] {
    const commands = this.#commands().filter((call) => this.#hadBegun(call, path));
    const isEdited = this.#byPath.has(path) || this.isForeseen(path);
    return isEdited || commands.some((call) => this.#states.abandoned?.includes(call)) ? [] : commands;
  }

  /** Who made the commits that this scan finds, or each one who may have. */
  committers(): { by: string[]; foreseen: boolean } {
    const { committer } = this.#states;
    const foreseen = this.#record.state.calls.filter((call) => call.commits).map((call) => call.actor);
    if (committer || foreseen.length > 0) return { by: committer ? [committer] : unionOf([foreseen]), foreseen: true };
    return { by: unionOf([this.#commands().map((call) => call.actor), [OUTSIDE]]), foreseen: false };
  }

  /** The path that a file was foreseen to be moved from. */
  sourceOf(path: string): string | undefined {
    const write = this.#naming(path).find(([, each]) => each.from !== undefined)?.[1];
    if (write?.from === undefined || !isFolder(write.path)) return write?.from;
    return write.from.replace(/\/?$/, "/") + path.slice(write.path.length);
  }

  /** Whether a command was foreseen to give the file text from another. */
  isCopiedTo(path: string): boolean {
    return this.#naming(path).some(([, each]) => each.copies);
  }

  /** HEAD's file, if a call noted it and HEAD has not moved since. */
  headFileOf(path: string): HeadFile | undefined {
    for (const [call] of this.#byPath.get(path) ?? []) {
      const input = this.#inputOf(call);
      const file = input?.head === this.#record.head ? input?.clean.find(([each]) => each === path) : undefined;
      if (file) return file[1];
    }
    return undefined;
  }

  /** Adds a path to what each of these actors' calls may have changed. */
  noteChange(path: string, actors: string[]): void {
    const naming = this.#naming(path).map(([call]) => call);
    // `kiwi commit` opens its own call while git's hooks run. A file that they format is noted on that call alone, or
    // the shell command around it would be reported for an unforeseen change.
    const commands = this.#commands().filter(
      ({ actor }) => !naming.some((call) => call.actor === actor && call.process),
    );
    const calls = new Set([...commands, ...naming]);
    for (const call of calls) if (actors.includes(call.actor)) this.#noteChange(call, path);
  }

  /** False if the call was still waiting for approval when the file last changed. */
  #hadBegun(call: OpenCall, path: string): boolean {
    const { repository, state } = this.#record;
    const { began, ending } = this.#states;
    if (began !== undefined && ending?.includes(call)) return !changedBefore(repository, path, began);
    this.#waiting ??= stillWaiting(repository, state.calls);
    return !this.#waiting.includes(call);
  }

  #goesOn(call: OpenCall): boolean {
    return !this.#states.ending?.includes(call) && !this.#states.abandoned?.includes(call);
  }

  #noteChange({ changed }: OpenCall, path: string): void {
    if (changed.length < MOST_PATHS && !changed.includes(path)) changed.push(path);
  }

  #commands(): OpenCall[] {
    return this.#record.state.calls.filter((call) => call.isCommand && !call.background);
  }

  #naming(path: string): [OpenCall, Foreseen][] {
    const inFolders = this.#byFolder.filter(([, write]) => covers(write.path, path));
    return [...(this.#byPath.get(path) ?? []), ...inFolders].filter(([, write]) => !write.done);
  }

  #inputOf(call: OpenCall): Input | undefined {
    if (call.hasInput && !this.#inputs.has(call)) {
      const input = parseJson<Input>(this.#record.folder.read(inputFile(call))?.toString());
      this.#inputs.set(call, Array.isArray(input?.edits) && Array.isArray(input.clean) ? input : undefined);
    }
    return this.#inputs.get(call);
  }
}
