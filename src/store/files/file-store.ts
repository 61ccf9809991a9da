/**
 * The store on a local disk, which any number of processes open at once.
 *
 * Guarantee: commits form one order that every process sees, each is whole or absent, and one that was answered
 * survives the death of any process. `turn.ts` has the order of steps; `segment.ts` and `staging.ts` say why a process
 * that was frozen, or that shares the lock by mistake, cannot break this.
 */
import { isSystemError, unavailable } from "../../core/errors.js";
import { elapsedMs } from "../../sleep.js";
import type { Job } from "../batch.js";
import { Damaged, type Draft, type Entry, type Listener, type Store, type View } from "../store.js";
import { Caretaker } from "./caretaker.js";
import { Layout } from "./layout.js";
import { Pace } from "./pace.js";
import { Reader } from "./reader.js";
import type { Restore } from "./repair.js";
import { readLeniently, segmentNames } from "./segment.js";
import { Watcher } from "./watcher.js";
import { bestEffort, SEGMENT_BYTES, Writer } from "./writer.js";

export interface FileStoreOptions {
  /** The state folder. It is made by the first commit. */
  folder: string;
  restore: Restore;
  /** For a server: keep every record in memory, keep the lock between close commits, and look after the folder. */
  resident?: boolean;
  /** Sync to disk before answering, and not within the next second. */
  durable?: boolean;
}

/** A server lets go of the lock after this long without a commit, or at most twice as long. */
const LINGER_MS = 2;
const REST_MS = 5;
const ROUND_MS = 1000;
/** Lets whatever is deleting the state folder finish. */
const REPAIR_DELAY_MS = 25;

export class FileStore implements Store {
  readonly #layout: Layout;
  readonly #reader: Reader;
  readonly #writer: Writer;
  readonly #options: { durable: boolean };
  readonly #pace = new Pace();
  #jobs: Job[] = [];
  #chores: (() => Promise<void>)[] = [];
  #draining: Promise<void> | undefined;
  #watcher: Watcher | undefined;
  #isClosed = false;
  #drainedAt = 0;
  #wasBusy = false;
  readonly #timers: Partial<Record<"linger" | "repair" | "round", NodeJS.Timeout>> = {};

  constructor({ folder, restore, resident = false, durable = false }: FileStoreOptions) {
    this.#layout = new Layout(folder);
    this.#reader = new Reader(this.#layout, resident);
    this.#writer = new Writer(this.#layout, this.#reader, restore);
    this.#options = { durable };
    if (resident) this.#takeCare();
  }

  async read<T>(look: (view: View) => T): Promise<T> {
    // A checkpoint or a repair in another process can look like damage for a moment.
    for (let attempt = 0; attempt < 3 && !this.#isClosed; attempt++) {
      try {
        return look(this.#reader.refresh());
      } catch (error) {
        if (!(error instanceof Damaged)) throw isSystemError(error) ? unavailable(error) : error;
      }
    }
    return this.commit(look);
  }

  commit<T>(decide: (draft: Draft) => T): Promise<T> {
    if (this.#isClosed) return Promise.reject(unavailable("the store is closed"));
    return new Promise((resolve, reject) => {
      this.#jobs.push({ decide, resolve, reject });
      this.#drainSoon();
    });
  }

  follow(listener: Listener): () => void {
    const { listeners } = this.#reader;
    listeners.add(listener);
    if (!this.#isClosed) this.#watcher ??= new Watcher(this.#layout, () => this.#lookForChanges());
    return () => {
      listeners.delete(listener);
      if (listeners.size > 0) return;
      void this.#watcher?.close();
      this.#watcher = undefined;
    };
  }

  position(): Promise<number | undefined> {
    return this.read(() => this.#reader.replica?.nextSeq);
  }

  async *history(): AsyncIterable<Entry[]> {
    await this.read(() => {});
    for (const name of segmentNames(this.#layout).reverse()) {
      yield readLeniently(this.#layout.journal + name).entries.reverse();
      await new Promise(setImmediate);
    }
  }

  health(): Record<string, string> {
    const failure = this.#watcher?.failure;
    return { store: "files", watcher: failure ? `failed, so kiwi polls instead: ${failure}` : "ok" };
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    await this.#draining;
    for (const timer of Object.values(this.#timers)) clearTimeout(timer);
    this.#writer.close();
    this.#reader.replica?.close();
    await this.#watcher?.close();
  }

  /** Everything asked for until `Pace` starts the commit goes into it together. */
  #drainSoon(): void {
    this.#draining ??= new Promise((resolve) => this.#pace.schedule(() => resolve(this.#drain())));
  }

  async #drain(): Promise<void> {
    const wasAtRest = !this.#timers.linger && elapsedMs() - this.#drainedAt > REST_MS;
    while (this.#jobs.length > 0 || this.#chores.length > 0) {
      for (const chore of this.#chores.splice(0)) await chore().catch(() => {});
      if (this.#jobs.length === 0) continue;
      const jobs = this.#jobs.splice(0);
      if (this.#reader.isResident) {
        this.#pace.noteCommit(jobs.length);
        await this.#writer.commit(jobs, this.#options);
      } else {
        await this.#commitAndLeave(jobs);
      }
    }
    this.#draining = undefined;
    if (!this.#reader.isResident) return;
    // After a lone commit the lock goes as soon as the answer is out, since a waiter in another process may need it next.
    if (wasAtRest) setImmediate(() => this.#draining || this.#endTurn());
    this.#drainedAt = elapsedMs();
    this.#wasBusy = true;
    this.#timers.linger ??= setInterval(this.#endTurnIfIdle, LINGER_MS).unref();
  }

  /** The caller may block its event loop once it has its answer, so the lock must be gone by then. */
  async #commitAndLeave(jobs: Job[]): Promise<void> {
    const answers: (() => void)[] = [];
    const held = jobs.map(
      (job): Job => ({
        decide: job.decide,
        resolve: (result) => answers.push(() => job.resolve(result)),
        reject: (error) => answers.push(() => job.reject(error)),
      }),
    );
    await this.#writer.commit(held, this.#options);
    await this.#shortenSegment().catch(() => {});
    this.#writer.endTurn();
    for (const answer of answers) answer();
  }

  readonly #endTurnIfIdle = (): void => {
    if (!this.#draining && !this.#wasBusy) this.#endTurn();
    this.#wasBusy = false;
  };

  #endTurn(): void {
    clearInterval(this.#timers.linger);
    this.#timers.linger = undefined;
    if (!this.#isClosed) this.#writer.endTurn();
  }

  async #shortenSegment(): Promise<void> {
    if ((this.#reader.replica?.segment.size ?? 0) <= SEGMENT_BYTES.atRest) return;
    await this.#writer.work((turn) => turn.catchUp(SEGMENT_BYTES.atRest));
  }

  #lookForChanges(): void {
    if (this.#isClosed || bestEffort(() => this.#reader.refresh())) return;
    this.#timers.repair?.refresh();
    this.#timers.repair ??= setTimeout(() => this.read(() => {}).catch(() => {}), REPAIR_DELAY_MS).unref();
  }

  #addChore(chore: () => Promise<void>): void {
    if (this.#isClosed) return;
    this.#chores.push(chore);
    this.#drainSoon();
  }

  #takeCare(): void {
    const caretaker = new Caretaker(this.#layout);
    const mend = (contents: boolean): void =>
      this.#addChore(() => this.#writer.work((turn, replica) => turn.mendLeaseFiles(replica, { contents })));
    let seqLastRound: number | undefined;
    mend(false);
    this.follow((entry) => entry === "gap" && this.#watcher?.restart());
    this.#timers.round = setInterval(() => {
      if (this.#chores.length > 0) return;
      const replica = bestEffort(() => this.#reader.refresh()) && this.#reader.replica;
      if (!replica) return mend(false);
      if (replica.segment.size > SEGMENT_BYTES.atRest) this.#addChore(() => this.#shortenSegment());
      if (replica.nextSeq === seqLastRound) this.#writer.dropSpares();
      if (caretaker.findsFault(replica)) mend(true);
      seqLastRound = replica.nextSeq;
    }, ROUND_MS).unref();
  }
}
