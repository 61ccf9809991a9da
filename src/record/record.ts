/**
 * The record of changes: whose each uncommitted line in a copy is, and the versions from which lost lines come back.
 *
 * It is never a danger itself. Apart from `undo` and `restore`, it writes only in its own folder and takes none of git's
 * locks. Where it cannot lock, read or write, it works in memory and says why in `problems`.
 *
 *     authorship/       the pure rules: weaves, and how a write, a commit or a merge changes one
 *     record/           what only this file calls: open tool calls, losses, shares, undo, restore and retention
 *     record/scan/      compares the working tree with the record, using the open tool calls as evidence
 *     record/storage/   the files in which it lies
 */
import { join } from "node:path";
import { bestEffort } from "../attempt.js";
import { KiwiError } from "../core/errors.js";
import { followStash, markHead } from "../git/reflog.js";
import { type Repository, worktreesOf } from "../git/repository.js";
import { requireFitGit } from "../git/version.js";
import { postLosses } from "../sessions/notices.js";
import { namesIn, pathFrom } from "../workspace/stat.js";
import { describeCall, endCalls, findCalls, openCall } from "./calls.js";
import { Copy, covers, type RecordOptions } from "./copy.js";
import { findDamage } from "./damage.js";
import { restorableLosses } from "./losses.js";
import type { CallEnding, CallId, ChangeRecord, ToolCall } from "./model.js";
import { quotableLines } from "./quotable.js";
import { listVersions, restore, restoreVersion } from "./restore.js";
import { forgetVersions } from "./retention.js";
import { knownStash } from "./scan/dropped-stashes.js";
import { ignoredOf } from "./scan/ignored.js";
import { scan } from "./scan/scan.js";
import { changesAt, changesHitBy, sharesOf } from "./shares.js";
import { RecordFolder, worktreeRecords } from "./storage/folder.js";
import { LIMITS } from "./storage/versions.js";
import { undo } from "./undo.js";

export * from "./model.js";

/** The records that this process has open, by git folder. */
const open = new Map<string, ChangeRecord>();

/** Runs `work` with the copy's record locked, then saves it and tells authors of their losses. Calls may nest. */
export function withRecord<T>(
  repository: Repository,
  work: (record: ChangeRecord) => T,
  options: RecordOptions = {},
): T {
  const outer = open.get(repository.gitFolder);
  if (outer) return work(outer);
  const copy = new Copy(repository, options);
  try {
    const record = recordOf(copy);
    open.set(repository.gitFolder, record);
    return work(record);
  } finally {
    open.delete(repository.gitFolder);
    try {
      // If this is cut short, authors hear twice rather than not at all.
      if (copy.folder.isLocked && copy.newLosses.length > 0) postLosses(repository, copy.newLosses);
      copy.state.save();
    } finally {
      copy.folder.unlock();
    }
  }
}

/** The worktrees that are gone and still have a record, which serves for what is stored and for nothing else. */
export function removedWorktrees(repository: Repository): Repository[] {
  const { commonFolder } = repository;
  const present = worktreesOf(repository).flatMap(({ gitFolder, missing }) => (missing ? [] : gitFolder));
  return namesIn(worktreeRecords(commonFolder))
    .map((name) => ({ ...repository, gitFolder: join(commonFolder, "worktrees", name) }))
    .filter(({ gitFolder }) => gitFolder !== repository.gitFolder && !present.includes(gitFolder));
}

/** Why the copy's record cannot be written, if it cannot. */
export function whyRecordFails(repository: Repository): string | undefined {
  const folder = new RecordFolder(repository);
  folder.lock(LIMITS.lockWaitMs);
  if (folder.write("probe", "\n".repeat(4096))) folder.remove("probe");
  folder.unlock();
  return folder.problems[0];
}

/** Why the copy's changes cannot be looked at, if they cannot. */
export function whyScanFails(repository: Repository): string | undefined {
  const copy = new Copy(repository, { readOnly: true });
  scan(copy, undefined);
  return copy.scanFailure;
}

function recordOf(copy: Copy): ChangeRecord {
  return {
    scan: (paths) => scan(copy, paths),
    requireScanned: () => void scanned(copy),
    leftOut: () => (copy.leftOut ? [copy.leftOut] : []),
    findDamage: () => findDamage(copy),
    onlyRenamed: () => onlyRenamed(copy),
    changes: (paths) => changesAt(copy, paths),
    changesHitBy: (path, edit) => changesHitBy(copy, path, edit),
    quotable: (path) => quotableLines(copy, path),
    open: (call) => {
      keepForgotten(copy, call);
      openCall(copy, withoutIgnoredContent(copy, call));
    },
    close: (calls, how) => close(copy, calls, how),
    cancel: (call) => endCalls(copy, findCalls(copy, [call])),
    toBackground: (call) => {
      for (const each of findCalls(copy, [call])) each.background = true;
    },
    calls: () => copy.state.summary.calls.map(describeCall),
    markReflogs: () =>
      bestEffort(() => ({
        commit: copy.head,
        head: markHead(copy.repository, copy.state.summary.reflog, copy.gitOptions),
        stash: followStash(copy.repository, knownStash(copy), copy.gitOptions).mark,
      })),
    newLosses: copy.newLosses,
    losses: () => restorableLosses(copy),
    problems: copy.folder.problems,
    shares: (filter, paths) => sharesOf(scanned(copy), filter, paths),
    committed: (committer) => scan(copy, [], { committer }),
    undo: (filter, options) => undo(scanned(copy), filter, options),
    restore: (scope, options) => restore(scanned(copy), scope, options),
    restoreVersion: (path, id, options) => restoreVersion(scanned(copy), path, id, options),
    versions: (path) => listVersions(copy, path),
    forget: (path) => forget(copy, path),
  };
}

/** After a scan that failed, "no changes" would be a guess. */
function scanned(copy: Copy): Copy {
  if (copy.scanFailure === undefined) return copy;
  requireFitGit(copy.repository.top, copy);
  throw new KiwiError("unavailable", "cannot look at the changes", { detail: copy.scanFailure });
}

function onlyRenamed({ state: { files } }: Copy): string[] {
  return files.entries().flatMap(([path, { from, file }]) => {
    const origin = from === undefined ? undefined : files.get(from);
    return from && file && !origin?.file && origin?.head?.blob === file.blob ? [from, path] : [];
  });
}

/** A file that was forgotten is kept again before a tool can touch it. */
function keepForgotten(copy: Copy, call: ToolCall): void {
  const { files, summary } = copy.state;
  if (!summary.hasForgotten) return;
  const isReached = (path: string): boolean => call.isCommand || call.foreseen.some((each) => covers(each.path, path));
  const forgotten = files.entries().filter(([, entry]) => entry.forgotten);
  const reached = new Map(forgotten.filter(([path]) => isReached(path)));
  for (const [path, entry] of reached) files.set(path, { ...entry, forgotten: undefined });
  if (reached.size === forgotten.length) summary.hasForgotten = undefined;
  scan(copy, [...reached.keys()]);
}

/** An edit's input holds the file's content, which is not kept of an ignored file even for the length of a call. */
function withoutIgnoredContent(copy: Copy, call: ToolCall): ToolCall {
  const isKnown = (path: string): boolean => Boolean(copy.state.files.get(path) ?? copy.cleanFiles.get(path)?.entry);
  const untracked = call.foreseen.flatMap(({ path, edit }) => (edit && !isKnown(path) ? path : []));
  const ignored = ignoredOf(copy, untracked);
  return {
    ...call,
    foreseen: call.foreseen.map((each) => (ignored.has(each.path) ? { ...each, edit: undefined } : each)),
  };
}

function close(copy: Copy, ids: CallId[], { seen, mayNotHaveRun }: CallEnding): string[] {
  const calls = findCalls(copy, ids);
  if (calls.length === 0) return [];
  const reachesAll = calls.some(({ isCommand, background }) => isCommand && !background);
  const paths = calls.flatMap(({ foreseen }) => foreseen.flatMap(({ path, from }) => (from ? [from, path] : path)));
  scan(copy, reachesAll ? undefined : paths, {
    ending: calls,
    finished: seen ? calls : [],
    abandoned: mayNotHaveRun ? calls : [],
  });
  endCalls(copy, calls);
  return [...new Set(calls.flatMap(({ changed }) => changed))];
}

function forget(copy: Copy, scope: string): number {
  const count = forgetVersions(copy, (path) => covers(scope, path));
  copy.state.summary.hasForgotten = true;
  if (copy.folder.isLocked) return count;
  throw new KiwiError("unavailable", `cannot delete the versions of ${scope}`, { detail: copy.folder.problems.at(-1) });
}

/** The record's name for a file or folder. */
export function pathIn({ top }: Repository, file: string, isFolder = false): string {
  const path = pathFrom(top, file);
  return isFolder && path !== "" ? `${path}/` : path;
}
