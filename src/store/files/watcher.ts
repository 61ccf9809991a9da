import fs from "node:fs";
import { resolve } from "node:path";
import type { FSWatcher } from "chokidar";
import { messageOf } from "../../core/errors.js";
import type { Layout } from "./layout.js";

const POLL_MS = { watching: 1000, blind: 100 };

/**
 * Calls `onSignal` when another process may have changed the store. chokidar watches the top of the state folder, where
 * the lock and the mirrored seq change once a session and not once a claim. A timer stands in for anything that it misses.
 */
export class Watcher {
  /** Why chokidar is not at work, if it has failed. */
  failure: string | undefined;
  readonly #folder: string;
  readonly #onSignal: () => void;
  #chokidar: FSWatcher | undefined;
  #watchedInode: number | undefined;
  #isReady = false;
  #timer: NodeJS.Timeout | undefined;
  #retryAt = 0;

  constructor(layout: Layout, onSignal: () => void) {
    this.#folder = resolve(layout.state);
    this.#onSignal = onSignal;
    this.#schedule();
    void this.#watch();
  }

  /** Watches afresh. A folder that was deleted and made again may have its old inode number. */
  restart(): void {
    this.#watchedInode = undefined;
    void this.#watch();
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    await this.#chokidar?.close();
  }

  #schedule(): void {
    this.#timer = setTimeout(
      () => {
        this.#schedule();
        void this.#watch();
        this.#onSignal();
      },
      this.#isReady ? POLL_MS.watching : POLL_MS.blind,
    ).unref();
  }

  async #watch(): Promise<void> {
    try {
      const inode = fs.statSync(this.#folder, { throwIfNoEntry: false })?.ino;
      if (inode === this.#watchedInode || Date.now() < this.#retryAt) return;
      this.#watchedInode = inode;
      const { watch } = await import("chokidar");
      this.#isReady = false;
      void this.#chokidar?.close();
      // Given a missing folder, chokidar would watch the folders above it, up to the working tree.
      if (inode === undefined || !this.#timer) return;
      this.failure = undefined;
      const ignored = (path: string): boolean => resolve(path) !== this.#folder;
      this.#chokidar = watch(this.#folder, { depth: 0, ignored, ignoreInitial: true, persistent: false })
        .on("raw", this.#onSignal)
        .on("error", (error) => this.#fail(error))
        .on("ready", () => {
          this.#isReady = this.failure === undefined;
          this.#onSignal();
        });
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    this.failure = messageOf(error);
    this.#isReady = false;
    this.#watchedInode = undefined;
    this.#retryAt = Date.now() + 5000;
  }
}
