import type { Engine } from "../client/engine.js";
import { callRoll, ROLL_LASTS_MS } from "./rules/presence.js";

/** The presence streams that are open on this server. It keeps the store told, for the other servers to see. */
export class Presence {
  readonly #engine: Engine;
  readonly #server = crypto.randomUUID();
  readonly #streams = new Set<{ actor: string }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** The actor is present until `signal` aborts. */
  async keep(actor: string, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const stream = { actor };
    this.#streams.add(stream);
    signal.addEventListener("abort", () => this.#streams.delete(stream) && this.#tryRoll([actor]));
    await this.#callRoll([]).catch((error) => {
      this.#streams.delete(stream);
      throw error;
    });
  }

  /** Forgets every stream: when it is the server that goes, its agents have not disconnected. */
  close(): void {
    if (this.#streams.size === 0) return;
    this.#streams.clear();
    this.#tryRoll([]);
  }

  /** If the store is down, a leaver's claims simply last until they expire. */
  #tryRoll(left: string[]): void {
    this.#callRoll(left).catch(() => {});
  }

  #callRoll(left: string[]): Promise<void> {
    const actors = [...new Set([...this.#streams].map(({ actor }) => actor))];
    clearTimeout(this.#timer);
    if (actors.length > 0) this.#timer = setTimeout(() => this.#tryRoll([]), ROLL_LASTS_MS / 3).unref();
    return this.#engine.run(callRoll, { server: this.#server, actors, left });
  }
}
