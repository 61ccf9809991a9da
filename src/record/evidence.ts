/**
 * Who wrote a file, by the evidence of the open calls. kiwi does not guess:
 *
 * - A change is an edit tool's if it is what the tool's input gives.
 * - Otherwise it is the caller's who was foreseen to write that file.
 * - Otherwise it could be that of any command that is running, or a person's, and is uncertain.
 * - With no command running, it is `outside`'s.
 */

import { dirname, join } from "node:path";
import { parseJson } from "../attempt.js";
import type { Edit } from "../authorship/edit.js";
import { unionOf } from "../authorship/weave.js";
import { OUTSIDE } from "../core/actors.js";
import type { Repository } from "../git/repository.js";
import { append } from "../maps.js";
import type { ForeseenWrite, OpenCall } from "../sessions/calls.js";
import { awaitsApproval } from "../sessions/needs.js";
import { pause } from "../sleep.js";
import { isWithin, statOf } from "../workspace/stat.js";
import { type CallInput, inputFile } from "./calls.js";
import type { HeadFile, OpenRecord } from "./open-record.js";
import { covers, isFolder } from "./paths.js";

/** From the end of a tool until the hook after it has checked in. */
const REPORTED_WITHIN_MS = 300;

const MOST_PATHS = 1000;

type Foreseen = OpenCall["foreseen"][number];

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
  /** When the whole copy was last scanned. An older file that shows only now was ignored until then. */
  scannedAt?: number;
}

/** The open calls, as evidence for one scan. */
export class Evidence {
  readonly #record: OpenRecord;
  readonly #states: CallStates;
  readonly #byPath = new Map<string, [OpenCall, Foreseen][]>();
  readonly #byFolder: [OpenCall, Foreseen][] = [];
  readonly #inputs = new Map<OpenCall, CallInput | undefined>();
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

  /** Whether a call ends with this scan, so that no later scan could attribute a change to it. */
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

  /** For a change that no edit's input explains. `possibleEditors` may have made it with an edit that went another way. */
  writerOf(path: string, possibleEditors: string[] = []): Writer {
    const naming = this.#naming(path).filter(([call]) => this.#hadBegun(call, path));
    const editors = possibleEditors.filter((actor) => naming.some(([call]) => call.actor === actor));
    const foreseen = naming.filter(([call, write]) => !write.hasEdit && !this.#mayNotHaveRun(call));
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
    return isEdited || commands.some((call) => this.#mayNotHaveRun(call)) ? [] : commands;
  }

  /** Whether an agent had gone on from each of its open commands, with no word of their end, before the file changed. */
  hadGoneOn(actor: string, path: string): boolean {
    const commands = this.#commands().filter((call) => call.actor === actor);
    const wasLeft = (call: OpenCall): boolean =>
      call.overtaken !== undefined &&
      this.#mayNotHaveRun(call) &&
      !changedBefore(this.#record.repository, path, call.overtaken);
    // Nothing shows when a file went.
    const isThere = (): boolean => statOf(join(this.#record.repository.top, path), { follow: false }) !== undefined;
    return commands.length > 0 && commands.every(wasLeft) && isThere();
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

  /** False if the call was still waiting for approval when the file last changed, or did not see it. */
  #hadBegun(call: OpenCall, path: string): boolean {
    const { repository, state } = this.#record;
    const { began, ending, scannedAt } = this.#states;
    if (scannedAt !== undefined && !state.files.get(path) && changedBefore(repository, path, scannedAt)) return false;
    if (began !== undefined && ending?.includes(call)) return !changedBefore(repository, path, began);
    this.#waiting ??= stillWaiting(repository, state.calls);
    return !this.#waiting.includes(call);
  }

  #mayNotHaveRun(call: OpenCall): boolean {
    const { abandoned = [], finished = [] } = this.#states;
    return abandoned.includes(call) || (call.overtaken !== undefined && !finished.includes(call));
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

  #inputOf(call: OpenCall): CallInput | undefined {
    if (call.hasInput && !this.#inputs.has(call)) {
      const input = parseJson<CallInput>(this.#record.folder.read(inputFile(call))?.toString());
      this.#inputs.set(call, Array.isArray(input?.edits) && Array.isArray(input.clean) ? input : undefined);
    }
    return this.#inputs.get(call);
  }
}

/**
 * The calls that wait for approval. One that has just run looks the same until its hook comes, so this pauses and looks
 * again.
 */
function stillWaiting(repository: Repository, calls: OpenCall[]): OpenCall[] {
  const waiting = calls.filter((call) => awaitsApproval(repository, call));
  if (waiting.length > 0) pause(REPORTED_WITHIN_MS);
  return waiting.filter((call) => awaitsApproval(repository, call));
}

/** False for a file that is gone, since nothing shows when it went. */
function changedBefore({ top }: Repository, path: string, time: number): boolean {
  const file = join(top, path);
  if (!((statOf(file, { follow: false })?.ctimeMs ?? time) < time)) return false;
  // A file keeps its times when its folder is moved. The folder's ctime then rises alone.
  for (let folder = dirname(file); folder !== top && isWithin(folder, top); folder = dirname(folder)) {
    const { ctimeMs = 0, mtimeMs = 0 } = statOf(folder) ?? {};
    if (ctimeMs >= time && ctimeMs > mtimeMs) return false;
  }
  return true;
}
