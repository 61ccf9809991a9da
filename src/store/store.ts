import { KiwiError } from "../core/errors.js";

/** The stored format that this kiwi writes. Raise it with any change that an older kiwi would misread. */
export const FORMAT = 2;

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
   *
   * If the state can be read but not changed, `decide` runs on what can be read. A refusal, which is a `KiwiError` that it
   * returns or throws, is then given as usual. Any other result comes in an `Uncommitted` error.
   */
  commit<T>(decide: (draft: Draft) => T, options?: CommitOptions): Promise<T>;
  /** Throws `unavailable`, with the cause and the remedy, unless a change could be made now. */
  checkWritable(): Promise<void>;
  /** Reports every commit, by any process, that follows the last read or commit. Returns a function that stops. */
  follow(listener: Listener): () => void;
  /** The number that the next commit will have, or `undefined` if nothing was ever committed. It counts as a read. */
  position(): Promise<number | undefined>;
  /** The commits that are still kept, newest first, a page at a time. */
  history(): AsyncIterable<Entry[]>;
  /** Facts for a health report. `writes` is "ok", or why the last change failed. Never throws and never waits. */
  health(): Record<string, string>;
  close(): Promise<void>;
}

export interface CommitOptions {
  /** When to stop waiting for other writers, by `elapsedMs()`. */
  deadline?: number | undefined;
}

/** Turns the records of an older format into those of this one. It leaves records that are current as they are. */
export type Migrate = (draft: Draft) => void;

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

/** `"gap"` means that the state has changed in ways that were not reported. What a listener throws is dropped. */
export type Listener = (entry: Entry | "gap") => void;

export function seqAfter(entry: Entry): number {
  return entry.seq + Math.max(1, entry.events.length);
}

/** Records under this prefix are leases, which the file store also writes out as one file each. */
export const LEASE_PREFIX = "lease/";

/** Records under this prefix revoke tokens. The file store writes them out too, so that no repair can lose one. */
export const REVOCATION_PREFIX = "memo/revoked/";

/** A change that was decided, but not made. */
export class Uncommitted extends KiwiError {
  /** What `decide` returned. */
  readonly result: unknown;

  constructor(cause: KiwiError, result: unknown) {
    super(cause.code, cause.summary, cause.facts);
    this.result = result;
  }
}

/** Stored state that cannot be trusted as it is. It passes through `decide` and fails the whole attempt. */
export class Damaged extends Error {}

/** A store's followers. None of them can fail a commit, or keep it from the others. */
export class Listeners extends Set<Listener> {
  readonly announce = (entry: Entry | "gap"): void => {
    for (const listener of this) {
      try {
        listener(entry);
      } catch {
        // The entry counts all the same.
      }
    }
  };
}
