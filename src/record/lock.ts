/**
 * A lock between processes, for a copy's record, its commits, and the agents' files. It is a folder that holds exactly one
 * other folder, whose name says who has the lock:
 *
 *     lock/free  ->  lock/PID+STARTED+TIME+RANDOM  ->  lock/free
 *
 * Taking it is one rename, also from a holder that has died or is frozen, so only one taker succeeds. The holder writes
 * each file in that inner folder and then renames it into place. Once it has lost the lock, that path is gone, and so a
 * holder that resumes can change nothing.
 */

import fs from "node:fs";
import { join } from "node:path";
import { attempt } from "../attempt.js";
import { codeOf } from "../core/errors.js";
import type { Owner } from "../owner.js";
import { elapsedMs, pause } from "../sleep.js";
import { isBusy, isGone, type ProcessId, processOf } from "../workspace/processes.js";
import { namesIn, statOf } from "../workspace/stat.js";

const FREE = "free";
const HOLDER = /^(\d+)\+([\d@]*)\+(\d+)\+\w+$/;
const RETRY_MS = 2;
const RENEW_EVERY_MS = 250;
/** A holder that is computing, or waiting for git, cannot renew the lock. It keeps it for this long, a hook's time-out. */
const LONGEST_BUSY_MS = 20_000;

/** The names under which this process failed to give a lock back. */
const unreleased = new Set<string>();

export class Lock {
  /** Who had it when `take` last failed. */
  holder?: ProcessId;
  readonly #folder: string;
  readonly #owner: Owner;
  readonly #silenceMs: number;
  readonly #started: string;
  #name = "";
  #renewedAt = 0;

  /** A holder that shows no sign of life for `silenceMs` loses it. */
  constructor(folder: string, owner: Owner, silenceMs: number) {
    this.#folder = folder;
    this.#owner = owner;
    this.#silenceMs = silenceMs;
    // Elsewhere it would take a run of `ps` to learn when this process started.
    this.#started = process.platform === "linux" ? (processOf(process.pid)?.started ?? "") : "";
  }

  /** A folder that exists only while this holder has the lock. */
  get staging(): string {
    return join(this.#folder, this.#name);
  }

  /** Tries once. Throws if the folder cannot be written. */
  take(): boolean {
    this.#renewedAt = Date.now();
    this.#name = [process.pid, this.#started, this.#renewedAt, Math.random().toString(36).slice(2)].join("+");
    if (this.#takeFrom(FREE)) return true;
    const names = namesIn(this.#folder);
    const name = names.find((each) => each === FREE || HOLDER.test(each));
    if (name === undefined) return this.#create(names);
    if (!this.#isAbandoned(name) || !this.#takeFrom(name)) return false;
    for (const leftover of namesIn(this.staging)) remove(join(this.staging, leftover));
    return true;
  }

  /** Blocks until it has the lock. Throws if that takes longer than `waitMs`. */
  takeWithin(waitMs: number): void {
    for (const deadline = elapsedMs() + waitMs; !this.take(); ) {
      if (elapsedMs() > deadline) throw new Error(`process ${this.holder?.pid ?? "unknown"} has kept it locked`);
      pause(RETRY_MS);
    }
  }

  /** Shows that the holder is alive, and says whether it still has the lock. Cheap enough to call for each file. */
  renew(): boolean {
    const now = Date.now();
    if (Math.abs(now - this.#renewedAt) < RENEW_EVERY_MS) return true;
    // Only its owner may set a folder's times, but any writer changes them by adding a file.
    const sign = join(this.staging, "alive");
    attempt(() => fs.closeSync(fs.openSync(sign, "w")));
    attempt(() => fs.unlinkSync(sign));
    if (!fs.existsSync(this.staging)) return false;
    this.#renewedAt = now;
    return true;
  }

  release(): void {
    if (!attempt(() => fs.renameSync(this.staging, join(this.#folder, FREE)))) unreleased.add(this.#name);
  }

  /** Whether this process had it when `take` last failed. */
  isHeldBy({ pid, started }: ProcessId): boolean {
    return this.holder?.pid === pid && [started, ""].includes(this.holder.started);
  }

  #takeFrom(name: string): boolean {
    return renames(join(this.#folder, name), this.staging);
  }

  #isAbandoned(name: string): boolean {
    const [, pid, started = "", takenAt] = HOLDER.exec(name) ?? [];
    if (pid === undefined || unreleased.has(name)) return true;
    const holder: ProcessId = { pid: Number(pid), started };
    this.holder = holder;
    if (isGone(holder)) return true;
    const times = [Number(takenAt), statOf(join(this.#folder, name))?.mtimeMs ?? 0];
    const silence = Math.min(...times.map((time) => Math.abs(Date.now() - time)));
    return silence > this.#silenceMs && (silence > LONGEST_BUSY_MS || !isBusy(holder));
  }

  /** A rename replaces no folder that has something in it, so there is never a second inner folder. */
  #create(strays: string[]): boolean {
    for (const name of strays) remove(join(this.#folder, name));
    // A file in its place goes, and so does an empty folder, over which Windows does not rename.
    if (!attempt(() => fs.rmdirSync(this.#folder))) attempt(() => fs.unlinkSync(this.#folder));
    const prepared = `${this.#folder}-${this.#name}`;
    try {
      for (const folder of [prepared, join(prepared, this.#name)]) this.#owner.makeFolder(folder);
      return renames(prepared, this.#folder);
    } finally {
      remove(prepared);
    }
  }
}

/** False if another process was quicker. Windows says EPERM of a folder that is in use. */
function renames(from: string, to: string): boolean {
  try {
    fs.renameSync(from, to);
    return true;
  } catch (error) {
    const code = codeOf(error) ?? "";
    if (["ENOENT", "ENOTDIR", "ENOTEMPTY", "EEXIST"].includes(code)) return false;
    if (code === "EPERM" && process.platform === "win32") return false;
    throw error;
  }
}

function remove(path: string): void {
  attempt(() => fs.rmSync(path, { recursive: true, force: true }));
}
