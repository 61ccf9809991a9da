import fs from "node:fs";
import type { WordPart } from "unbash";
import { bestEffort } from "../attempt.js";
import { statOf } from "../workspace/stat.js";
import type { Effect, Write } from "./effects.js";
import { EMPTY, type Text, UNKNOWN } from "./text.js";

export interface Content {
  text?: Text;
  /** The files that it was made from, as they are before the command. */
  sources?: ReadonlySet<string>;
}

const TIMEOUT_MS = 2000;
const MAX_STEPS = 300_000;
const STEPS_PER_QUESTION = 5000;
const MAX_FILE_BYTES = 16 * 1024 * 1024;
const DEVICE = /^(?:[a-z]:)?[\\/]dev[\\/](?!shm[\\/])|^[a-z]:.*\\nul$/i;

/** What is known about one whole command line: its effects so far, and the files as they will be by then. */
export class Forecast {
  readonly startFolder: string;
  /** For `~`, and for the programs that are asked which files are meant. */
  readonly env: NodeJS.ProcessEnv;
  /** Whether a script that is already on disk is to be read. */
  readonly readsScript: (path: string) => boolean;
  readonly effects: Effect[] = [];
  /** Folders that the command makes on its way. */
  readonly newFolders = new Set<string>();
  /** Arguments that came from a glob or a program's output, and so were not named by the command's author. */
  readonly listedWords = new Set<string>();
  /** What each command substitution prints. */
  readonly substitutions = new Map<WordPart, Text | undefined>();
  /** After a program that is not understood, a missing folder may have come to exist. */
  ranUnknownProgram = false;
  readonly #written = new Map<string, Content>();
  /** The files that may have gone into the output that is being made. */
  readonly #inputs: string[] = [];
  #pipelineDepth = 0;
  #steps = 0;

  constructor(startFolder: string, env: NodeJS.ProcessEnv, readsScript: Forecast["readsScript"]) {
    this.readsScript = readsScript;
    this.startFolder = startFolder;
    this.env = env;
  }

  /** Following `$(…)` is costly and seldom finds a write, so it stops early and leaves the rest of the limit to plain commands. */
  get followsSubstitutions(): boolean {
    return this.#steps < MAX_STEPS / 6;
  }

  /** Counts work, and throws when the command has taken too much. A step is worth a few microseconds. */
  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw new RangeError("The command is too large to follow");
  }

  /** Runs another program and counts it as work. A slow one counts more, which bounds the time of the whole reading. */
  ask<Answer>(
    words: string[],
    question: (how: { env: NodeJS.ProcessEnv; timeout: number }) => Answer,
  ): Answer | undefined {
    if (words.some((word) => word.includes(UNKNOWN) || word.includes("\0"))) return undefined;
    this.spend(STEPS_PER_QUESTION);
    const started = Date.now();
    const answer = question({ env: this.env, timeout: TIMEOUT_MS });
    this.#steps += Math.max(0, (Date.now() - started) * 100 - STEPS_PER_QUESTION);
    return answer;
  }

  /** Follows a pipeline or a part of one. In `sort a | uniq > b`, the file `a` becomes a source of `b`. */
  inPipeline(run: () => Text | undefined): Text | undefined {
    const count = this.#inputs.length;
    this.#pipelineDepth++;
    const output = run();
    if (--this.#pipelineDepth === 0) this.#inputs.length = count;
    return output;
  }

  /** Follows an assignment. After `x=$(cat a)`, the file `a` is a source of whatever the command goes on to write. */
  inAssignment(run: () => void): void {
    this.#pipelineDepth++;
    run();
    this.#pipelineDepth--;
  }

  noteInput(path: string | undefined): void {
    const { sources = new Set<string>() } = this.contentOf(path);
    this.spend(sources.size / 20);
    for (const source of sources) this.#inputs.push(source);
  }

  /** What the current pipeline prints, as content for a file. */
  output(text: Text | undefined): Content {
    this.spend(this.#inputs.length / 20);
    return { text, sources: new Set(this.#inputs) };
  }

  /** The content of a file at this point of the command. */
  contentOf(path: string | undefined): Content {
    if (!path) return {};
    return this.#written.get(path) ?? { text: () => this.#readFile(path), sources: new Set([path]) };
  }

  isWritten(path: string | undefined): boolean {
    return path !== undefined && this.#written.has(path);
  }

  /** A `>` empties its file before the program starts. */
  truncate(path: string): void {
    this.#written.set(path, { text: EMPTY });
  }

  /** Content that was made from the file itself, as in `sort a > t && mv t a`, changes it and does not replace it. */
  replace(path: string | undefined, content: Content = {}, from?: string): void {
    if (!path || content.sources?.has(path)) this.#write(path, { whole: false }, content);
    else this.#write(path, { whole: true, content: content.text && exactly(content.text), from }, content);
  }

  append(path: string | undefined, added: Content = {}): void {
    const sources = new Set([...(this.contentOf(path).sources ?? []), ...(added.sources ?? [])]);
    this.spend(sources.size / 20);
    this.#write(path, { whole: false, appends: true }, { sources });
  }

  /** The file changes in a way that is not known beforehand. */
  change(path: string | undefined, how?: Pick<Write, "selective">): void {
    this.#write(path, { whole: false, ...how }, { sources: this.contentOf(path).sources });
  }

  /** Some of the file's lines change, and `text` is the result. */
  patch(path: string | undefined, text: Text): void {
    this.#write(path, { whole: false, content: exactly(text) }, { text, sources: this.contentOf(path).sources });
  }

  remove(path: string | undefined, how?: { moved: boolean }): void {
    if (!path) return;
    this.effects.push({ kind: "remove", path, ...how });
    this.#written.set(path, {});
  }

  exists(path: string | undefined): boolean {
    this.spend(1);
    return path !== undefined && statOf(path, { follow: false }) !== undefined;
  }

  isFolder(path: string | undefined, follow = true): boolean {
    this.spend(1);
    return path !== undefined && (this.newFolders.has(path) || statOf(path, { follow })?.isDirectory() === true);
  }

  #write(path: string | undefined, how: Omit<Write, "kind" | "path">, content: Content): void {
    if (!path || DEVICE.test(path) || this.isFolder(path)) return;
    const { sources } = content;
    const copies = sources && sources.size > Number(sources.has(path));
    this.effects.push({ kind: "write", path, ...how, ...(copies && { copies }) });
    this.#written.set(path, content);
  }

  #readFile(path: string): string | Buffer {
    const stats = statOf(path);
    if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) return UNKNOWN;
    this.spend(stats.size / 1000);
    return bestEffort(() => fs.readFileSync(path)) ?? UNKNOWN;
  }
}

/** The text if all of it is known. It is worked out at most once. */
function exactly(text: Text): Write["content"] {
  let value: string | Buffer | undefined;
  return () => {
    try {
      value ??= text();
    } catch {
      // The work limit ran out, or a patch is malformed.
      value = UNKNOWN;
    }
    return typeof value === "string" && value.includes(UNKNOWN) ? undefined : value;
  };
}
