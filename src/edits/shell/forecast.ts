import { lstatSync, type Stats, statSync } from "node:fs";
import type { WordPart } from "unbash";
import { readText } from "../../workspace/stat.js";
import type { Effect } from "./effects.js";
import { UNKNOWN } from "./scope.js";

type Patterns = typeof import("./patterns.js");

/** What a command prints or a file holds, with `UNKNOWN` for what cannot be told. It is worked out only if it is used. */
export type Text = () => string;

const MAX_STEPS = 300_000;
const MAX_TEXT_BYTES = 16 * 1024 * 1024;
const DEVICE = /^(?:[a-z]:)?[\\/]dev[\\/](?!shm[\\/])/i;

/** What is known about one whole command line: its effects so far, and the files as they will be by then. */
export class Forecast {
  readonly patterns: Patterns | undefined;
  /** Folders that the command makes on its way. */
  readonly newFolders = new Set<string>();
  /** Ways to list the untracked files that an earlier `git add` stages. */
  readonly gitAdds: (() => string[])[] = [];
  /** What earlier git commands stage and unstage, in order. Git is asked only if a commit follows. */
  readonly stagings: { stages: boolean; list: () => string[] }[] = [];
  /** After a program that is not understood, a missing folder may have come to exist. */
  ranUnknownProgram = false;
  /** What each command substitution prints. */
  readonly substitutions = new Map<WordPart, Text | undefined>();
  readonly #namesWriter: boolean;
  /** The files that the command has written by now, with their content if that is known. */
  readonly #texts = new Map<string, Text | undefined>();
  readonly #effects = new Map<string, Effect>();
  #steps = 0;

  constructor(patterns: Patterns | undefined, namesWriter: boolean) {
    this.patterns = patterns;
    this.#namesWriter = namesWriter;
  }

  get effects(): Effect[] {
    return [...this.#effects.values()];
  }

  /** Most substitutions name no file that is written, so they must not use up the work that plain writes need. */
  get followsSubstitutions(): boolean {
    return this.#namesWriter && this.#steps < MAX_STEPS / 6;
  }

  /** Counts work, and throws when the command has taken too much. A step is worth a few microseconds. */
  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw new RangeError("The command is too large to follow");
  }

  add(effect: Effect): void {
    this.#effects.set(JSON.stringify(effect), effect);
    if ("path" in effect) this.setText(effect.path, undefined);
  }

  setText(path: string | undefined, text: Text | undefined): void {
    if (path) this.#texts.set(path, text);
  }

  /** The content of a file at this point of the command. */
  textOf(path: string | undefined): Text {
    if (!path || this.#texts.has(path)) return this.#texts.get(path ?? "") ?? (() => UNKNOWN);
    return () => {
      const size = this.#stat(statSync, path)?.size ?? Number.POSITIVE_INFINITY;
      if (size > MAX_TEXT_BYTES) return UNKNOWN;
      this.spend(size / 1000);
      try {
        return readText(path) ?? UNKNOWN;
      } catch {
        return UNKNOWN;
      }
    };
  }

  write(path: string | undefined, whole: boolean): void {
    if (path && !DEVICE.test(path) && !this.isFolder(path)) this.add({ kind: "write", path, whole });
  }

  remove(path: string | undefined, how?: { moved: boolean }): void {
    if (path) this.add({ kind: "remove", path, ...how });
  }

  exists(path: string | undefined): boolean {
    return this.#stat(lstatSync, path) !== undefined;
  }

  isFolder(path: string | undefined, followLink = true): boolean {
    if (path && this.newFolders.has(path)) return true;
    return this.#stat(followLink ? statSync : lstatSync, path)?.isDirectory() ?? false;
  }

  #stat(stat: typeof statSync, path: string | undefined): Stats | undefined {
    this.spend(1);
    try {
      return path ? stat(path, { throwIfNoEntry: false }) : undefined;
    } catch {
      return undefined;
    }
  }
}
