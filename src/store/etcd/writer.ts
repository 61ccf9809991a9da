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
 */
import { randomUUID } from "node:crypto";
import { messageOf } from "../../core/errors.js";
import { sleep } from "../../sleep.js";
import { Batch, type Job } from "../batch.js";
import { seqAfter } from "../store.js";
import type { Cluster } from "./cluster.js";
import { FORMAT, type Head, type Layout, numbered } from "./layout.js";
import { Line } from "./line.js";
import type { LogEntry } from "./log.js";
import { EtcdError } from "./member.js";
import { type News, newsIn, type Replica } from "./replica.js";
import { holds, put } from "./wire.js";

const LINE_POLL_MS = 2;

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
  readonly #line: Line;

  constructor(cluster: Cluster, layout: Layout, replica: Replica) {
    this.#cluster = cluster;
    this.#layout = layout;
    this.#replica = replica;
    this.#line = new Line(layout);
  }

  /** For when there is nothing to commit. */
  refresh(): Promise<void> {
    return this.#catchUp(this.#line.leave());
  }

  /** Returns true once the jobs are answered, and false if they are to be tried again. */
  async attempt(jobs: Job[], tryingMs: number): Promise<boolean> {
    const line = this.#line;
    if (this.#replica.revision === 0) await this.#catchUp();
    if (line.shouldJoin(tryingMs)) await this.#catchUp(line.join());
    if (!line.isOurTurn) {
      await sleep(LINE_POLL_MS);
      await this.#catchUp(line.evictOverdue());
      if (!line.isOurTurn) return false;
    }
    let group = new Batch(this.#replica.table, jobs);
    if (group.isEmpty) {
      // It needs no turn at the head, only a state that is not stale.
      await this.refresh();
      group = new Batch(this.#replica.table, jobs);
    }
    const isDone = group.isEmpty || (await this.#commit(group));
    if (isDone) group.answer();
    return isDone;
  }

  /** The group's changes stay in the table while etcd decides, since nothing reads it until this returns. */
  async #commit(group: Batch): Promise<boolean> {
    let proposal: Proposal;
    let outcome: Outcome | undefined;
    try {
      proposal = await this.#propose(group);
      outcome = await this.#append(proposal);
    } finally {
      if (!outcome?.isCommitted) group.undo();
    }
    const { entry, head, hasParts } = proposal;
    if (outcome.isCommitted) {
      this.#line.see([]);
      this.#replica.adopt(entry, head, outcome.revision);
      if (head.unsaved === 0) this.#replica.snapshots.saveSoon(this.#replica.table.scan(""), head);
    } else {
      if (hasParts) await this.#replica.log.dropParts(entry);
      await this.#take(outcome.news);
    }
    return outcome.isCommitted;
  }

  async #propose(group: Batch): Promise<Proposal> {
    const { head: old, log, snapshots } = this.#replica;
    // A log starts from the clock, so that the ids of events keep rising even if it replaces a lost one.
    const seq = old?.next ?? Date.now() * 1000;
    const entry = { seq, id: randomUUID(), after: old?.commit ?? "", changes: group.changes(), events: group.events };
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
    const isCurrent = holds(this.#layout.head, old);
    const success = [put(this.#layout.head, JSON.stringify(head)), addEntry, ...this.#line.leave()];
    const failure = this.#replica.questions();
    let mayHaveRun = false;
    try {
      // An unanswered copy stays able to commit until the head moves, so a second round does not wait in line.
      for (const compare of [[isCurrent, this.#line.nobodyAhead()], [isCurrent]]) {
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
      throw mayHaveRun ? new UnknownOutcome(messageOf(error)) : error;
    }
  }

  async #catchUp(operations: object[] = []): Promise<void> {
    await this.#take(newsIn(await this.#cluster.txn({ success: [...operations, ...this.#replica.questions()] })));
  }

  async #take(news: News): Promise<void> {
    this.#line.see((await this.#replica.catchUp(news)).line);
  }
}
