import { eventsOf } from "../client/history.js";
import { KiwiError } from "../core/errors.js";
import { stamp } from "../core/time.js";
import { printable } from "../printable.js";
import type { Entry, Store } from "../store/store.js";
import { eventLine } from "./event-line.js";

const FLUSH_MS = 50;
/** More than anyone could read. `kiwi log` has the rest. */
const MOST_LINES_PER_FLUSH = 25;
const MOST_UNREAD_BYTES = 256 * 1024;

/** The server's log on stderr. It neither slows the server nor grows when nobody reads it. */
export class ServerLog {
  #lines: string[] = [];
  #skipped = 0;
  #timer: NodeJS.Timeout | undefined;
  #lastProblem: string | undefined;
  #hasOpened = false;

  constructor(store: Store) {
    process.stderr.on("error", () => {});
    store.follow((entry) => (entry === "gap" ? this.#reopened() : this.#committed(entry)));
  }

  /** Says each problem once, until the store works again. */
  readonly problem = (error: unknown): void => {
    const isExpected = error instanceof KiwiError || !(error instanceof Error);
    const text = isExpected ? printable(String((error as Error).message ?? error)) : error.stack;
    if (text !== this.#lastProblem) this.#say(text ?? "");
    this.#lastProblem = text;
    this.flush();
  };

  readonly flush = (): void => {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#skipped > 0) this.#lines.push(`... and ${this.#skipped} more events; see kiwi log`);
    const text = this.#lines.map((line) => `${line}\n`).join("");
    if (text && process.stderr.writableLength < MOST_UNREAD_BYTES) process.stderr.write(text);
    this.#lines = [];
    this.#skipped = 0;
  };

  #committed(entry: Entry): void {
    if (entry.events.length === 0) return;
    this.#lastProblem = undefined;
    const room = Math.max(0, MOST_LINES_PER_FLUSH - this.#lines.length);
    const shown = room === 0 ? [] : eventsOf(entry).slice(0, room);
    for (const event of shown) if (!event.guard) this.#lines.push(eventLine(event, 2));
    this.#skipped += entry.events.length - shown.length;
    this.#timer ??= setTimeout(this.flush, FLUSH_MS).unref();
  }

  #reopened(): void {
    if (this.#hasOpened || this.#lastProblem) this.#say("the store was opened again; kiwi log shows what was restored");
    this.#hasOpened = true;
    this.#lastProblem = undefined;
  }

  #say(text: string): void {
    this.#lines.push(`${stamp(Date.now())}  ${text}`);
    this.#timer ??= setTimeout(this.flush, FLUSH_MS).unref();
  }
}
