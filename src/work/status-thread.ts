/** A look at the copies runs git and reads files without yielding, so a server takes it on a thread of its own. */

import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import { KiwiError } from "../core/errors.js";
import type { Status } from "./api.js";

/** A thread takes memory, so it ends when nobody polls. */
const IDLE_MS = 10_000;

export interface Look {
  status: Status;
  tookMs: number;
}

export class StatusThread {
  readonly #root: string;
  #worker?: Worker;
  #idle?: NodeJS.Timeout;
  #last: Promise<unknown> = Promise.resolve();
  #next?: Promise<Look>;

  constructor(root: string) {
    this.#root = root;
  }

  /** A look that has begun may miss the caller's last change, so all who ask meanwhile share the one after it. */
  look(): Promise<Look> {
    if (this.#next) return this.#next;
    const next = this.#last.then(() => {
      this.#next = undefined;
      return this.#ask();
    });
    [this.#next, this.#last] = [next, next.catch(() => {})];
    return next;
  }

  async #ask(): Promise<Look> {
    clearTimeout(this.#idle);
    const worker = this.#worker ?? (await start());
    this.#worker = undefined;
    worker.ref();
    worker.postMessage(this.#root);
    // An error ends the thread and rejects this. The next look starts another.
    const [look] = await once(worker, "message");
    worker.unref();
    this.#worker = worker;
    this.#idle = setTimeout(() => {
      this.#worker = undefined;
      void worker.terminate();
    }, IDLE_MS).unref();
    if (look) return look;
    // Git's message has this machine's paths.
    throw new KiwiError("unavailable", "cannot look at the changes", { detail: "kiwi status on the server says why" });
  }
}

async function start(): Promise<Worker> {
  // Its code comes as text, so that it works wherever the command or the library has been bundled.
  const { source } = await import("#status-worker");
  const threads = process.getBuiltinModule("node:worker_threads");
  return new threads.Worker(source, { eval: true, execArgv: [], env: threads.SHARE_ENV });
}
