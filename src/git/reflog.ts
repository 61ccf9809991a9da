/**
 * Where HEAD has been, and what is in the stash. Only git reads the reflogs, since they may be files or a reftable. A
 * mark keeps git's answer beside a `stat` signature, so that git is asked again only when something has changed.
 */
import type { Stats } from "node:fs";
import { dirname, join } from "node:path";
import { digest } from "../digest.js";
import { statOf } from "../workspace/stat.js";
import type { Repository } from "./repository.js";
import { entriesOf, type GitOptions, git } from "./run.js";

const STASH = "refs/stash";
const MOST_MOVES = 500;
const MOST_STASHES = 50;
/** A mark names several entries, since a script that switches back and forth writes equal ones within a second. */
const ENTRIES_IN_MARK = 3;

export interface ReflogEntry {
  id: string;
  /** In seconds. */
  time: number;
  /** Such as `commit: Add a test`. */
  reason: string;
}

/** How far HEAD's reflog reached. */
export interface HeadMark {
  signature?: string;
  newest?: string;
}

export interface StashMark {
  signature?: string;
  /** The commits of the newest entries, newest first. */
  ids?: string[];
}

export interface ReflogMarks {
  head: HeadMark;
  stash: StashMark;
}

/** Gives `known` itself if the reflog has not changed. */
export function markHead(repository: Repository, known: HeadMark = {}, options?: GitOptions): HeadMark {
  const signature = headSignature(repository);
  if (signature === known.signature) return known;
  return { signature, newest: nameAt(signature ? readReflog(repository, "HEAD", ENTRIES_IN_MARK, options) : [], 0) };
}

/** Newest first, each with the commit that HEAD left. If the mark has expired, those since the time `since`. */
export function movesSince(
  repository: Repository,
  mark: HeadMark,
  { since = 0, ...options }: GitOptions & { since?: number } = {},
): (ReflogEntry & { from?: string })[] {
  const signature = headSignature(repository);
  if (!signature || signature === mark.signature) return [];
  const entries = readReflog(repository, "HEAD", MOST_MOVES, options);
  const moves = entries.map((entry, index) => ({ ...entry, from: entries[index + 1]?.id }));
  const end = entries.findIndex((_, index) => nameAt(entries, index) === mark.newest);
  return end === -1 ? moves.filter(({ time }) => time >= Math.floor(since / 1000)) : moves.slice(0, end);
}

/** The stash as it is now, with the entries that have come and gone since `known`. All worktrees share it. */
export function followStash(
  repository: Repository,
  known: StashMark = {},
  options?: GitOptions,
): { mark: StashMark; added: string[]; gone: string[] } {
  const signature = stashSignature(repository);
  if (signature === known.signature && (signature || !known.ids)) return { mark: known, added: [], gone: [] };
  const all = mayHaveStash(repository) ? readReflog(repository, STASH, -1, options).map(({ id }) => id) : [];
  const [before, present] = [known.ids ?? [], new Set(all)];
  const ids = all.slice(0, MOST_STASHES);
  // Entries that were too old for the mark come after those in it.
  const oldest = ids.findIndex((id) => before.includes(id));
  return {
    mark: { signature, ids: ids.length > 0 ? ids : undefined },
    added: oldest === -1 ? ids : ids.slice(0, oldest),
    gone: before.filter((id) => !present.has(id)),
  };
}

/** Changes whenever an entry is put into the stash or taken out. With a reftable, it changes with every ref. */
export function stashSignature({ commonFolder }: Repository): string | undefined {
  // The reflog goes with the last entry, and then only its folder shows that there was one.
  return signatureOf(storageOf(commonFolder, STASH) ?? statOf(dirname(join(commonFolder, "logs", STASH))));
}

/** False if there is certainly no stash. It starts no process. */
export function mayHaveStash({ commonFolder }: Pick<Repository, "commonFolder">): boolean {
  return storageOf(commonFolder, STASH) !== undefined;
}

function headSignature({ gitFolder }: Repository): string | undefined {
  return signatureOf(storageOf(gitFolder, "HEAD"));
}

/** The file that git changes when it writes this reflog. */
function storageOf(folder: string, ref: string): Stats | undefined {
  return statOf(join(folder, "logs", ref)) ?? statOf(join(folder, "reftable", "tables.list"));
}

function signatureOf(stats: Stats | undefined): string | undefined {
  return stats && `${stats.size} ${stats.mtimeMs} ${stats.ino}`;
}

function nameAt(entries: ReflogEntry[], index: number): string {
  const named = entries.slice(index, index + ENTRIES_IN_MARK);
  return digest(JSON.stringify(named));
}

/** Newest first. A count of -1 is all. Throws if git fails. */
function readReflog({ top }: Repository, ref: string, count: number, options?: GitOptions): ReflogEntry[] {
  const format = ["-z", "--format=%H %gd %gs", "--date=unix", "--no-show-signature", "--encoding=UTF-8"];
  const args = ["log", "--walk-reflogs", "--ignore-missing", `--max-count=${count}`, ...format, ref, "--"];
  return entriesOf(git(top, args, options)).flatMap((line) => {
    const [, id, time, reason = ""] = /^(\w+) \S*@\{(\d+)\} (.*)/s.exec(line) ?? [];
    return id ? { id, time: Number(time), reason } : [];
  });
}
