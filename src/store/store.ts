/**
 * A store keeps JSON records under string keys and a numbered log of their changes. It knows no rules.
 * Records are never changed in place: put a new object instead.
 */
export interface Store {
  /** Looks at a state no older than any change that has been acknowledged. */
  read<T>(look: (view: View) => T): Promise<T>;
  /**
   * Decides on the latest state, and commits what was decided whole or not at all. `decide` may run more than once,
   * so it must touch nothing but the draft. If it throws, its changes are dropped.
   */
  commit<T>(decide: (draft: Draft) => T): Promise<T>;
  /** Reports every commit, by any process, that follows the last read or commit. Returns a function that stops. */
  follow(listener: Listener): () => void;
  /** The number that the next commit will have, or `undefined` if nothing was ever committed. It counts as a read. */
  position(): Promise<number | undefined>;
  /** The commits that are still kept, newest first, a page at a time. */
  history(): AsyncIterable<Entry[]>;
  /** Facts for a health report. Never throws and never waits. */
  health(): Record<string, string>;
  close(): Promise<void>;
}

export interface View {
  get(key: string): unknown;
  /** Every record whose key starts with `prefix`, in no particular order. A prefix is empty or ends in `/`. */
  scan(prefix: string): StoredRecord[];
}

export interface Draft extends View {
  /** Keys never end in `/`. `null` deletes. Later reads of the draft see the change. */
  put(key: string, value: unknown): void;
  emit(event: object): void;
}

export type StoredRecord = [key: string, value: unknown];

/** One commit. */
export interface Entry {
  /** Its number. Its events are numbered from here on, and the next entry follows the last of them. */
  seq: number;
  /** A `null` value is a deletion. */
  changes: StoredRecord[];
  events: object[];
}

/** `"gap"` means that the state has changed in ways that were not reported. A listener must not throw. */
export type Listener = (entry: Entry | "gap") => void;

export function seqAfter(entry: Entry): number {
  return entry.seq + Math.max(1, entry.events.length);
}

/** Records under this prefix are leases, which the file store also writes out as one file each. */
export const LEASE_PREFIX = "lease/";

/** Stored state that cannot be trusted as it is. It passes through `decide` and fails the whole attempt. */
export class Damaged extends Error {}
