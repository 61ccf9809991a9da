import fs from "node:fs";
import { LEASE_PREFIX } from "../store.js";
import type { Layout } from "./layout.js";
import { isFileRight } from "./lease-files.js";
import type { Replica } from "./replica.js";

const FILES_PER_ROUND = 20;

/** Looks over a resident store's lease files a few at a time, so that checking them costs next to nothing. */
export class Caretaker {
  readonly #layout: Layout;
  #unchecked: string[] = [];

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  /** A file that another process is about to write counts too; the check under the lock then finds it right. */
  findsFault({ table }: Replica): boolean {
    if (this.#unchecked.length === 0) this.#unchecked = table.scan(LEASE_PREFIX).map(([key]) => key);
    const keys = this.#unchecked.splice(-FILES_PER_ROUND);
    return (
      !fs.existsSync(`${this.#layout.state}.gitignore`) ||
      keys.some((key) => !isFileRight(this.#layout, key, table.get(key)))
    );
  }
}
