import { createInterface } from "node:readline";
import type { Cluster } from "./cluster.js";
import type { Member } from "./member.js";
import { only } from "./wire.js";

const POLL_MS = 1000;

/**
 * Calls `onSignal` when the head may have moved, with the revision if that is known. The watch is only a signal and
 * always starts from now, so compaction cannot harm it. A timer stands in for anything that it misses.
 */
export class Watcher {
  readonly #cluster: Cluster;
  readonly #request: string;
  readonly #onSignal: (revision: number) => void;
  readonly #timer: NodeJS.Timeout;
  #watch: { member: Member; stop: AbortController } | undefined;
  #hasJustEnded = false;

  constructor(cluster: Cluster, headKey: string, onSignal: (revision: number) => void) {
    this.#cluster = cluster;
    this.#request = JSON.stringify({ create_request: only(headKey) });
    this.#onSignal = onSignal;
    this.#timer = setInterval(() => {
      this.#hasJustEnded = false;
      onSignal(Number.POSITIVE_INFINITY);
    }, POLL_MS).unref();
    onSignal(Number.POSITIVE_INFINITY);
  }

  /** Call it when a member has answered. It watches there, since the watch on a frozen one would just fall silent. */
  keepUp(): void {
    const { member } = this.#cluster;
    if (this.#watch?.member === member || this.#hasJustEnded) return;
    this.#watch?.stop.abort();
    const watch = { member, stop: new AbortController() };
    this.#watch = watch;
    void this.#listen(member, watch.stop.signal)
      .catch(() => {})
      .then(() => {
        watch.stop.abort();
        if (this.#watch !== watch) return;
        this.#watch = undefined;
        this.#hasJustEnded = true;
      });
  }

  close(): void {
    clearInterval(this.#timer);
    this.#watch?.stop.abort();
  }

  async #listen(member: Member, signal: AbortSignal): Promise<void> {
    const input = await member.stream("watch", this.#request, signal);
    for await (const line of createInterface({ input })) {
      const { result } = JSON.parse(line);
      if (!result || result.canceled) return;
      this.#onSignal(Number(result.header.revision));
    }
  }
}
