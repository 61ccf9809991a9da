import fs from "node:fs";
import { sep } from "node:path";
import { codeOf } from "../../core/errors.js";

/** Where things are in the state folder. `docs/stored-format.md` describes each. Folders end in a separator. */
export class Layout {
  readonly state: string;
  readonly journal: string;
  readonly snapshot: string;
  readonly leases: string;
  readonly staging: string;
  readonly mark: string;
  readonly lock: string;
  readonly wanted: string;

  constructor(stateFolder: string) {
    this.state = stateFolder + sep;
    this.journal = `${this.state}journal${sep}`;
    this.snapshot = `${this.state}snapshot${sep}`;
    this.leases = `${this.state}leases${sep}`;
    this.staging = `${this.state}staging${sep}`;
    this.mark = `${this.state}mirrored`;
    this.lock = `${this.state}lock`;
    this.wanted = `${this.state}wanted`;
  }

  /** Makes whatever is missing of the folders, and keeps them out of `git status`. */
  create(): void {
    for (const folder of [this.staging, this.journal, this.snapshot, this.leases]) {
      fs.mkdirSync(folder, { recursive: true });
    }
    overwrite(`${this.state}.gitignore`, "*\n");
  }
}

/** Runs a file operation for which a missing file is an ordinary outcome. */
export function unlessMissing<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** The names in a folder that kiwi could have given, so that nothing else there is ever read or removed. */
export function namesIn(folder: string, pattern: RegExp): string[] {
  return (unlessMissing(() => fs.readdirSync(folder)) ?? []).filter((name) => pattern.test(name));
}

/** Writes over a file without emptying it first, which is slow on ext4 and would let a reader see nothing. */
export function overwrite(file: string, content: string | Buffer, { sync = false } = {}): void {
  const fd = fs.openSync(file, fs.constants.O_WRONLY | fs.constants.O_CREAT | fs.constants.O_NOFOLLOW);
  try {
    fs.writeFileSync(fd, content);
    fs.ftruncateSync(fd, Buffer.byteLength(content));
    if (sync) fs.fdatasyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

export function readBytes(fd: number, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, fs.readSync(fd, bytes, 0, length, start));
}

export function randomName(): string {
  return Math.random().toString(36).slice(2, 12).padEnd(10, "0");
}
