/**
 * The record of changes: whose each uncommitted line in a copy is, and the versions from which lost lines come back.
 *
 * It is never a danger itself. Apart from `undo`, `restore` and `pull`, it writes only in its own folder and takes none of git's
 * locks. Where it cannot lock, read or write, it works in memory and says why in `problems`.
 *
 *     authorship/       the pure rules: weaves, and how a write, a commit or a merge changes one
 *     record/           what only this file calls: open tool calls, losses, shares, undo, restore and retention
 *     record/scan/      compares the working tree with the record, using the open tool calls as evidence
 *     record/storage/   the files in which it lies
 */

import { bestEffort } from "../attempt.js";
import { KiwiError } from "../core/errors.js";
import { followStash, markHead } from "../git/reflog.js";
import type { Repository } from "../git/repository.js";
import { requireFitGit } from "../git/version.js";
import type { CallId, OpenCall, ToolCall } from "../sessions/calls.js";
import { postLosses } from "../sessions/inbox.js";
import { cancelCall, endCalls, findCalls, openCall, overtake, toBackground } from "./calls.js";
import { findDamage } from "./damage.js";
import { lastTurn, undoLastTurn } from "./last-turn.js";
import { allLosses, isRestorable, type Loss } from "./losses.js";
import {
  dismiss,
  findLosses,
  listedLosses,
  lostChanges,
  pastAuthors,
  quoteOf,
  remediesFor,
  takeDue,
} from "./lost-work.js";
import { noteOnBranch, onBranches } from "./on-branch.js";
import { OpenRecord, type RecordOptions } from "./open-record.js";
import { covers } from "./paths.js";
import { planPull } from "./pull.js";
import { quotableLines } from "./quotable.js";
import { listVersions, restore, restoreVersion } from "./restore.js";
import { forgetVersions } from "./retention.js";
import { knownStash } from "./scan/dropped-stashes.js";
import { ignoredOf } from "./scan/ignored.js";
import { scan } from "./scan/scan.js";
import { changesAt, changesBeyondRenames, changesHitBy, sharesOf } from "./shares.js";
import { RecordFolder } from "./storage/folder.js";
import { LIMITS } from "./storage/versions.js";
import { undo } from "./undo.js";
import { workBeganAt } from "./writes.js";

/** One copy's record, for the length of one `withRecord`. */
export type ChangeRecord = ReturnType<typeof operationsOn>;

interface CallEnding {
  /** An after-event came. */
  seen: boolean;
  /** The tool may never have run, so a change to a file that it was foreseen to write is uncertain. */
  mayNotHaveRun?: boolean;
  /** It waited for approval until then, so an earlier change is not its own. */
  began?: number;
}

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
  const record = new OpenRecord(repository, options);
  try {
    const operations = operationsOn(record);
    open.set(repository.gitFolder, operations);
    return work(operations);
  } finally {
    open.delete(repository.gitFolder);
    try {
      for (const each of [...(record.removed ?? []), record]) {
        // If this is cut short, authors hear twice rather than not at all.
        if (each.folder.isLocked && each.newLosses.length > 0) postLosses(repository, each.newLosses);
        each.state.save();
      }
    } finally {
      for (const each of [...(record.removed ?? []), record]) each.folder.unlock();
    }
  }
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
  const record = new OpenRecord(repository, { readOnly: true });
  scan(record, undefined);
  return record.scanFailure;
}

/** Each is documented where it is written. Those under `onScanned` throw if a scan has failed. */
function operationsOn(record: OpenRecord) {
  const on = boundTo(() => record);
  const onScanned = boundTo(() => scanned(record));
  return {
    repository: record.repository,
    /** Looks at these files or, without paths, at the whole copy. Only the whole copy, or a folder, costs a `git status`. */
    scan: (paths?: string[]): void => scan(record, paths),
    /** Follows a commit that this actor has just made. */
    committed: (committer: string): void => scan(record, [], { committer }),
    /** Follows a pull that looked at the whole copy at this time, and has held it since. */
    pulled: (scannedAt: number): void => scan(record, undefined, { scannedAt }),
    requireScanned: (): void => void scanned(record),
    /** Why `changes` may be incomplete: files that a scan could not read, and damage to the record. */
    warnings: (): string[] => [record.leftOut ?? [], record.folder.damage ?? []].flat(),
    /** What was not kept and why, and any damage. */
    problems: record.folder.problems,
    findDamage: on(findDamage),

    changes: on(changesAt),
    changesBeyondRenames: on(changesBeyondRenames),
    changesHitBy: on(changesHitBy),
    quotable: on(quotableLines),
    shares: onScanned(sharesOf),
    onBranches: on(onBranches),
    noteOnBranch: on(noteOnBranch),
    lastTurn: onScanned(lastTurn),
    workBeganAt: on(workBeganAt),

    calls: (): OpenCall[] => record.state.calls,
    open: on(begin),
    close: on(close),
    cancel: on(cancelCall),
    overtake: on(overtake),
    toBackground: on(toBackground),
    markReflogs: on(markReflogs),

    /** The losses found since `withRecord` began, whoever's scan it was. */
    newLosses: record.newLosses,
    /** The losses that can still be restored, newest first. */
    losses: (): Loss[] => allLosses(record).filter(isRestorable),
    listedLosses: on(listedLosses),
    findLosses: on(findLosses),
    quoteLoss: on(quoteOf),
    remedies: on(remediesFor),
    lostChanges: on(lostChanges),
    dismiss: on(dismiss),
    takeDue: on(takeDue),
    pastAuthors: on(pastAuthors),
    versions: on(listVersions),
    forget: on(forget),

    undo: onScanned(undo),
    undoLastTurn: onScanned(undoLastTurn),
    restore: onScanned(restore),
    restoreVersion: onScanned(restoreVersion),
    planPull: onScanned(planPull),
  };
}

/** Fills in an operation's first argument. */
function boundTo(record: () => OpenRecord) {
  return <Args extends unknown[], Result>(operation: (record: OpenRecord, ...args: Args) => Result) =>
    (...args: Args): Result =>
      operation(record(), ...args);
}

/** Opens a call. Scan what it can reach first. */
function begin(record: OpenRecord, call: ToolCall): void {
  keepForgotten(record, call);
  openCall(record, withoutIgnoredContent(record, call));
}

/** HEAD, and how far its reflog and the stash reach now. After a scan it starts no process. Absent if git fails. */
function markReflogs(record: OpenRecord): ToolCall["marks"] {
  return bestEffort(() => ({
    commit: record.head,
    head: markHead(record.repository, record.state.summary.reflog, record.gitOptions),
    stash: followStash(record.repository, knownStash(record), record.gitOptions).mark,
  }));
}

/** Throws if a scan has failed, since the record may then lack changes. */
function scanned(record: OpenRecord): OpenRecord {
  if (record.scanFailure === undefined) return record;
  requireFitGit(record.repository.top, record);
  throw new KiwiError("unavailable", "cannot look at the changes", { detail: record.scanFailure });
}

/** A file that was forgotten is kept again before a tool can touch it. */
function keepForgotten(record: OpenRecord, call: ToolCall): void {
  const { files, summary } = record.state;
  if (!summary.hasForgotten) return;
  const isReached = (path: string): boolean => call.isCommand || call.foreseen.some((each) => covers(each.path, path));
  const forgotten = files.entries().filter(([, entry]) => entry.forgotten);
  const reached = new Map(forgotten.filter(([path]) => isReached(path)));
  for (const [path, entry] of reached) files.set(path, { ...entry, forgotten: undefined });
  if (reached.size === forgotten.length) summary.hasForgotten = undefined;
  scan(record, [...reached.keys()]);
}

/** An edit's input holds the file's content, which is not kept of an ignored file even for the length of a call. */
function withoutIgnoredContent(record: OpenRecord, call: ToolCall): ToolCall {
  const isKnown = (path: string): boolean =>
    Boolean(record.state.files.get(path) ?? record.cleanFiles.get(path)?.entry);
  const untracked = call.foreseen.flatMap(({ path, edit }) => (edit && !isKnown(path) ? path : []));
  const ignored = ignoredOf(record, untracked);
  return {
    ...call,
    foreseen: call.foreseen.map((each) => (ignored.has(each.path) ? { ...each, edit: undefined } : each)),
  };
}

/** Scans what the calls could reach, ends them, and gives the paths that changed. */
function close(record: OpenRecord, ids: CallId[], { seen, mayNotHaveRun, began }: CallEnding): string[] {
  const calls = findCalls(record, ids);
  if (calls.length === 0) return [];
  const reachesAll = calls.some(({ isCommand, background }) => isCommand && !background);
  const paths = calls.flatMap(({ foreseen }) => foreseen.flatMap(({ path, from }) => (from ? [from, path] : path)));
  scan(record, reachesAll ? undefined : paths, {
    ending: calls,
    finished: seen ? calls : [],
    abandoned: mayNotHaveRun ? calls : [],
    began,
  });
  endCalls(record, calls);
  return [...new Set(calls.flatMap(({ changed }) => changed))];
}

/** Deletes the versions of a file or folder, and gives their number. */
function forget(record: OpenRecord, scope: string): number {
  const count = forgetVersions(record, (path) => covers(scope, path));
  record.state.summary.hasForgotten = true;
  if (record.folder.isLocked) return count;
  throw new KiwiError("unavailable", `cannot delete the versions of ${scope}`, {
    detail: record.folder.problems.at(-1),
  });
}
