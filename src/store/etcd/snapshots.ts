import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGzip, gunzipSync } from "node:zlib";
import { messageOf } from "../../core/errors.js";
import { FORMAT, type StoredRecord } from "../store.js";
import { Table } from "../table.js";
import type { Cluster } from "./cluster.js";
import { decoding, type Layout, numbered, type Position, parseVersioned } from "./layout.js";
import { readParts, writeParts } from "./parts.js";
import { between, get, hasValue, only, put, remove } from "./wire.js";

/** 5,000 to 10,000 events. The history is between one and two such stretches long. */
const LEAST_LOG_BYTES = 4 * 1024 * 1024;
const RECORDS_PER_LINE = 1000;

/** The value of the snapshot key: the position in the log up to which the saved records go. */
export interface SnapshotMark extends Position {
  format: number;
}

/** Saves every record now and then, as gzipped lines of JSON, so that the log can be trimmed. */
export class Snapshots {
  /** Why the last one that this process began has failed, if it has. The next one makes up for it. */
  failure: string | undefined;
  /** Settles when none is being saved. */
  saving: Promise<void> = Promise.resolve();
  readonly #cluster: Cluster;
  readonly #layout: Layout;
  /** Bytes of JSON in the last snapshot that this process read or wrote. */
  #size = 0;

  constructor(cluster: Cluster, layout: Layout) {
    this.#cluster = cluster;
    this.#layout = layout;
  }

  /** The log may grow as large as the state, so that the cost of snapshots for each commit stays the same. */
  isDue(unsavedBytes: number): boolean {
    return unsavedBytes > Math.max(LEAST_LOG_BYTES, this.#size);
  }

  async latest(): Promise<SnapshotMark | undefined> {
    const [[pair] = []] = await this.#cluster.run(get(only(this.#layout.snapshot)));
    return parseVersioned(pair);
  }

  /** Throws `Damaged` also if a newer snapshot has just replaced this one. */
  async load(mark: SnapshotMark): Promise<Table> {
    const folder = this.#folderOf(mark);
    const bytes = await readParts(this.#cluster, folder);
    return decoding(folder, () => {
      const lines = gunzipSync(bytes);
      const table = new Table();
      for (let start = 0, end = lines.indexOf("\n"); end !== -1; start = end + 1, end = lines.indexOf("\n", start)) {
        table.apply(JSON.parse(lines.toString("utf8", start, end)));
      }
      this.#size = lines.length;
      return table;
    });
  }

  /** Commits go on meanwhile. */
  saveSoon(records: StoredRecord[], position: Position): void {
    this.saving = this.saving.then(async () => {
      this.failure = await this.#save(records, position).then(() => undefined, messageOf);
    });
  }

  /** Also deletes older snapshots, and the log up to the last of them. */
  async #save(records: StoredRecord[], { next, commit }: Position): Promise<void> {
    const { snapshot, state, log, parts } = this.#layout;
    const mark: SnapshotMark = { format: FORMAT, next, commit };
    const gzip = createGzip({ level: 1 });
    const [bytes] = await Promise.all([buffer(gzip), pipeline(linesOf(records), gzip)]);
    this.#size = gzip.bytesWritten;
    await writeParts(this.#cluster, this.#folderOf(mark), bytes);

    const previous = await this.latest();
    if (previous && previous.next >= next) return;
    const before = (folder: string, number = 0): object => remove(between(folder, numbered(folder, number)));
    await this.#cluster.txn({
      compare: [hasValue(snapshot, previous)],
      success: [
        put(snapshot, JSON.stringify(mark)),
        before(state, next),
        before(log, previous?.next),
        before(parts, previous?.next),
      ],
    });
  }

  #folderOf({ next, commit }: Position): string {
    return `${numbered(this.#layout.state, next)}/${commit}/`;
  }
}

function* linesOf(records: StoredRecord[]): Generator<string> {
  for (let start = 0; start < records.length; start += RECORDS_PER_LINE) {
    yield `${JSON.stringify(records.slice(start, start + RECORDS_PER_LINE))}\n`;
  }
}
