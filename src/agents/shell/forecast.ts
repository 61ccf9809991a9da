import { lstatSync, type Stats, statSync } from "node:fs";
import type { Effect } from "./effects.js";

type Patterns = typeof import("./patterns.js");

const MAX_STEPS = 300_000;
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
  readonly #effects = new Map<string, Effect>();
  #steps = 0;

  constructor(patterns: Patterns | undefined) {
    this.patterns = patterns;
  }

  get effects(): Effect[] {
    return [...this.#effects.values()];
  }

  /** Counts work, and throws when the command has taken too much. A step is worth a few microseconds. */
  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw new RangeError("The command is too large to follow");
  }

  add(effect: Effect): void {
    this.#effects.set(JSON.stringify(effect), effect);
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
