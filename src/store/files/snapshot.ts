import type { StoredRecord, View } from "../store.js";
import { Table } from "../table.js";
import { Run, type RunInfo } from "./run.js";

/** The state at the start of a segment: a few runs, of which a later one overrides an earlier one. */
export class Snapshot implements View {
  readonly #runs: Run[] = [];

  constructor(folder: string, runs: RunInfo[]) {
    try {
      for (const info of runs) this.#runs.push(new Run(folder, info));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get(key: string): unknown {
    const keyText = JSON.stringify(key);
    for (const run of this.#runs.toReversed()) {
      const [line] = run.find(keyText);
      if (line) return JSON.parse(line[1]) ?? undefined;
    }
    return undefined;
  }

  scan(prefix: string): StoredRecord[] {
    const start = JSON.stringify(prefix).slice(0, -1);
    const found: StoredRecord[] = [];
    for (const [key, value] of new Map(this.#runs.flatMap((run) => run.find(start)))) {
      if (value !== "null") found.push([JSON.parse(key), JSON.parse(value)]);
    }
    return found;
  }

  /** Reads all of it into memory. */
  load(table = new Table()): Table {
    for (const run of this.#runs) {
      for (const lines of run.everything()) {
        for (const [key, value] of lines) table.put(JSON.parse(key), JSON.parse(value));
      }
    }
    return table;
  }

  close(): void {
    for (const run of this.#runs.splice(0)) run.close();
  }
}
