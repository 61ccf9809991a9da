/** Facts about an agent that expire, such as what it has been told or refused once. They lie in its `memos.json`. */
import { join } from "node:path";
import { parseJson } from "../attempt.js";
import { defer } from "../delivery.js";
import { headOf, type Repository } from "../git/repository.js";
import { noteWritten, readList, readSmall, writeJson } from "../record/small-files.js";
import { readJson } from "../workspace/stat.js";
import { agentFolder, readAgent, type WantedFile, withAgentsLock } from "./agents.js";
import { earlierSessions } from "./succession.js";

const HOUR_MS = 3_600_000;

export interface Subjects {
  /** The fingerprint of a risk for which a call was refused once. The same call then passes. */
  refused: string;
  /** A file that the agent was refused, and is not queued for. A later `kiwi claim --wait` still waits for those lines. */
  wanted: WantedFile;
  /** A Python or Node script that the agent wrote. */
  script: string;
  /** A local file, such as `.env`, that the agent made, as it left it. */
  made: { file: string; ctime: number };
  /** A copy in which the agent was refused once, because it started in another worktree. */
  otherCopy: string;
  /** A copy and its `HEAD`, where `kiwi commit` could not keep the agent's lines apart from another's. */
  failedCommit: string;
  /** What the agent has been told of: someone who waits for it, an edit in another clone, a problem of the record. */
  waiter: string;
  clone: string;
  problem: string;
  /** A file with another's lines, which the output of a failed command has named. */
  failure: string;
  /** Lines of a merge base over which two worktrees conflict, and who has been told. These are the repository's. */
  conflict: { pair: string; path: string; base: [number, number]; actors: string[] };
}

export type MemoKind = keyof Subjects;

const LIFETIMES_MS: Record<MemoKind, number> = {
  refused: HOUR_MS,
  wanted: HOUR_MS,
  script: 7 * 24 * HOUR_MS,
  made: 7 * 24 * HOUR_MS,
  otherCopy: 7 * 24 * HOUR_MS,
  failedCommit: 7 * 24 * HOUR_MS,
  waiter: 24 * HOUR_MS,
  clone: 24 * HOUR_MS,
  problem: 24 * HOUR_MS,
  failure: HOUR_MS / 6,
  conflict: 7 * 24 * HOUR_MS,
};

type Memo<K extends MemoKind = MemoKind> = [kind: K, subject: Subjects[K], at: number];

/** An agent's hooks may run side by side, so each change is made under a lock, to what the file holds by then. */
export class Memos {
  readonly #repository: Repository;
  readonly #actor: string | undefined;
  readonly #now: number;
  #memos: Map<string, Memo> | undefined;

  /** With no actor, those of the whole repository. */
  constructor(repository: Repository, actor?: string, now = Date.now()) {
    this.#repository = repository;
    this.#actor = actor;
    this.#now = now;
  }

  has<K extends MemoKind>(kind: K, subject: Subjects[K]): boolean {
    return this.#all().has(keyOf(kind, subject));
  }

  /** Also if a session that the agent continues has it. */
  hasOrInherits<K extends "script" | "made">(kind: K, subject: Subjects[K]): boolean {
    const [repository, actor] = [this.#repository, this.#actor];
    if (this.has(kind, subject)) return true;
    const earlier = actor === undefined ? [] : earlierSessions(repository, actor);
    return earlier.some((session) => new Memos(repository, session, this.#now).has(kind, subject));
  }

  list<K extends MemoKind>(kind: K): Subjects[K][] {
    return [...this.#all().values()].filter((memo): memo is Memo<K> => memo[0] === kind).map(([, subject]) => subject);
  }

  /** Gives the subjects that are new. */
  add<K extends MemoKind>(kind: K, subjects: Subjects[K][]): Subjects[K][] {
    const isNew = (subject: Subjects[K]): boolean => !this.has(kind, subject);
    let added = subjects.filter(isNew);
    if (added.length === 0) return [];
    this.#change((memos) => {
      added = added.filter(isNew);
      for (const subject of added) memos.set(keyOf(kind, subject), [kind, subject, this.#now]);
    });
    return added;
  }

  delete<K extends MemoKind>(kind: K, subjects: Subjects[K][] = this.list(kind)): void {
    if (!subjects.some((subject) => this.has(kind, subject))) return;
    this.#change((memos) => {
      for (const subject of subjects) memos.delete(keyOf(kind, subject));
    });
  }

  #all(): Map<string, Memo> {
    if (this.#memos) return this.#memos;
    const folder = this.#folder();
    const stored = parseJson<Memo[]>(readSmall(join(folder, "memos.json")));
    const memos = Array.isArray(stored) ? stored.filter(Array.isArray) : olderMemos(folder, this.#now);
    const live = (memos as Memo[]).filter(([kind, , at]) => this.#now - at < LIFETIMES_MS[kind]);
    this.#memos = new Map(live.map((memo) => [keyOf(memo[0], memo[1]), memo]));
    return this.#memos;
  }

  #change(change: (memos: Map<string, Memo>) => void): void {
    if (this.#actor !== undefined && defer(() => this.#write(change))) change(this.#all());
    else this.#write(change);
  }

  #write(change: (memos: Map<string, Memo>) => void): void {
    withAgentsLock(this.#repository, () => {
      this.#memos = undefined;
      change(this.#all());
      const [file, memos] = [join(this.#folder(), "memos.json"), [...this.#all().values()]];
      if (writeJson(this.#repository, file, memos)) noteWritten(file, JSON.stringify(memos));
    });
  }

  #folder(): string {
    const repository = this.#repository;
    return this.#actor === undefined ? join(repository.commonFolder, "kiwi") : agentFolder(repository, this.#actor);
  }
}

/** So that no refusal sends the agent back to `kiwi commit`. */
export function noteFailedCommit(copy: Repository, actor: string): void {
  if (readAgent(copy, actor)) new Memos(copy, actor).add("failedCommit", [copyAtHead(copy)]);
}

export function hasFailedCommit(copy: Repository, actor: string): boolean {
  return new Memos(copy, actor).has("failedCommit", copyAtHead(copy));
}

/** The subject of `failedCommit`. It names `HEAD`, since the next commit by anyone may remove the cause. */
function copyAtHead(copy: Repository): string {
  return `${copy.top} ${headOf(copy)}`;
}

function keyOf(kind: MemoKind, subject: unknown): string {
  return JSON.stringify([kind, subject]);
}

/** From the files in which kiwi 0.2 kept them. */
function olderMemos(folder: string, now: number): Memo[] {
  type OlderAgent = { told?: string[]; line?: (WantedFile & { isSilent?: boolean })[] };
  const { told = [], line = [] } = parseJson<OlderAgent>(readSmall(join(folder, "agent.json"))) ?? {};
  const refused = Object.entries(readJson<Record<string, number>>(join(folder, "warned.json")) ?? {});
  const failed = readJson<string>(join(folder, "failed-commit.json"));
  const conflicts = readList<Subjects["conflict"] & { at: number }>(join(folder, "conflicts.json"));
  return [
    ...told.map((key) => [...key.split(":"), now] as Memo),
    ...line.filter(({ isSilent }) => isSilent).map((file): Memo => ["wanted", file, file.since]),
    ...refused.map(([fingerprint, at]): Memo => ["refused", fingerprint, at]),
    ...(failed ? [["failedCommit", failed, now] as Memo] : []),
    ...conflicts.map(({ at, ...conflict }): Memo => ["conflict", conflict, at]),
  ];
}
