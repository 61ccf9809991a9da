import { Damaged, type Entry, FORMAT } from "../store.js";
import { Table } from "../table.js";
import type { Layout } from "./layout.js";
import { readMirroredSeq } from "./mirrored-seq.js";
import { type JournalEntry, Segment, segmentName, segmentNames } from "./segment.js";
import { Snapshot } from "./snapshot.js";

/**
 * One process's copy of the state: the snapshot with the newest segment played over it. It needs no lock and no write
 * access. A resident replica holds every record in memory; any other reads the snapshot as it is asked.
 */
export class Replica {
  table = new Table();
  segment: Segment;
  /** The keys written in this segment, which the next checkpoint must save, each with the last entry that wrote it. */
  readonly changedKeys = new Map<string, number>();
  /** Files of an older state lay among these when they were loaded. A writer has yet to look at them. */
  hasOlderState = false;
  readonly #layout: Layout;
  readonly #isResident: boolean;
  #snapshot: Snapshot | undefined;

  /** `undefined` if there is no journal. */
  static load(layout: Layout, isResident: boolean): Replica | undefined {
    const mirrored = readMirroredSeq(layout);
    const newest = segmentNames(layout).at(-1);
    if (newest === undefined) return undefined;
    const segment = Segment.open(layout.journal + newest);
    if (!segment) throw new Damaged(`${layout.journal}${newest} is missing`);
    const replica = new Replica(layout, isResident, segment);
    try {
      replica.#openSnapshot(segment);
      if (!replica.catchUp(() => {}) || replica.nextSeq < mirrored.seq)
        throw new Damaged("the journal has lost its end");
      replica.hasOlderState = mirrored.olderFiles.length > 0;
      return replica;
    } catch (error) {
      replica.close();
      throw error;
    }
  }

  private constructor(layout: Layout, isResident: boolean, segment: Segment) {
    this.#layout = layout;
    this.#isResident = isResident;
    this.segment = segment;
  }

  get nextSeq(): number {
    return this.segment.nextSeq;
  }

  get generation(): string {
    return this.segment.header.generation;
  }

  get needsMigration(): boolean {
    return this.segment.header.format < FORMAT;
  }

  /** Plays the entries that are new. Returns false if the journal that it was reading is gone. */
  catchUp(onEntry: (entry: Entry) => void): boolean {
    for (;;) {
      const isInPlace = this.segment.readOn((entry) => {
        this.table.apply(entry.changes);
        this.#noteChanges(entry);
        onEntry(entry);
      });
      const next = this.segment.isSealed && Segment.open(this.#layout.journal + segmentName(this.nextSeq));
      if (!next) return isInPlace;
      this.#moveTo(next);
    }
  }

  /** Commits an entry whose changes are in the table already. Returns false if another writer was first. */
  append(entry: JournalEntry): boolean {
    if (!this.segment.append(entry)) return false;
    this.#noteChanges(entry);
    return true;
  }

  close(): void {
    this.#snapshot?.close();
    this.segment.close();
  }

  #noteChanges(entry: Entry): void {
    for (const [key] of entry.changes) this.changedKeys.set(key, entry.seq);
  }

  #moveTo(next: Segment): void {
    try {
      if (!this.#isResident) this.#openSnapshot(next);
    } catch (error) {
      next.close();
      throw error;
    }
    const previous = this.segment;
    this.segment = next;
    this.changedKeys.clear();
    previous.close();
  }

  #openSnapshot(segment: Segment): void {
    const snapshot = new Snapshot(this.#layout.snapshot, segment.header.snapshot);
    this.#snapshot?.close();
    this.#snapshot = snapshot;
    this.table = this.#isResident ? snapshot.load() : new Table(snapshot);
    if (this.#isResident) snapshot.close();
  }
}
