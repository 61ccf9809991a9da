/**
 * The store on an etcd cluster, which any number of servers on any number of machines open at once.
 *
 * Guarantee: commits form one order that every server sees, each is whole or absent, and one that was answered is on a
 * quorum of members. No read or refusal comes from memory alone: each waits for a round trip that began after it was
 * asked for. `writer.ts` has the order of steps. etcd's own leases are not used, because an election renews them.
 */
import { setImmediate } from "node:timers/promises";
import { inDoubt, type KiwiError, messageOf, unavailable } from "../../core/errors.js";
import { elapsedMs } from "../../sleep.js";
import { answerUncommitted, type Job, migrated } from "../batch.js";
import type { CommitOptions, Draft, Entry, Listener, Migrate, Store, View } from "../store.js";
import { Cluster } from "./cluster.js";
import { type Compaction, Compactor } from "./compactor.js";
import { Gathering } from "./gathering.js";
import { Layout } from "./layout.js";
import { EtcdError } from "./member.js";
import { Replica } from "./replica.js";
import type { Settings } from "./settings.js";
import { Watcher } from "./watcher.js";
import { UnknownOutcome, Writer } from "./writer.js";

/** Clients give up after 10 s and may go on through another server. Their change must not be made after that. */
const LONGEST_QUEUE_MS = 8000;

export interface EtcdStoreOptions extends Settings {
  /** Without it, etcd is never compacted. */
  compaction?: Compaction;
  migrate: Migrate;
}

interface Read {
  answer(view: View): void;
  reject(error: unknown): void;
}

export class EtcdStore implements Store {
  readonly #cluster: Cluster;
  readonly #layout: Layout;
  readonly #replica: Replica;
  readonly #writer: Writer;
  readonly #compactor: Compactor | undefined;
  readonly #migrate: Migrate;
  readonly #gathering = new Gathering();
  #watcher: Watcher | undefined;
  #reads: Read[] = [];
  #jobs: Job[] = [];
  /** A revision at which the watcher has heard of a change. */
  #heardOf = 0;
  #draining: Promise<void> | undefined;
  #failure: string | undefined = "not reached yet";
  /** Why etcd, which could be read, refused the last write. */
  #refusal: string | undefined;
  #isClosed = false;

  constructor({ compaction, migrate, ...settings }: EtcdStoreOptions) {
    this.#cluster = new Cluster(settings);
    this.#layout = new Layout(settings.workspace);
    this.#replica = new Replica(this.#cluster, this.#layout);
    this.#writer = new Writer(this.#cluster, this.#layout, this.#replica, migrate);
    this.#migrate = migrate;
    if (compaction) this.#compactor = new Compactor(this.#cluster, this.#replica, compaction);
  }

  read<T>(look: (view: View) => T): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#drainSoon();
      this.#reads.push({ answer: (view) => resolve(look(view)), reject });
      this.#gathering.count(this.#queued);
    });
  }

  commit<T>(
    decide: (draft: Draft) => T,
    { deadline = elapsedMs() + LONGEST_QUEUE_MS }: CommitOptions = {},
  ): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#drainSoon();
      this.#jobs.push({ decide, resolve, reject, deadline });
      this.#gathering.count(this.#queued);
    });
  }

  async checkWritable(): Promise<void> {
    await this.commit(() => {});
    try {
      await this.#writer.checkWritable();
      this.#refusal = undefined;
    } catch (error) {
      this.#refusal = messageOf(error);
      throw unavailable(error);
    }
  }

  follow(listener: Listener): () => void {
    const { listeners } = this.#replica;
    listeners.add(listener);
    if (!this.#isClosed) this.#watcher ??= new Watcher(this.#cluster, this.#layout.head, this.#hear);
    return () => {
      listeners.delete(listener);
      if (listeners.size > 0) return;
      this.#watcher?.close();
      this.#watcher = undefined;
    };
  }

  position(): Promise<number | undefined> {
    return this.read(() => this.#replica.head?.next);
  }

  async *history(): AsyncIterable<Entry[]> {
    const next = await this.position();
    try {
      if (next !== undefined) yield* this.#replica.log.backFrom(next);
    } catch (error) {
      throw unavailable(error);
    }
  }

  health(): Record<string, string> {
    return {
      store: "etcd",
      etcd: this.#failure ?? "ok",
      writes: this.#failure ?? this.#refusal ?? "ok",
      snapshots: this.#replica.snapshots.failure ?? "ok",
      compaction: this.#compactor ? (this.#compactor.failure ?? "ok") : "off",
    };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#watcher?.close();
    this.#compactor?.close();
    await this.#draining;
    await this.#replica.snapshots.saving;
    this.#cluster.close();
  }

  readonly #hear = (revision: number): void => {
    this.#heardOf = Math.max(this.#heardOf, revision);
    if (!this.#isClosed) this.#drainSoon();
  };

  get #queued(): number {
    return this.#reads.length + this.#jobs.length;
  }

  #drainSoon(): void {
    if (this.#isClosed) throw unavailable("the store is closed");
    this.#draining ??= this.#drain();
  }

  /** One round trip at a time. Everything that is asked for meanwhile shares the next. */
  async #drain(): Promise<void> {
    let firstTryAt: number | undefined;
    await setImmediate();
    while (this.#queued > 0 || this.#heardOf > this.#replica.revision) {
      await this.#gathering.wait(this.#queued);
      firstTryAt ??= performance.now();
      if (await this.#round(performance.now() - firstTryAt)) firstTryAt = undefined;
      await setImmediate();
    }
    this.#draining = undefined;
  }

  /** Returns false if its jobs have gone back in the queue. */
  async #round(tryingMs: number): Promise<boolean> {
    const reads = this.#reads.splice(0);
    const jobs = this.#takeJobs(reads);
    let isDone = true;
    this.#heardOf = 0;
    try {
      if (jobs.length > 0) isDone = await this.#attempt(jobs, tryingMs, reads);
      else await this.#writer.refresh();
    } catch (error) {
      this.#failure = messageOf(error);
      const outage = unavailable(error);
      for (const job of jobs) job.reject(error instanceof UnknownOutcome ? inDoubt(error) : outage);
      // Those who came meanwhile would otherwise wait for a second time-out.
      for (const waiting of [...reads, ...this.#reads.splice(0), ...this.#jobs.splice(0)]) waiting.reject(outage);
      return true;
    }
    this.#failure = undefined;
    if (!this.#isClosed) this.#watcher?.keepUp();
    if (isDone) this.#gathering.expect(reads.length + jobs.length + this.#queued);
    else this.#jobs = [...jobs, ...this.#jobs];
    const { table, needsMigration } = this.#replica;
    for (const { answer, reject } of reads) {
      try {
        answer(needsMigration ? migrated(table, this.#migrate) : table);
      } catch (error) {
        reject(error);
      }
    }
    return isDone;
  }

  /** Where etcd answers but takes no write, as at its quota, the jobs join the reads. */
  async #attempt(jobs: Job[], tryingMs: number, reads: Read[]): Promise<boolean> {
    const before = this.#replica.head;
    try {
      const isDone = await this.#writer.attempt(jobs, tryingMs);
      if (this.#replica.head?.commit !== before?.commit) this.#refusal = undefined;
      return isDone;
    } catch (error) {
      if (!(error instanceof EtcdError && error.isFinal)) throw error;
      await this.#writer.refreshReadOnly();
      this.#refusal = error.message;
      reads.push(...jobs.map((job) => asRead(job, unavailable(error))));
      return true;
    }
  }

  /** Those past their deadline join the reads. */
  #takeJobs(reads: Read[]): Job[] {
    const now = elapsedMs();
    return this.#jobs.splice(0).filter((job) => {
      if (job.deadline < now)
        reads.push(asRead(job, unavailable("the change was not made, because it had to wait too long")));
      return job.deadline >= now;
    });
  }
}

function asRead(job: Job, cause: KiwiError): Read {
  return { answer: (view) => answerUncommitted(view, job, cause), reject: job.reject };
}
