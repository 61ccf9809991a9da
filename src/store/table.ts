import type { StoredRecord, View } from "./store.js";

/** Records in memory, optionally as changes on top of another view. A scan costs by what it finds. */
export class Table implements View {
  /** `null` hides a record of the view below. */
  readonly #records = new Map<string, unknown>();
  /** For each prefix in use: the keys and the longer prefixes directly under it. */
  readonly #children = new Map<string, Set<string>>();
  readonly #below: View | undefined;

  constructor(below?: View) {
    this.#below = below;
  }

  get(key: string): unknown {
    const value = this.#records.get(key);
    return value === undefined ? this.#below?.get(key) : (value ?? undefined);
  }

  scan(prefix: string): StoredRecord[] {
    const found = this.#below?.scan(prefix).filter(([key]) => !this.#records.has(key)) ?? [];
    const pending = [prefix];
    for (const folder of pending) {
      for (const child of this.#children.get(folder) ?? []) {
        const value = this.#records.get(child);
        if (value === undefined) pending.push(child);
        else if (value !== null) found.push([child, value]);
      }
    }
    return found;
  }

  /** `null` deletes. */
  put(key: string, value: unknown): void {
    if (value === null && !this.#below) {
      if (this.#records.delete(key)) this.#unlink(key);
      return;
    }
    const sizeBefore = this.#records.size;
    if (this.#records.set(key, value).size > sizeBefore) this.#link(key);
  }

  apply(changes: Iterable<StoredRecord>): void {
    for (const [key, value] of changes) this.put(key, value);
  }

  #link(child: string): void {
    const parent = parentOf(child);
    const siblings = this.#children.get(parent);
    if (siblings) {
      siblings.add(child);
      return;
    }
    this.#children.set(parent, new Set<string>().add(child));
    if (parent !== "") this.#link(parent);
  }

  #unlink(child: string): void {
    const parent = parentOf(child);
    const siblings = this.#children.get(parent);
    siblings?.delete(child);
    if (siblings?.size !== 0) return;
    this.#children.delete(parent);
    if (parent !== "") this.#unlink(parent);
  }
}

function parentOf(keyOrPrefix: string): string {
  return keyOrPrefix.slice(0, keyOrPrefix.lastIndexOf("/", keyOrPrefix.length - 2) + 1);
}
