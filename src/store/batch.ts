import { isSystemError, KiwiError } from "../core/errors.js";
import { Damaged, type Draft, type Migrate, type StoredRecord, Uncommitted, type View } from "./store.js";
import { Table } from "./table.js";

/** A call of `Store.commit` that has yet to be answered. */
export interface Job {
  /** By `elapsedMs()`. */
  deadline: number;
  decide(draft: Draft): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * Jobs decided together, each seeing the ones before it, to be committed as one entry.
 * It writes straight into the table: call `undo` unless the entry is committed.
 */
export class Batch implements Draft {
  readonly events: object[] = [];
  readonly #table: Table;
  /** Every write, with the value that it replaced. */
  readonly #replaced: StoredRecord[] = [];
  readonly #answers: (() => void)[] = [];

  constructor(table: Table, jobs: Job[] = []) {
    this.#table = table;
    for (const job of jobs) this.#decide(job);
  }

  get(key: string): unknown {
    return this.#table.get(key);
  }

  scan(prefix: string): StoredRecord[] {
    return this.#table.scan(prefix);
  }

  put(key: string, value: unknown): void {
    const before = this.#table.get(key) ?? null;
    if (before === value) return;
    this.#replaced.push([key, before]);
    this.#table.put(key, value);
  }

  emit(event: object): void {
    this.events.push(event);
  }

  get isEmpty(): boolean {
    return this.#replaced.length === 0 && this.events.length === 0;
  }

  /** The final value of each key that was written. */
  changes(): StoredRecord[] {
    const changes = new Map<string, unknown>();
    for (const [key] of this.#replaced) changes.set(key, this.#table.get(key) ?? null);
    return [...changes];
  }

  /** The changes that would take this batch back. */
  inverse(): StoredRecord[] {
    return [...new Map(this.#replaced.toReversed())];
  }

  undo(): void {
    this.#undoTo(0, 0);
  }

  /** Gives each job its result, once the entry is committed. */
  answer(): void {
    for (const answer of this.#answers) answer();
  }

  #decide(job: Job): void {
    const writes = this.#replaced.length;
    const events = this.events.length;
    try {
      const result = job.decide(this);
      this.#answers.push(() => job.resolve(result));
    } catch (error) {
      if (error instanceof Damaged || isSystemError(error)) {
        this.undo();
        throw error;
      }
      this.#undoTo(writes, events);
      this.#answers.push(() => job.reject(error));
    }
  }

  #undoTo(writes: number, events: number): void {
    this.#table.apply(this.#replaced.splice(writes).reverse());
    this.events.length = events;
  }
}

/** Answers a job that could not be committed, from a state that could be read. Throws only if that state is unsound. */
export function answerUncommitted(view: View, job: Job, cause: KiwiError): void {
  const resolve = (result: unknown): void =>
    result instanceof KiwiError ? job.resolve(result) : job.reject(new Uncommitted(cause, result));
  new Batch(new Table(view), [{ ...job, resolve }]).answer();
}

/** A state in an older format as it will be once migrated, without changing it. */
export function migrated(view: View, migrate: Migrate): Table {
  const table = new Table(view);
  migrate(new Batch(table));
  return table;
}
