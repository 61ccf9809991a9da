import type { StoredRecord, View } from "../store.js";
import { Table } from "../table.js";
import { SortedFile, type SortedFileInfo } from "./sorted-file.js";

/** The state at the start of a segment: a few sorted files, of which a later one overrides an earlier one. */
export class Snapshot implements View {
  readonly #files: SortedFile[] = [];

  constructor(folder: string, files: SortedFileInfo[]) {
    try {
      for (const info of files) this.#files.push(new SortedFile(folder, info));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get(key: string): unknown {
    const keyText = JSON.stringify(key);
    for (const file of this.#files.toReversed()) {
      const [line] = file.find(keyText);
      if (line) return JSON.parse(line[1]) ?? undefined;
    }
    return undefined;
  }

  scan(prefix: string): StoredRecord[] {
    const start = JSON.stringify(prefix).slice(0, -1);
    const found: StoredRecord[] = [];
    for (const [key, value] of new Map(this.#files.flatMap((file) => file.find(start)))) {
      if (value !== "null") found.push([JSON.parse(key), JSON.parse(value)]);
    }
    return found;
  }

  /** Reads all of it into memory. */
  load(table = new Table()): Table {
    for (const file of this.#files) {
      for (const lines of file.everything()) {
        for (const [key, value] of lines) table.put(JSON.parse(key), JSON.parse(value));
      }
    }
    return table;
  }

  close(): void {
    for (const file of this.#files.splice(0)) file.close();
  }
}
