/** What the record knows of a copy, and the files in which that is stored. None of them holds any of a file's content. */

import { join } from "node:path";
import { parseJson } from "../../attempt.js";
import type { FileMode } from "../../authorship/lines.js";
import type { Tally } from "../../authorship/weave.js";
import type { HeadMark } from "../../git/reflog.js";
import type { Repository } from "../../git/repository.js";
import { CALLS_FILE, isSoundCall, type OpenCall, readCalls } from "../../sessions/calls.js";
import type { Loss } from "../losses.js";
import type { OnBranch } from "../on-branch.js";
import { noteWritten } from "../small-files.js";
import type { RecordFolder } from "./folder.js";
import { joinOlderCall, type OlderCall } from "./older-calls.js";
import { PathTable } from "./path-table.js";

const FORMAT = 1;
/** How the `blob` of a file begins that was too large to read, or for which there was no time. */
export const UNREAD = "unread";

/** A file as a commit has it. */
export interface TreeEntry {
  mode: FileMode;
  blob: string;
}

/** A file as it lay in the working tree. `blob` is the id that git would give those bytes. */
export interface FileInfo extends TreeEntry {
  size: number;
  permissions: number;
  /** It has no lines: it is binary, a link, or was not read. */
  opaque?: true;
}

/** A changed file at one moment. */
export interface Snapshot {
  /** Absent if the file is new. */
  head?: TreeEntry;
  /** Absent if it is deleted. */
  file?: FileInfo;
  /** The id of its weave's marks. A new file that one write made needs none. */
  marks?: string;
  tallies: Tally[];
  /** Its content and marks were not stored. */
  unkept?: true;
  /** It is one of a crowd of new files, such as a data set. */
  inCrowd?: true;
  /** Who wrote it, and when that was seen. */
  by: string[];
  at: number;
}

export interface ChangedFile extends Snapshot {
  /** While `lstat` gives this, the file is unchanged. */
  signature?: string;
  /** HEAD's lines in its marks can be relied on. Without this, as in a record of 0.2, a scan asks git for them again. */
  checked?: true;
  /** The path that it was moved from. */
  from?: string;
  onBranches?: OnBranch[];
  /** A pull has put its lines under upstream's new name for it, so its deletion loses none. */
  isRenamed?: true;
  /** Its versions were deleted on purpose, so it is not kept again until a tool could touch it. */
  forgotten?: true;
}

/** A snapshot that has left the working tree. */
export interface Superseded extends Snapshot {
  path: string;
  until: number;
}

/** Most lines leave by a commit, and matter again only if that is undone. They have their own file, which edits need not read. */
export const LOSS_TABLES = ["lost", "committed"] as const;
export type LossTable = (typeof LOSS_TABLES)[number];

export interface Summary {
  format: number;
  /** The last number given to a write. */
  serial: number;
  head?: string;
  reflog?: HeadMark;
  /** HEAD has moved since the whole copy was last scanned. */
  headMoved?: true;
  /** The stash's reflog, and the files of ignore rules, as of the last scan of the whole copy. */
  stashSignature?: string;
  ignoreSignature?: string;
  /** The newest entries of the stash, as of the last scan. */
  stashes?: string[];
  stashesSignature?: string;
  /** The room that the versions take, and whether any of them could be dropped. */
  bytes: number;
  /** The part of `bytes` that is bulk, and what `bytes` was after the last pruning. */
  bulkBytes?: number;
  prunedBytes?: number;
  hasSuperseded?: true;
  hasForgotten?: true;
  prunedAt: number;
  /** Empty, except as version 0.2 left it. */
  calls: OlderCall[];
}

export class State {
  readonly summary: Summary;
  /** The table of open calls, oldest first. */
  calls: OpenCall[];
  readonly files: PathTable<ChangedFile>;
  /** They go only once the state is saved, since after a kill the next process would still need them. */
  readonly unusedFiles = new Set<string>();
  readonly #folder: RecordFolder;
  #savedSummary: string;
  #savedCalls: string;
  readonly #losses = new Map<LossTable, PathTable<Loss[]>>();
  #withdrawn: PathTable<OnBranch[]> | undefined;
  #newHistory: Superseded[] = [];

  constructor(repository: Repository, folder: RecordFolder, now: number) {
    const text = folder.read("state", { vital: true })?.toString();
    const [first = ""] = text?.split("\n", 1) ?? [];
    const summary = parseJson<Summary>(first);
    const isSound = summary?.format === FORMAT && Array.isArray(summary.calls) && summary.calls.every(isSoundCall);
    if (summary && summary.format > FORMAT) {
      folder.report(`the record of changes in ${folder.path} is from a later kiwi, and is left as it is`);
      folder.unlock();
    } else if (text !== undefined && !isSound) folder.reportDamage();

    this.#folder = folder;
    this.#savedSummary = first;
    // After damage, pruning counts the room again.
    const prunedAt = text === undefined && !folder.has("versions") ? now : 0;
    this.summary = isSound ? summary : { format: FORMAT, serial: now, bytes: 0, prunedAt, calls: [] };
    this.files = new PathTable(text?.slice(first.length) ?? "", isSoundSnapshot, () => folder.reportDamage());

    const calls = readCalls(folder.path);
    if (!calls) folder.reportDamage();
    this.calls = calls ?? [];
    this.#savedCalls = JSON.stringify(calls ?? "damaged");
    const older = this.summary.calls.filter(({ serial }) => !this.calls.some((call) => call.serial === serial));
    this.calls.push(...older.map((call) => joinOlderCall(repository, call)));
    if (older.length === 0 || this.#saveCalls()) this.summary.calls = [];
  }

  /** For each path, oldest first. */
  losses(kind: LossTable): PathTable<Loss[]> {
    const table =
      this.#losses.get(kind) ??
      new PathTable<Loss[]>(
        this.#folder.read(kind, { vital: true })?.toString() ?? "",
        (list) =>
          list.every((each) => isSoundSnapshot(each.before) && [each.lines, each.by, each.authors].every(isList)),
        () => this.#folder.reportDamage(),
      );
    this.#losses.set(kind, table);
    return table;
  }

  /** The notes of lines that are on a branch, and that their authors have since taken out of the files. */
  withdrawn(): PathTable<OnBranch[]> {
    this.#withdrawn ??= new PathTable<OnBranch[]>(
      this.#folder.read("withdrawn", { vital: true })?.toString() ?? "",
      (notes) => notes.every(({ shares }) => shares.every(({ authors }) => isList(authors))),
      () => this.#folder.reportDamage(),
    );
    return this.#withdrawn;
  }

  /** Oldest first. */
  history(): Superseded[] {
    const stored = this.#folder.readLog<Superseded>("history", { vital: true });
    return [...stored.filter((each) => isSoundSnapshot(each) && typeof each.path === "string"), ...this.#newHistory];
  }

  addToHistory(snapshot: Superseded): void {
    this.#newHistory.push(snapshot);
    this.summary.hasSuperseded = true;
  }

  replaceHistory(history: Superseded[]): void {
    if (this.#folder.replaceLog("history", history) || history.length === 0) this.#newHistory = [];
    this.summary.hasSuperseded = history.length > 0 || undefined;
  }

  /** Writes `state` and `calls` last, so that after a kill the next scan finds the same changes and their authors. */
  save(): boolean {
    if (!this.#saveTables()) return false;
    for (const name of this.unusedFiles) this.#folder.remove(name);
    this.unusedFiles.clear();
    return true;
  }

  #saveTables(): boolean {
    const folder = this.#folder;
    if (this.#newHistory.length > 0) {
      if (!folder.append("history", this.#newHistory)) return false;
      this.#newHistory = [];
    }
    for (const [kind, table] of this.#losses) {
      if (table.isChanged && !folder.write(kind, table.toString())) return false;
    }
    if (this.#withdrawn?.isChanged && !folder.write("withdrawn", this.#withdrawn.toString())) return false;
    const summary = JSON.stringify(this.summary);
    if (summary === this.#savedSummary && !this.files.isChanged) return this.#saveCalls();
    if (!folder.write("state", summary + this.files.toString())) return false;
    this.#savedSummary = summary;
    return this.#saveCalls();
  }

  /** An empty table has no file, so that most hooks have nothing to read. */
  #saveCalls(): boolean {
    const folder = this.#folder;
    const text = JSON.stringify(this.calls);
    if (text === this.#savedCalls) return folder.isLocked;
    if (!(this.calls.length === 0 ? folder.remove(CALLS_FILE) : folder.write(CALLS_FILE, text))) return false;
    if (this.calls.length > 0) noteWritten(join(folder.path, CALLS_FILE), text);
    this.#savedCalls = text;
    return true;
  }
}

export function snapshotOf({ head, file, marks, tallies, unkept, inCrowd, by, at }: Snapshot): Snapshot {
  return { head, file, marks, tallies, unkept, inCrowd, by, at };
}

function isList(value: unknown): boolean {
  return Array.isArray(value);
}

function isSoundSnapshot({ tallies, by, head, file }: Snapshot): boolean {
  const hasBlob = (entry?: TreeEntry): boolean => !entry || typeof entry.blob === "string";
  return isList(by) && isList(tallies) && tallies.every((each) => isList(each?.authors)) && [head, file].every(hasBlob);
}
