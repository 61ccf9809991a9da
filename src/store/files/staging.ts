/**
 * A writer's private folder, and the reason that a writer which has lost the lock can do no harm.
 *
 * Every file that a writer adds to the store comes out of this folder, and every file that it removes goes
 * through it. A new holder of the lock first makes its own folder, then moves all others away. From then on each such step
 * of the old holder fails. Of two writers that both believe they won the lock, at least one sees the other's folder.
 */
import fs from "node:fs";
import { sep } from "node:path";
import { codeOf } from "../../core/errors.js";
import { type Layout, namesIn, overwrite, randomName, unlessMissing } from "./layout.js";
import { Spares } from "./spares.js";

/** This writer no longer holds the lock. */
export class Deposed extends Error {}

export class Staging {
  readonly id = randomName();
  readonly folder: string;
  readonly spares = new Spares(this);
  readonly #layout: Layout;
  #files = 0;
  #isParked = false;

  /** Becomes the only writer. `parked` is this process's folder from an earlier turn, with its spare files. */
  static take(layout: Layout, parked?: Staging): Staging {
    const staging = parked?.unpark() ? parked : new Staging(layout);
    for (const name of namesIn(layout.staging, /^[0-9a-z]{10}(\.gone)?$/)) {
      if (name !== staging.id) evict(layout.staging + name);
    }
    return staging;
  }

  private constructor(layout: Layout) {
    this.#layout = layout;
    this.folder = layout.staging + this.id;
    fs.mkdirSync(this.folder);
  }

  /** Writes a file that is not yet part of the store, so that a full disk shows before anything is committed. */
  stage(content: string | Buffer, options?: { sync: boolean }): string {
    const staged = this.#newName();
    this.fenced(() => overwrite(staged, content, options));
    return staged;
  }

  place(staged: string, file: string): void {
    this.fenced(() => fs.renameSync(staged, file));
  }

  remove(file: string): void {
    const removed = this.#newName();
    unlessMissing(() => {
      this.fenced(() => fs.renameSync(file, removed));
      removeEntry(removed);
    });
  }

  /** Runs an operation on a path through this folder, and says `Deposed` if it fails because the folder is gone. */
  fenced(operation: () => void): void {
    try {
      operation();
    } catch (error) {
      throw codeOf(error) === "ENOENT" && !fs.existsSync(this.folder) ? new Deposed("lost the lock") : error;
    }
  }

  /** Stops being a writer, but keeps the spare files where the next holder will not spend time on them. */
  park(): void {
    this.spares.closeAll();
    unlessMissing(() => fs.renameSync(this.folder, `${this.folder}.idle`));
    this.#isParked = true;
  }

  discard(): void {
    this.spares.closeAll();
    removeEntry(this.#isParked ? `${this.folder}.idle` : this.folder, fs.rmdirSync);
  }

  /** Clears up after processes that died while parked. A live one makes itself a new folder. */
  evictParked(): void {
    for (const name of namesIn(this.#layout.staging, /^[0-9a-z]{10}\.idle$/)) evict(this.#layout.staging + name);
  }

  private unpark(): boolean {
    unlessMissing(() => {
      fs.renameSync(`${this.folder}.idle`, this.folder);
      this.#isParked = false;
    });
    return !this.#isParked;
  }

  #newName(): string {
    return this.folder + sep + this.#files++;
  }
}

function evict(folder: string): void {
  const gone = folder.replace(/(\.idle|\.gone)?$/, ".gone");
  unlessMissing(() => fs.renameSync(folder, gone));
  removeEntry(gone, fs.rmdirSync);
}

/** `rmSync` alone would do, but a short-lived command would spend a millisecond loading it. */
function removeEntry(path: string, remove: (path: string) => void = fs.unlinkSync): void {
  try {
    remove(path);
  } catch {
    fs.rmSync(path, { recursive: true, force: true });
  }
}
