import { gunzipSync, gzipSync } from "node:zlib";
import { Damaged, type Entry } from "../store.js";
import type { Cluster } from "./cluster.js";
import { decoding, type Layout, numbered } from "./layout.js";
import { PART_BYTES, readParts, writeParts } from "./parts.js";
import { between, get, type Pair, put, remove, under } from "./wire.js";

const NUMBERS_PER_HISTORY_PAGE = 1000;

export interface LogEntry extends Entry {
  /** Random, so that a writer can tell whether a commit that went unanswered is in the log. */
  id: string;
  /** The id of the entry before it. */
  after: string;
}

/** The entries of a workspace, each as gzipped JSON under its number and id. An empty value means that it is in parts. */
export class Log {
  readonly #cluster: Cluster;
  readonly #layout: Layout;

  constructor(cluster: Cluster, layout: Layout) {
    this.#cluster = cluster;
    this.#layout = layout;
  }

  keyOf({ seq, id }: LogEntry): string {
    return `${numbered(this.#layout.log, seq)}/${id}`;
  }

  /** Writes the entry's parts, if it needs any. Returns the operation that adds it to the log, and its size as JSON. */
  async stage(entry: LogEntry): Promise<{ addEntry: object; size: number; hasParts: boolean }> {
    const key = this.keyOf(entry);
    const json = Buffer.from(JSON.stringify(entry));
    const bytes = gzipSync(json, { level: 1 });
    const hasParts = bytes.length > PART_BYTES;
    if (hasParts) await writeParts(this.#cluster, this.#partsOf(key), bytes);
    return { addEntry: put(key, hasParts ? "" : bytes), size: json.length, hasParts };
  }

  /** For an entry that is known to have lost. Parts that stay behind go when the log is next trimmed. */
  async dropParts(entry: LogEntry): Promise<void> {
    await this.#cluster.run(remove(under(this.#partsOf(this.keyOf(entry)))));
  }

  /** Throws `Damaged` also for an entry that has just been trimmed. */
  async decode({ key, value }: Pair): Promise<LogEntry> {
    const bytes = value.length > 0 ? value : await readParts(this.#cluster, this.#partsOf(key));
    return decoding(key, () => JSON.parse(gunzipSync(bytes).toString()));
  }

  /** The entries before `next`, newest first. Pages go by number, because etcd reads a whole range to reverse it. */
  async *backFrom(next: number): AsyncIterable<Entry[]> {
    const { log } = this.#layout;
    const [[oldest] = []] = await this.#cluster.run(get(under(log), 1));
    for (let past = next; oldest && numbered(log, past) > oldest.key; past -= NUMBERS_PER_HISTORY_PAGE) {
      const range = between(numbered(log, past - NUMBERS_PER_HISTORY_PAGE), numbered(log, past));
      const [pairs = []] = await this.#cluster.run(get(range));
      const page: Entry[] = [];
      try {
        for (const pair of pairs.reverse()) page.push(await this.decode(pair));
      } catch (error) {
        if (!(error instanceof Damaged)) throw error;
        return yield page;
      }
      yield page;
    }
  }

  #partsOf(key: string): string {
    return `${this.#layout.parts}${key.slice(this.#layout.log.length)}/`;
  }
}
