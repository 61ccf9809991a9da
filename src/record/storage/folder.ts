/** The folder that holds one copy's record. Failing to read or write it is reported, and never thrown. */

import fs from "node:fs";
import { dirname, join } from "node:path";
import { attempt, parseJson } from "../../attempt.js";
import { codeOf, messageOf } from "../../core/errors.js";
import type { Repository } from "../../git/repository.js";
import { Owner } from "../../owner.js";
import { statOf } from "../../workspace/stat.js";
import { Lock } from "../lock.js";
import { Cipher } from "./cipher.js";
import { recordPath } from "./location.js";

/** With the time that a hook itself takes, a frozen holder delays it by under four seconds. */
const SILENCE_MS = 3000;

/** Who may read a file: its permission bits, or `writer` if not even the checkout's owner may. */
export type Access = number | "writer";

export class RecordFolder {
  readonly path: string;
  readonly problems: string[] = [];
  /** The one of those that says that the record is damaged. */
  damage?: string;
  readonly cipher: Cipher;
  readonly #commonFolder: string;
  #locked?: { owner: Owner; lock: Lock };

  constructor(repository: Repository, env?: NodeJS.ProcessEnv) {
    const write = (name: string, key: Buffer): boolean => this.write(name, key) && this.flush(name);
    this.cipher = new Cipher(repository, { read: (name) => this.read(name, { vital: true }), write }, env);
    this.#commonFolder = repository.commonFolder;
    this.path = recordPath(repository);
  }

  /** Without the lock, the record is changed only in memory. Asking renews it. */
  get isLocked(): boolean {
    this.renewLock();
    return this.#locked !== undefined;
  }

  lock(waitMs: number): void {
    this.#tryTo("written", () => {
      const owner = new Owner(this.#commonFolder);
      if (!fs.existsSync(this.path)) owner.makeFolders(this.path);
      const lock = new Lock(join(this.path, "lock"), owner, SILENCE_MS);
      lock.takeWithin(waitMs);
      this.#locked = { owner, lock };
    });
  }

  renewLock(): void {
    if (!this.#locked || this.#locked.lock.renew()) return;
    this.#locked = undefined;
    this.#failed("written", "this process stood still, and another took over");
  }

  unlock(): void {
    this.#locked?.lock.release();
    this.#locked = undefined;
  }

  /** Where to put a file on its way in or out. A rename from or to there fails once the lock is lost. */
  staged(name: string): string {
    if (!this.#locked) throw new Error(this.problems.at(-1) ?? "the record is not locked");
    return join(this.#locked.lock.staging, name);
  }

  report(problem: string): void {
    if (!this.problems.includes(problem)) this.problems.push(problem);
  }

  reportDamage(): void {
    this.damage = `the record of changes in ${this.path} is damaged, so some authors or versions may be missing`;
    this.report(this.damage);
  }

  /** `vital`: if it is there but cannot be read, nothing more is written, so that it is not replaced with less. */
  read(name: string, { vital = false } = {}): Buffer | undefined {
    this.renewLock();
    try {
      return this.cipher.reveal(fs.readFileSync(join(this.path, name)));
    } catch (error) {
      if (codeOf(error) === "ENOENT") return undefined;
      this.#failed("read", error);
      if (vital) this.unlock();
      return undefined;
    }
  }

  has(name: string): boolean {
    return fs.existsSync(join(this.path, name));
  }

  /** Replaces a file in one step, and says whether that worked. `sources` are the files whose text it holds. */
  write(name: string, text: string | Buffer, access?: Access, sources?: string[]): boolean {
    return this.#change(name, (file, owner) => {
      const content = sources ? this.cipher.protect(text, sources) : text;
      const via = this.staged("new");
      if (access !== "writer") return owner.writeFile(file, content, { mode: access, via });
      fs.rmSync(via, { force: true });
      fs.writeFileSync(via, content, { mode: 0o600 });
      fs.renameSync(via, file);
    });
  }

  /** A log has one JSON value on each line. A line that does not parse was cut short by a kill or a full disk. */
  readLog<T>(name: string, how?: { vital: boolean }): T[] {
    const lines = this.read(name, how)?.toString().split("\n") ?? [];
    return lines.flatMap((line) => parseJson<T>(line) ?? []);
  }

  replaceLog(name: string, entries: object[]): boolean {
    return entries.length > 0 ? this.write(name, logText(entries)) : !this.has(name) || this.remove(name);
  }

  append(name: string, entries: object[]): boolean {
    return this.#change(name, (file, owner) => {
      // A repository that was copied with hard links must not write to the other's record.
      if ((statOf(file)?.nlink ?? 1) > 1) owner.writeFile(file, fs.readFileSync(file), { via: this.staged("new") });
      const fd = fs.openSync(file, "a");
      try {
        owner.adopt(fd);
        fs.writeFileSync(fd, logText(entries));
      } finally {
        fs.closeSync(fd);
      }
    });
  }

  /** Waits until a file would outlast a power cut. */
  flush(name: string): boolean {
    return this.#change(name, (file) => {
      const fd = fs.openSync(file, process.platform === "win32" ? "r+" : "r");
      try {
        fs.fsyncSync(fd);
      } finally {
        fs.closeSync(fd);
      }
    });
  }

  remove(name: string): boolean {
    if (!this.isLocked) return false;
    const [file, old] = [join(this.path, name), this.staged("old")];
    if (attempt(() => fs.renameSync(file, old))) return attempt(() => fs.unlinkSync(old));
    // A full disk may have no room for the new name.
    return this.isLocked && attempt(() => fs.unlinkSync(file));
  }

  #change(name: string, change: (file: string, owner: Owner) => void): boolean {
    const owner = this.isLocked && this.#locked?.owner;
    if (!owner) return false;
    const file = join(this.path, name);
    return this.#tryTo("written", () => {
      if (name.includes("/") && !fs.existsSync(dirname(file))) owner.makeFolders(dirname(file));
      change(file, owner);
    });
  }

  #tryTo(verb: string, action: () => void): boolean {
    try {
      action();
      return true;
    } catch (error) {
      this.#failed(verb, error);
      return false;
    }
  }

  #failed(verb: string, error: unknown): void {
    // Node ends its message with the call and the file, which would make each failure a problem of its own.
    const cause = messageOf(error).replace(/, \w+( '.*)?$/s, "");
    this.report(`the record of changes in ${this.path} cannot be ${verb} (${cause})`);
  }
}

function logText(entries: object[]): string {
  return entries.map((entry) => `\n${JSON.stringify(entry)}`).join("");
}
