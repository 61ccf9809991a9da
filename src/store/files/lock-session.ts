/**
 * What a process does while it holds the lock. The order of a commit:
 *
 *  1. Catch up, and finish what the last writer left undone: a repair, lease files, a checkpoint, a migration.
 *  2. Decide every job, and stage the new lease files.
 *  3. Append one entry, and check that it counts. This is the commit point.
 *  4. Put the lease files in place. Only then is anyone answered.
 *
 * Any step may throw `LockLost` or `Damaged`. The caller then starts a new session.
 */
import fs from "node:fs";
import { Batch, type Job } from "../batch.js";
import { Damaged, type StoredRecord } from "../store.js";
import { checkpoint, separateSegment } from "./checkpoint.js";
import { mayHaveStash } from "./git-stash.js";
import type { Layout } from "./layout.js";
import { LeaseFiles, mirroredKeys, type PendingFile } from "./lease-files.js";
import { raiseMirroredSeq, readMirroredSeq } from "./mirrored-seq.js";
import type { Reader } from "./reader.js";
import { type Recovery, restoreOnce, restoreReturned, restoreStrays, startGeneration } from "./repair.js";
import type { Replica } from "./replica.js";
import { readLeniently } from "./segment.js";
import { LockLost, Staging } from "./staging.js";

export interface SessionContext {
  layout: Layout;
  reader: Reader;
  recovery: Recovery;
  /** Called often during long work. */
  onProgress(): void;
}

/** A batch whose entry was appended, and where. */
export interface Committed {
  batch: Batch;
  replica: Replica;
  file: string;
  by: string;
  seq: number;
  nextSeq: number;
}

export class LockSession {
  readonly #context: SessionContext;
  readonly #staging: Staging;
  readonly #leaseFiles: LeaseFiles;
  /** The mirrored seq as it is on disk, and as it could be. */
  #savedSeq: number;
  #mirroredSeq: number;
  #needsAudit: boolean;

  /** Call it with the lock held. */
  constructor(context: SessionContext, previous?: LockSession) {
    const { layout, reader, onProgress } = context;
    this.#context = context;
    this.#staging = new Staging(layout);
    layout.readTag();
    this.#leaseFiles = new LeaseFiles(layout, this.#staging, onProgress);
    const { seq, olderFiles } = readMirroredSeq(layout);
    this.#savedSeq = seq;
    this.#mirroredSeq = Math.max(seq, previous ? previous.#mirroredSeq : 0);
    this.#needsAudit = olderFiles.length > 0 || this.#staging.followsCrash;
    reader.replica?.segment.expectReplacement();
  }

  /**
   * Step 1. Also starts a new segment if this one is longer than `longestSegment`.
   * With `isFresh`, the journal was read a moment ago in this session; if another wrote since, step 3 finds out.
   */
  catchUp(longestSegment: number, { isFresh = false } = {}): Replica {
    const { reader } = this.#context;
    if (!isFresh) reader.refresh();
    const replica = reader.replica ?? this.repair();
    if (replica.nextSeq < this.#savedSeq) throw new Damaged("the journal has lost its end");
    this.#mirror(replica);
    if (this.#startSegmentIfDue(replica, longestSegment)) {
      const sealed = replica.segment;
      if (!replica.catchUp(reader.listeners.announce) || replica.segment === sealed)
        throw new LockLost("lost the lock");
      return this.catchUp(Number.POSITIVE_INFINITY, { isFresh: true });
    }
    if (this.#needsAudit) this.audit(replica);
    return replica;
  }

  /** Steps 2 to 4. `onCommitted` is called between 3 and 4, so that the caller knows what an error then means. */
  commit(replica: Replica, jobs: Job[], onCommitted: (committed: Committed) => void): void {
    const batch = new Batch(replica.table, jobs);
    const seq = replica.nextSeq;
    if (batch.isEmpty) this.#confirmLatest(replica);
    const pending = batch.isEmpty ? [] : this.#stageAndAppend(replica, batch);
    onCommitted({ batch, replica, file: replica.segment.file, by: this.#staging.id, seq, nextSeq: replica.nextSeq });
    // A later writer may have replaced a hard-linked segment without this entry. Placing a file would notice it too.
    if (pending.length === 0 && !batch.isEmpty) this.#staging.confirm();
    this.#leaseFiles.place(pending);
    this.#mirroredSeq = replica.nextSeq;
  }

  /** Whether a commit that was cut short after step 3 is in the journal as it is now. Throws if that cannot be told. */
  counts({ batch, replica, file, by, seq }: Committed, current: Replica): boolean {
    if (replica.generation !== current.generation) return false;
    if (replica === current || batch.isEmpty) return true;
    if (!fs.existsSync(file)) throw new Error("this process stood still for longer than the history reaches");
    return readLeniently(file).entries.some((entry) => entry.seq === seq && entry.by === by);
  }

  /** Loads the state afresh, and starts a new generation if it is not sound or has lost what this process knows. */
  repair({ isKnownBad = false } = {}): Replica {
    const { reader, layout, recovery } = this.#context;
    const memory = reader.isResident ? reader.replica : undefined;
    let replica = isKnownBad ? undefined : this.#loadIfSound();
    if (replica && memory && replica.generation !== memory.generation) {
      this.#restoreInto(replica, memory);
    } else if (!replica || reader.knowsMoreThan(replica)) {
      replica?.close();
      startGeneration(layout, this.#staging, recovery, memory);
      replica = reader.load();
      if (!replica) throw new LockLost("the state folder was deleted");
    }
    reader.adopt(replica);
    this.#savedSeq = this.#mirroredSeq = 0;
    this.#leaseFiles.mendListing(replica.table);
    return replica;
  }

  /** Checks the lease files against the journal: all their names, and what `contents` of them hold. */
  audit(replica: Replica, { contents = 0 } = {}): void {
    const { layout, recovery } = this.#context;
    const { olderFiles } = readMirroredSeq(layout);
    if (layout.tag && (olderFiles.length > 0 || !mayHaveStash(layout.root))) {
      for (const marker of layout.stashMarkers()) this.#staging.remove(marker);
      layout.readTag();
    }
    if (![layout.leases, layout.revoked].every(fs.existsSync) || !layout.isIgnored()) layout.create();
    let keys = mirroredKeys(replica.table);
    let listing = this.#leaseFiles.compareListing(keys);
    const batch = new Batch(replica.table);
    let returned: string[] = [];
    try {
      if (olderFiles.length > 0) returned = restoreReturned(batch, layout, replica, recovery);
      // What a crash has left may be half of a change that was never made.
      if (!this.#staging.followsCrash) restoreStrays(batch, layout, listing.strays, recovery);
    } catch (error) {
      batch.undo();
      throw error;
    }
    if (!batch.isEmpty) {
      this.#leaseFiles.place(this.#stageAndAppend(replica, batch));
      replica.segment.sync();
      keys = mirroredKeys(replica.table);
      listing = this.#leaseFiles.compareListing(keys);
    }
    this.#leaseFiles.mendListing(replica.table, listing);
    this.#leaseFiles.mend(replica.table, olderFiles.length > 0 ? keys : someOf(keys, contents));
    for (const file of [...returned, ...olderFiles]) this.#staging.remove(file);
    this.#mirroredSeq = replica.nextSeq;
    this.#needsAudit = replica.hasOlderState = false;
  }

  /** Throws what a commit would, without making one. */
  checkWritable(replica: Replica): void {
    replica.segment.checkWritable();
    fs.accessSync(this.#context.layout.leases, fs.constants.W_OK);
    fs.unlinkSync(this.#staging.stage("\n".repeat(4096)));
  }

  end(): void {
    this.#staging.discard();
  }

  /** Syncs the journal, and saves how far the lease files show it. It needs no lock, so it may come after the end. */
  saveMirroredSeq(): void {
    const { reader, layout } = this.#context;
    if (this.#savedSeq === this.#mirroredSeq) return;
    reader.replica?.segment.sync();
    raiseMirroredSeq(layout, this.#mirroredSeq);
    this.#savedSeq = this.#mirroredSeq;
  }

  /** Writes the lease files that other writers may have left undone. */
  #mirror(replica: Replica): void {
    if (replica.nextSeq === this.#mirroredSeq) return;
    const from = replica.nextSeq < this.#mirroredSeq ? 0 : this.#mirroredSeq;
    const keys = [...replica.changedKeys].flatMap(([key, seq]) => (seq >= from ? [key] : []));
    this.#leaseFiles.mend(replica.table, keys);
    this.#mirroredSeq = replica.nextSeq;
  }

  /** Leaves a segment that takes entries. Returns true if that is a new one, which the replica has yet to read. */
  #startSegmentIfDue(replica: Replica, longestSegment: number): boolean {
    const { layout, recovery } = this.#context;
    const { segment } = replica;
    if (segment.isHardLinked && !segment.isSealed) {
      separateSegment(layout, this.#staging, replica);
      throw new LockLost("the journal has to be opened again");
    }
    if (!segment.isSealed && !replica.needsMigration && segment.size <= longestSegment) return false;
    if (!segment.isSealed) this.#append(replica, [], [], true);
    this.#needsAudit ||= replica.needsMigration;
    checkpoint(layout, this.#staging, replica, recovery.migrate);
    return true;
  }

  /** Brings what this process remembers into a state that another has started since. */
  #restoreInto(newer: Replica, memory: Replica): void {
    try {
      if (this.#startSegmentIfDue(newer, Number.POSITIVE_INFINITY)) throw new LockLost("the journal has moved on");
      const batch = new Batch(newer.table);
      restoreOnce(batch, memory, this.#context.recovery);
      if (!batch.isEmpty) this.#append(newer, batch.changes(), batch.events);
    } catch (error) {
      newer.close();
      throw error;
    }
  }

  /** An answer that changes nothing has no entry to show that it was decided on the latest state. */
  #confirmLatest(replica: Replica): void {
    const { reader } = this.#context;
    const decidedAt = replica.nextSeq;
    reader.refresh();
    if (reader.replica !== replica || replica.nextSeq !== decidedAt) throw new LockLost("another writer was first");
  }

  #loadIfSound(): Replica | undefined {
    try {
      return this.#context.reader.load();
    } catch (error) {
      if (error instanceof Damaged) return undefined;
      throw error;
    }
  }

  #stageAndAppend(replica: Replica, batch: Batch): PendingFile[] {
    try {
      const changes = batch.changes();
      const pending = this.#leaseFiles.stage(changes);
      this.#append(replica, changes, batch.events);
      return pending;
    } catch (error) {
      batch.undo();
      throw error;
    }
  }

  #append(replica: Replica, changes: StoredRecord[], events: object[], seal?: true): void {
    const { reader } = this.#context;
    const entry = { seq: replica.nextSeq, by: this.#staging.id, seal, changes, events };
    if (!replica.append(entry)) throw new LockLost("another writer was first");
    if (replica === reader.replica) reader.listeners.announce(entry);
  }
}

/** A stretch that starts anywhere, and wraps around. */
function someOf(keys: string[], count: number): string[] {
  const start = Math.floor(Math.random() * keys.length);
  return [...keys.slice(start), ...keys.slice(0, start)].slice(0, count);
}
