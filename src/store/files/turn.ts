/**
 * What a process does while it holds the lock. The order of a commit:
 *
 *  1. Catch up, and finish what the last writer left undone: a repair, lease files, a checkpoint.
 *  2. Decide every job, and stage the new lease files.
 *  3. Append one entry, and check that it counts. This is the commit point.
 *  4. Put the lease files in place. Only then is anyone answered.
 *
 * Any step may throw `Deposed` or `Damaged`. The caller then starts a new turn.
 */
import fs from "node:fs";
import { Batch, type Job } from "../batch.js";
import { Damaged, LEASE_PREFIX, type StoredRecord } from "../store.js";
import { checkpoint } from "./checkpoint.js";
import { type LeaseFileOptions, LeaseFiles, type PendingFile } from "./lease-files.js";
import { readMark, writeMark } from "./mark.js";
import type { Reader } from "./reader.js";
import { type Restore, restoreOnce, startGeneration } from "./repair.js";
import type { Replica } from "./replica.js";
import { Deposed, type Staging } from "./staging.js";

export interface TurnSetting extends LeaseFileOptions {
  reader: Reader;
  restore: Restore;
}

/** A group whose entry counts, and where in the journal that entry ends. */
export interface Committed {
  group: Batch;
  generation: string;
  nextSeq: number;
}

export class Turn {
  readonly #setting: TurnSetting;
  readonly #staging: Staging;
  readonly #leaseFiles: LeaseFiles;
  /** The mark as it is on disk, and as it could be. */
  #marked: number;
  #mirrored: number;

  constructor(setting: TurnSetting, staging: Staging, previous?: Turn) {
    this.#setting = setting;
    this.#staging = staging;
    this.#leaseFiles = new LeaseFiles(staging, setting);
    this.#marked = readMark(setting.layout);
    this.#mirrored = Math.max(this.#marked, previous ? previous.#mirrored : 0);
  }

  /**
   * Step 1. Also starts a new segment if this one is longer than `longestSegment`.
   * With `isFresh`, the journal was read a moment ago in this turn; if another wrote since, step 3 finds out.
   */
  catchUp(longestSegment: number, { isFresh = false } = {}): Replica {
    const { reader, layout } = this.#setting;
    if (!isFresh) reader.refresh();
    const replica = reader.replica ?? this.repair();
    if (replica.nextSeq < this.#marked) throw new Damaged("the journal has lost its end");
    if (replica.nextSeq !== this.#mirrored) this.#leaseFiles.mend(replica.table, replica.changedKeys);
    if (replica.segment.size > longestSegment && !replica.segment.isSealed) this.#append(replica, [], [], true);
    if (replica.segment.isSealed) {
      checkpoint(layout, this.#staging, replica);
      this.#mirrored = replica.nextSeq;
      if (!replica.catchUp(reader.announce) || replica.nextSeq !== this.#mirrored) throw new Deposed("lost the lock");
    }
    this.#mirrored = replica.nextSeq;
    return replica;
  }

  /** Steps 2 to 4. `onCommitted` is called between 3 and 4, so that the caller knows what an error then means. */
  commit(replica: Replica, jobs: Job[], onCommitted: (committed: Committed) => void): void {
    const group = new Batch(replica.table, jobs);
    if (group.isEmpty) this.#confirm(replica);
    const pending = group.isEmpty ? [] : this.#stageAndAppend(replica, group);
    onCommitted({ group, generation: replica.generation, nextSeq: replica.nextSeq });
    this.#leaseFiles.place(pending);
    this.#mirrored = replica.nextSeq;
  }

  /** Loads the state afresh, and starts a new generation if it is not sound or has lost what this process knows. */
  repair({ isKnownBad = false } = {}): Replica {
    const { reader, layout, restore } = this.#setting;
    const memory = reader.isResident ? reader.replica : undefined;
    let replica = isKnownBad ? undefined : this.#loadIfSound();
    if (replica && memory && replica.generation !== memory.generation) {
      const newer = replica;
      const group = new Batch(newer.table);
      restoreOnce(group, memory, restore);
      try {
        if (newer.segment.isSealed) {
          group.undo();
          checkpoint(layout, this.#staging, newer);
          throw new Deposed("a checkpoint was unfinished");
        }
        if (!group.isEmpty) this.#append(newer, group.changes(), group.events);
      } catch (error) {
        newer.close();
        throw error;
      }
    } else if (!replica || reader.holdsMoreThan(replica)) {
      replica?.close();
      startGeneration(layout, this.#staging, restore, memory);
      replica = reader.load();
      if (!replica) throw new Deposed("the state folder was deleted");
    }
    reader.adopt(replica);
    this.#marked = this.#mirrored = 0;
    this.#leaseFiles.mendListing(replica.table);
    return replica;
  }

  /** Checks the lease files against the journal: their names, and with `contents` what they hold. */
  mendLeaseFiles(replica: Replica, { contents }: { contents: boolean }): void {
    const { layout } = this.#setting;
    if (!fs.existsSync(layout.leases) || !fs.existsSync(`${layout.state}.gitignore`)) layout.create();
    this.#staging.evictParked();
    this.#leaseFiles.mendListing(replica.table);
    const keys = contents ? replica.table.scan(LEASE_PREFIX).map(([key]) => key) : [];
    this.#leaseFiles.mend(replica.table, keys);
  }

  /** Syncs the journal and saves the mark. It needs no lock, so it may come after the turn has ended. */
  mark(): void {
    const { reader, layout } = this.#setting;
    if (this.#marked === this.#mirrored) return;
    reader.replica?.segment.sync();
    if (readMark(layout) < this.#mirrored) writeMark(layout, this.#mirrored);
    this.#marked = this.#mirrored;
  }

  /** An answer that changes nothing has no entry to show that it was decided on the latest state. */
  #confirm(replica: Replica): void {
    const { reader } = this.#setting;
    const decidedAt = replica.nextSeq;
    reader.refresh();
    if (reader.replica !== replica || replica.nextSeq !== decidedAt) throw new Deposed("another writer was first");
  }

  #loadIfSound(): Replica | undefined {
    try {
      return this.#setting.reader.load();
    } catch (error) {
      if (error instanceof Damaged) return undefined;
      throw error;
    }
  }

  #stageAndAppend(replica: Replica, group: Batch): PendingFile[] {
    try {
      const changes = group.changes();
      const pending = this.#leaseFiles.stage(changes);
      this.#append(replica, changes, group.events);
      return pending;
    } catch (error) {
      group.undo();
      throw error;
    }
  }

  #append(replica: Replica, changes: StoredRecord[], events: object[], seal?: true): void {
    const entry = { seq: replica.nextSeq, by: this.#staging.id, seal, changes, events };
    if (!replica.append(entry)) throw new Deposed("another writer was first");
    if (replica === this.#setting.reader.replica) this.#setting.reader.announce(entry);
  }
}
