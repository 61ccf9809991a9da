/**
 * A shortcut for a busy server on Linux, where making, renaming and deleting a lease file would cost more than all the
 * rest of a request. A file stays in the staging folder, is hard-linked into place for a claim, is unlinked again on
 * release, and is then written over for the next claim. Every path leads through the staging folder, so a writer that
 * has lost the lock is stopped here too.
 */
import fs from "node:fs";
import { basename } from "node:path";
import { unlessMissing } from "./layout.js";
import type { Staging } from "./staging.js";

const MOST_FILES = 4096;
/** A few spaces at the end of the JSON are cheaper than cutting the file shorter. */
const MOST_PADDING = 16;

export interface Spare {
  path: string;
  bytes: number;
  /** Open until the turn ends. */
  fd: number | undefined;
}

export class Spares {
  readonly #staging: Staging;
  readonly #idle: Spare[] = [];
  readonly #opened: Spare[] = [];
  /** By the key of the lease, with the path by which to unlink its file. */
  readonly #linked = new Map<string, [spare: Spare, fencedPath: string]>();

  constructor(staging: Staging) {
    this.#staging = staging;
  }

  hasRoomFor(pending: number): boolean {
    return this.#linked.size + pending < MOST_FILES;
  }

  write(json: string): Spare {
    const bytes = Buffer.byteLength(json);
    const spare = this.#idle.pop();
    if (!spare) return { path: this.#staging.stage(json), bytes, fd: undefined };
    const padding = spare.bytes - bytes > MOST_PADDING ? 0 : Math.max(0, spare.bytes - bytes);
    const fd = spare.fd ?? this.#open(spare);
    if (fs.writeSync(fd, json + " ".repeat(padding), 0) < bytes + padding) {
      throw new Error(`no space left to write ${spare.path}`);
    }
    if (spare.bytes > bytes + padding) fs.ftruncateSync(fd, bytes);
    spare.bytes = bytes + padding;
    return spare;
  }

  link(key: string, spare: Spare, file: string): void {
    const replaced = this.#linked.get(key)?.[0];
    // A link cannot replace a file, so a second name for the spare is renamed over it.
    const name = replaced ? `${spare.path}.link` : file;
    try {
      fs.linkSync(spare.path, name);
    } catch {
      // Another process wrote the file, or the disk has no hard links.
      this.#staging.place(spare.path, file);
      this.#linked.delete(key);
      return;
    }
    if (replaced) this.#staging.place(name, file);
    this.#linked.set(key, [spare, `${this.#staging.folder}/../../leases/${basename(file)}`]);
    if (replaced) this.#idle.push(replaced);
  }

  /** Returns false if the lease's file did not come this way. */
  unlink(key: string): boolean {
    const linked = this.#linked.get(key);
    if (!linked) return false;
    unlessMissing(() => this.#staging.fenced(() => fs.unlinkSync(linked[1])));
    this.#linked.delete(key);
    this.#idle.push(linked[0]);
    return true;
  }

  /** For a file that someone has tampered with, whose size is no longer known. */
  forget(key: string): void {
    this.#linked.delete(key);
  }

  closeAll(): void {
    for (const spare of this.#opened.splice(0)) {
      const fd = spare.fd as number;
      spare.fd = undefined;
      fs.closeSync(fd);
    }
  }

  #open(spare: Spare): number {
    mostOpen ??= descriptorLimit() / 4;
    if (this.#opened.length >= mostOpen) this.closeAll();
    this.#staging.fenced(() => {
      spare.fd = fs.openSync(spare.path, "r+");
    });
    this.#opened.push(spare);
    return spare.fd as number;
  }
}

let mostOpen: number | undefined;

function descriptorLimit(): number {
  const limits = unlessMissing(() => fs.readFileSync("/proc/self/limits", "latin1"));
  return Number(limits?.match(/^Max open files +(\d+)/m)?.[1] ?? 0);
}
