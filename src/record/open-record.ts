/** The record of one working copy, opened and locked. Every part of the record's code works on one. */

import { linesOf } from "../authorship/lines.js";
import { decodeMarks, type Stamp, unionOf, type Weave } from "../authorship/weave.js";
import type { Repository } from "../git/repository.js";
import { type GitOptions, type GitResult, runGit } from "../git/run.js";
import type { Loss } from "./losses.js";
import { RecordFolder } from "./storage/folder.js";
import { linkedWithRecord } from "./storage/location.js";
import { type FileInfo, type Snapshot, State, type TreeEntry, UNREAD } from "./storage/state.js";
import { LIMITS, type Limits, Versions } from "./storage/versions.js";

const GIT_TIMEOUT_MS = 6000;

export interface RecordOptions {
  now?: number;
  env?: NodeJS.ProcessEnv;
  limits?: Partial<Limits>;
  /** Takes no lock and saves nothing. A scan then changes the record only in memory. */
  readOnly?: boolean;
  /** An agent whose turn is only now starting, so that it was not working when what a scan finds happened. */
  startingAgent?: string;
}

/** What HEAD has at a path, with its lines as they would lie in the working tree. */
export interface HeadFile {
  entry?: TreeEntry;
  lines: string[];
}

/** A file as `git status` lists it. */
export interface Listed {
  /** HEAD's entry, which git does not give for an unmerged file. */
  head?: TreeEntry | "unknown";
  /** Git shows no change from the index to the working file. */
  isOnlyStaged?: boolean;
}

export class OpenRecord {
  readonly repository: Repository;
  readonly env: NodeJS.ProcessEnv;
  readonly now: number;
  readonly limits: Limits;
  readonly startingAgent?: string;
  readonly folder: RecordFolder;
  readonly state: State;
  readonly versions: Versions;
  readonly newLosses: Loss[] = [];
  /** The files that a scan by path has just found unchanged. */
  readonly cleanFiles = new Map<string, HeadFile>();
  /** The weaves that are known without reading a version. */
  readonly weaves = new WeakMap<Snapshot, Weave>();
  /** What the last `git status` listed, and the commit that it compared with. */
  lastStatus?: { head?: string; files: Map<string, Listed> };
  versionsLeft: number;
  /** Why a scan stopped, after which the record may be out of date. */
  scanFailure?: string;
  /** Which changed files a scan could not take in, and why. */
  leftOut?: string;
  /** The records of removed worktrees, once `sourcesOf` has opened them. They are saved with this one. */
  removed?: OpenRecord[];
  #others?: OpenRecord[];

  /** Takes the lock, which the caller must release. */
  constructor(repository: Repository, options: RecordOptions) {
    this.repository = repository;
    this.env = options.env ?? process.env;
    this.startingAgent = options.startingAgent;
    this.limits = { ...LIMITS, ...options.limits };
    this.folder = new RecordFolder(repository, this.env);
    if (!options.readOnly) this.folder.lock(this.limits.lockWaitMs);
    this.now = options.now ?? Date.now();
    this.state = new State(repository, this.folder, this.now);
    this.versions = new Versions(this.folder, this.state.summary);
    this.versionsLeft = this.limits.versionsPerCall;
  }

  /** The commit that was checked out at the last scan. */
  get head(): string | undefined {
    return this.state.summary.head;
  }

  /** The records of the repository's other worktrees, removed ones too. They serve only to read what is stored. */
  others(): OpenRecord[] {
    const { commonFolder, gitFolder: own } = this.repository;
    const options = { now: this.now, limits: this.limits, readOnly: true };
    this.#others ??= [commonFolder, ...linkedWithRecord(commonFolder)]
      .filter((gitFolder) => gitFolder !== own)
      .map((gitFolder) => new OpenRecord({ ...this.repository, gitFolder }, options));
    return this.#others;
  }

  get gitOptions(): GitOptions {
    this.folder.renewLock();
    return { env: this.env, timeout: GIT_TIMEOUT_MS };
  }

  git(args: string[], options: GitOptions = {}): GitResult {
    return runGit(this.repository.top, args, { ...this.gitOptions, ...options });
  }

  stamp(authors: string[], ctime: number): Stamp {
    return { authors: unionOf([authors]), serial: ++this.state.summary.serial, at: this.now, ctime };
  }

  /** `undefined` if its version was not kept. */
  linesOf(file: FileInfo | undefined): string[] | undefined {
    if (!file) return [];
    const content = file.opaque ? undefined : this.versions.read(file.blob);
    return content || file.opaque ? linesOf(file.mode, file.blob, content) : undefined;
  }

  /** `undefined` if it was not kept. `lines` are those of its file, if they are at hand. */
  weaveOf(snapshot: Snapshot, lines?: string[]): Weave | undefined {
    const { file } = snapshot;
    if (file?.blob.startsWith(UNREAD)) return undefined;
    const known = this.weaves.get(snapshot);
    if (known) return known;
    const isOneWrite = !snapshot.marks && !snapshot.head && snapshot.tallies.length === 1;
    const marks = snapshot.marks ? this.versions.read(snapshot.marks) : undefined;
    const present = marks || isOneWrite ? (lines ?? this.linesOf(file)) : undefined;
    const added = jointStamp(snapshot);
    return marks ? present && decodeMarks(marks, present) : present?.map((text) => ({ text, added }));
  }
}

/** Stands for all of a file's authors, where it is not known which line is whose. */
export function jointStamp({ tallies }: Snapshot): Stamp {
  const { at = 0, ctime = 0 } = tallies.at(-1) ?? {};
  return { authors: unionOf(tallies.map((each) => each.authors)), serial: 0, at, ctime };
}
