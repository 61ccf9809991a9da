/**
 * The journal is a series of segment files, and appending to the newest is the commit point.
 *
 * An entry counts only if it is the first in the file with its number. So a writer that decided on a stale state,
 * because it lost the lock without noticing, appends a line that everyone skips, and finds that out by reading back.
 * A seal is the last entry that counts: the next segment starts from a snapshot of everything before it.
 */
import fs from "node:fs";
import { inDoubt, unavailable } from "../../core/errors.js";
import { elapsedMs } from "../../sleep.js";
import { Damaged, type Entry, FORMAT, seqAfter } from "../store.js";
import { decodeFrames, encodeFrame } from "./frames.js";
import { type Layout, namesMatching, readBytes, unlessMissing } from "./layout.js";
import type { SortedFileInfo } from "./sorted-file.js";

const IDENTIFY_MS = 5;
const twoBytes = Buffer.alloc(2);

export interface Header {
  format: number;
  /** Changes whenever the state is started afresh or repaired. */
  generation: string;
  /** The number of the first entry. */
  seq: number;
  /** The state before the first entry, oldest file first. */
  snapshot: SortedFileInfo[];
}

export interface JournalEntry extends Entry {
  /** The writer, so that it can tell its own entry from a rival's. */
  by: string;
  seal?: true;
}

/** Not `.log`: people clear those away. */
export function segmentName(seq: number): string {
  return `${String(seq).padStart(16, "0")}.segment`;
}

/** Oldest first. */
export function segmentNames(layout: Layout): string[] {
  return namesMatching(layout.journal, /^\d{16}\.segment$/).sort();
}

/** The header in the first frame of a segment, or `undefined` if that is not one. */
export function asHeader(value: unknown): Header | undefined {
  const header = value as Header | undefined;
  if (header?.format === undefined) return undefined;
  if (header.format <= FORMAT) return header;
  throw unavailable(`the state is in format ${header.format}, and this kiwi reads up to ${FORMAT}: upgrade kiwi`);
}

/** An open segment, read as far as `nextSeq`. */
export class Segment {
  readonly header: Header;
  nextSeq: number;
  isSealed = false;
  /** The bytes that have been read and understood. */
  size: number;
  /** The file has another name too, as after `cp -al`. An entry that was appended would show in both stores. */
  isHardLinked = false;
  readonly file: string;
  readonly #fd: number;
  readonly #inode: number;
  #appendFd: number | undefined;
  #isUnsynced = false;
  #identifiedAt = Number.NEGATIVE_INFINITY;

  /** `undefined` if there is no such file. */
  static open(file: string): Segment | undefined {
    const fd = unlessMissing(() => fs.openSync(file, "r"));
    if (fd === undefined) return undefined;
    try {
      return new Segment(file, fd);
    } catch (error) {
      fs.closeSync(fd);
      throw error;
    }
  }

  private constructor(file: string, fd: number) {
    const [first] = decodeFrames(readBytes(fd, 0, 16_384));
    const header = asHeader(first?.value);
    if (!first || !header) throw new Damaged(`${file} has no readable header`);
    this.header = header;
    this.nextSeq = header.seq;
    this.size = first.end;
    this.file = file;
    this.#fd = fd;
    this.#inode = fs.fstatSync(fd).ino;
  }

  /** Passes on the entries that are new. Returns false if the file has been removed or replaced since it was opened. */
  readOn(onEntry: (entry: JournalEntry) => void): boolean {
    const state = this.#fileState();
    // What is still added to a replaced file belongs to the store that has it now.
    if (state === "replaced") return false;
    const isInPlace = state === "in place";
    const growth = this.#compareSize(this.size);
    if (growth < 0 && isInPlace) throw new Damaged(`${this.file} was cut short`);
    if (growth <= 0) return isInPlace;
    for (const [entry, end] of this.#unread()) {
      this.#advance(entry, end);
      onEntry(entry);
    }
    return isInPlace;
  }

  /** Returns false if another writer took the number first. */
  append(entry: JournalEntry): boolean {
    const frame = encodeFrame(entry);
    const written = fs.writeSync(this.#openForAppend(), frame);
    if (written < Buffer.byteLength(frame)) {
      throw Object.assign(new Error(`no space left to write ${this.file}`), { code: "ENOSPC" });
    }
    try {
      return this.#cameFirst(entry, written);
    } catch (error) {
      throw error instanceof Damaged ? error : inDoubt(error);
    }
  }

  /** Throws if this process may not append. */
  checkWritable(): void {
    this.#openForAppend();
  }

  /** Makes the next read look afresh at which file has this name. */
  expectReplacement(): void {
    this.#identifiedAt = Number.NEGATIVE_INFINITY;
  }

  isReplaced(): boolean {
    this.expectReplacement();
    return this.#fileState() === "replaced";
  }

  sync(): void {
    if (this.#isUnsynced) fs.fdatasyncSync(this.#openForAppend());
    this.#isUnsynced = false;
  }

  close(): void {
    if (this.#appendFd !== undefined) fs.closeSync(this.#appendFd);
    fs.closeSync(this.#fd);
  }

  #openForAppend(): number {
    this.#appendFd ??= fs.openSync(this.file, fs.constants.O_WRONLY | fs.constants.O_APPEND);
    return this.#appendFd;
  }

  #cameFirst(entry: JournalEntry, written: number): boolean {
    try {
      if (this.#compareSize(this.size + written) === 0) {
        this.#advance(entry, this.size + written);
        return true;
      }
    } catch {
      // The entry may well count, so failing here could leave a claim that its holder was refused. Read it back.
    }
    const [first] = this.#unread();
    if (first?.[0].by !== entry.by) return false;
    this.#advance(...first);
    return true;
  }

  /** The entries that count, past what has been read. The caller advances over each before taking the next. */
  *#unread(): Generator<[JournalEntry, number]> {
    const start = this.size;
    const bytes = readBytes(this.#fd, start, Math.max(0, fs.fstatSync(this.#fd).size - start));
    for (const { value, end } of decodeFrames(bytes)) {
      if (this.isSealed) return;
      const entry = value as JournalEntry | undefined;
      if (!entry || entry.seq > this.nextSeq) throw new Damaged(`${this.file} is damaged after byte ${this.size}`);
      if (entry.seq === this.nextSeq) yield [entry, start + end];
      else this.size = start + end;
    }
  }

  #advance(entry: JournalEntry, end: number): void {
    this.nextSeq = seqAfter(entry);
    this.isSealed = entry.seal === true;
    this.size = end;
    this.#isUnsynced = true;
  }

  /** -1, 0 or 1 as the file is shorter, as long or longer. After a `stat`, Linux makes the next append much slower. */
  #compareSize(size: number): number {
    return fs.readSync(this.#fd, twoBytes, 0, 2, size - 1) - 1;
  }

  /** A `stat` is slow, so a busy server looks only now and then for another file under this name. */
  #fileState(): "in place" | "removed" | "replaced" {
    const now = elapsedMs();
    if (now - this.#identifiedAt < IDENTIFY_MS) return fs.existsSync(this.file) ? "in place" : "removed";
    const stats = fs.statSync(this.file, { throwIfNoEntry: false });
    if (stats?.ino !== this.#inode) return stats ? "replaced" : "removed";
    this.isHardLinked = stats.nlink > 1;
    this.#identifiedAt = now;
    return "in place";
  }
}

/** Whatever can still be read of a segment, damaged or not. */
export function readLeniently(file: string): { header?: Header; entries: JournalEntry[] } {
  const frames = [...decodeFrames(unlessMissing(() => fs.readFileSync(file)) ?? Buffer.alloc(0))];
  const header = asHeader(frames[0]?.value);
  const entries: JournalEntry[] = [];
  let nextSeq = 0;
  for (const { value } of frames.slice(header ? 1 : 0)) {
    const entry = value as JournalEntry | undefined;
    if (!entry?.changes || entry.seq < nextSeq) continue;
    entries.push(entry);
    nextSeq = seqAfter(entry);
    if (entry.seal) break;
  }
  return { header, entries };
}
