/**
 * One try at a commit:
 *
 *  1. Decide the jobs on the replica, which may be behind.
 *  2. Write the entry's parts, if it is large. They count for nothing yet.
 *  3. In one transaction: if the head is still the replica's, replace it and add the entry. This is the commit point.
 *     Otherwise the same transaction returns what was missed, and the jobs are decided again.
 *
 * A transaction that goes unanswered is sent again unchanged. At most one copy can find the old head, and the id of the
 * entry that follows that head tells whose it is. So a job is decided again only once its first decision cannot count.
 *
 * An older format is migrated by a commit of its own, whose head has the new format. An older kiwi cannot commit without
 * reading that head, and stops there.
 */
import { randomUUID } from "node:crypto";
import { messageOf } from "../../core/errors.js";
import { sleep } from "../../sleep.js";
import { Batch, type Job } from "../batch.js";
import { FORMAT, type Migrate, seqAfter } from "../store.js";
import { Table } from "../table.js";
import type { Cluster } from "./cluster.js";
import { type Head, type Layout, numbered } from "./layout.js";
import type { LogEntry } from "./log.js";
import { EtcdError } from "./member.js";
import { type News, newsIn, type Replica } from "./replica.js";
import { getAnyKey, hasValue, never, only, put } from "./wire.js";
import { WriterQueue } from "./writer-queue.js";

const QUEUE_POLL_MS = 2;

/** The jobs of the attempt may have been committed, or may yet be. */
export class UnknownOutcome extends Error {}

interface Proposal {
  entry: LogEntry;
  head: Head;
  addEntry: object;
  hasParts: boolean;
}

type Outcome = { isCommitted: true; revision: number } | { isCommitted: false; news: News };

/** Call one method at a time. Each leaves the replica no older than the moment of the call, or throws. */
export class Writer {
  readonly #cluster: Cluster;
  readonly #layout: Layout;
  readonly #replica: Replica;
  readonly #queue: WriterQueue;
  readonly #migrate: Migrate;

  constructor(cluster: Cluster, layout: Layout, replica: Replica, migrate: Migrate) {
    this.#migrate = migrate;
    this.#cluster = cluster;
    this.#layout = layout;
    this.#replica = replica;
    this.#queue = new WriterQueue(layout);
  }

  /** For when there is nothing to commit. */
  refresh(): Promise<void> {
    return this.#catchUp(this.#queue.leave());
  }

  /** For when etcd refuses every write, even that of leaving the queue. */
  refreshReadOnly(): Promise<void> {
    return this.#catchUp();
  }

  /** etcd checks its quota and the user's rights for both branches, so this is refused as a commit would be. */
  async checkWritable(): Promise<void> {
    const { head } = this.#layout;
    await this.#cluster.txn({ compare: [never(head)], success: [put(head, "")] });
  }

  /** Returns true once the jobs are answered, and false if they are to be tried again. */
  async attempt(jobs: Job[], tryingMs: number): Promise<boolean> {
    const queue = this.#queue;
    if (this.#replica.revision === 0) await this.#catchUp();
    if (queue.shouldJoin(tryingMs)) await this.#catchUp(queue.join());
    if (!queue.isFirst) {
      await sleep(QUEUE_POLL_MS);
      await this.#catchUp(queue.evictOverdue());
      if (!queue.isFirst) return false;
    }
    if (this.#replica.needsMigration) {
      const migration = new Batch(new Table(this.#replica.table));
      this.#migrate(migration);
      const batch = new Batch(this.#replica.table);
      for (const [key, value] of migration.changes()) batch.put(key, value);
      batch.events.push(...migration.events);
      // Whatever becomes of it, the jobs have not been tried.
      await this.#commit(batch).catch((error) =>
        Promise.reject(error instanceof UnknownOutcome ? new Error(error.message) : error),
      );
      return false;
    }
    let batch = new Batch(this.#replica.table, jobs);
    if (batch.isEmpty) {
      // It needs no turn at the head, only a state that is not stale.
      await this.refresh();
      if (this.#replica.needsMigration) return false;
      batch = new Batch(this.#replica.table, jobs);
    }
    const isDone = batch.isEmpty || (await this.#commit(batch));
    if (isDone) batch.answer();
    return isDone;
  }

  /** The batch's changes stay in the table while etcd decides, since nothing reads it until this returns. */
  async #commit(batch: Batch): Promise<boolean> {
    let proposal: Proposal;
    let outcome: Outcome | undefined;
    try {
      proposal = await this.#propose(batch);
      outcome = await this.#append(proposal);
    } finally {
      if (!outcome?.isCommitted) batch.undo();
    }
    const { entry, head, hasParts } = proposal;
    if (outcome.isCommitted) {
      this.#queue.see([]);
      this.#replica.adopt(entry, head, outcome.revision);
      if (head.unsaved === 0) this.#replica.snapshots.saveSoon(this.#replica.table.scan(""), head);
    } else {
      if (hasParts) await this.#replica.log.dropParts(entry);
      await this.#take(outcome.news);
    }
    return outcome.isCommitted;
  }

  async #propose(batch: Batch): Promise<Proposal> {
    const { head: old, log, snapshots } = this.#replica;
    // A log starts from the clock, so that the ids of events keep rising even if it replaces a lost one.
    const seq = old?.next ?? Date.now() * 1000;
    const entry = { seq, id: randomUUID(), after: old?.commit ?? "", changes: batch.changes(), events: batch.events };
    const { addEntry, size, hasParts } = await log.stage(entry);
    const logged = (old?.unsaved ?? 0) + size;
    // The writer that resets this count takes the snapshot, so that only one does.
    const unsaved = snapshots.isDue(logged) ? 0 : logged;
    const head = { format: FORMAT, origin: old?.origin ?? seq, next: seqAfter(entry), commit: entry.id, unsaved };
    return { entry, head, addEntry, hasParts };
  }

  /** Step 3. Reports a loss only if the entry is sure never to count. */
  async #append({ entry, head, addEntry }: Proposal): Promise<Outcome> {
    const { head: old, log } = this.#replica;
    const isCurrent = hasValue(this.#layout.head, old);
    const success = [put(this.#layout.head, JSON.stringify(head)), addEntry, ...this.#queue.leave()];
    const failure = this.#replica.questions();
    let mayHaveRun = false;
    try {
      // An unanswered copy stays able to commit until the head moves, so a second round does not wait in the queue.
      for (const compare of [[isCurrent, this.#queue.nobodyAhead()], [isCurrent]]) {
        const reply = await this.#cluster.txn({ compare, success, failure });
        if (reply.succeeded) return { isCommitted: true, revision: Number(reply.header.revision) };
        mayHaveRun ||= reply.mayHaveRunBefore;
        const news = newsIn(reply);
        const [successor] = news.entries;
        if (successor?.key === log.keyOf(entry)) return { isCommitted: true, revision: successor.created };
        const isTaken = successor?.key.startsWith(numbered(this.#layout.log, old?.next ?? news.head?.origin ?? 0));
        if (isTaken || !mayHaveRun) return { isCommitted: false, news };
      }
      throw new Error("etcd did not answer, and no longer has that part of the log");
    } catch (error) {
      mayHaveRun ||= error instanceof EtcdError && error.mayHaveRun;
      const revision = error instanceof EtcdError && error.isFull && (await this.#revisionOf(entry));
      if (revision) return { isCommitted: true, revision };
      throw mayHaveRun ? new UnknownOutcome(messageOf(error)) : error;
    }
  }

  /** The commit that fills the database is made, and still refused. Only a look tells it from those after it. */
  async #revisionOf(entry: LogEntry): Promise<number | undefined> {
    try {
      const [[pair] = []] = await this.#cluster.run(getAnyKey(only(this.#replica.log.keyOf(entry))));
      return pair?.created;
    } catch (error) {
      throw new UnknownOutcome(messageOf(error));
    }
  }

  async #catchUp(operations: object[] = []): Promise<void> {
    await this.#take(newsIn(await this.#cluster.txn({ success: [...operations, ...this.#replica.questions()] })));
  }

  async #take(news: News): Promise<void> {
    this.#queue.see((await this.#replica.catchUp(news)).queue);
  }
}
