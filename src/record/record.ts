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
import { postLosses } from "../sessions/inbox.js";
import { pathFrom } from "../workspace/stat.js";
import { endCalls, findCalls, openCall } from "./calls.js";
import { findDamage } from "./damage.js";
import { lastTurn, undoLastTurn } from "./last-turn.js";
import { allLosses, isRestorable } from "./losses.js";
import { dismiss, findLosses, listedLosses, lostChanges, quoteOf, remediesFor, takeDue } from "./lost-work.js";
import type { CallEnding, CallId, ChangeRecord, ToolCall } from "./model.js";
import { noteOnBranch } from "./on-branch.js";
import { covers, OpenRecord, type RecordOptions } from "./open-record.js";
import { planPull } from "./pull.js";
import { quotableLines } from "./quotable.js";
import { sourcesOf } from "./removed-worktrees.js";
import { listVersions, restore, restoreVersion } from "./restore.js";
import { forgetVersions } from "./retention.js";
import { knownStash } from "./scan/dropped-stashes.js";
import { ignoredOf } from "./scan/ignored.js";
import { scan } from "./scan/scan.js";
import { changesAt, changesBeyondRenames, changesHitBy, sharesOf } from "./shares.js";
import { RecordFolder } from "./storage/folder.js";
import { LOSS_TABLES } from "./storage/state.js";
import { LIMITS } from "./storage/versions.js";
import { undo } from "./undo.js";
import { workBeganAt } from "./writes.js";

export * from "./model.js";
export { removedWorktrees } from "./removed-worktrees.js";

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

function operationsOn(record: OpenRecord): ChangeRecord {
  return {
    scan: (paths) => scan(record, paths),
    requireScanned: () => void scanned(record),
    warnings: () => [record.leftOut ?? [], record.folder.damage ?? []].flat(),
    findDamage: () => findDamage(record),
    changesBeyondRenames: () => changesBeyondRenames(record),
    changes: (paths) => changesAt(record, paths),
    changesHitBy: (path, edit) => changesHitBy(record, path, edit),
    quotable: (path) => quotableLines(record, path),
    open: (call) => {
      keepForgotten(record, call);
      openCall(record, withoutIgnoredContent(record, call));
    },
    close: (calls, how) => close(record, calls, how),
    cancel: (call) => endCalls(record, findCalls(record, [call])),
    toBackground: (call, process) => {
      for (const each of findCalls(record, [call]))
        Object.assign(each, { background: { process }, maySwitch: undefined, marks: undefined });
    },
    calls: () => record.state.calls,
    markReflogs: () =>
      bestEffort(() => ({
        commit: record.head,
        head: markHead(record.repository, record.state.summary.reflog, record.gitOptions),
        stash: followStash(record.repository, knownStash(record), record.gitOptions).mark,
      })),
    newLosses: record.newLosses,
    losses: () => allLosses(record).filter(isRestorable),
    findLosses: (ids) => findLosses(record, ids),
    quoteLoss: (loss) => quoteOf(record, loss),
    listedLosses: () => listedLosses(record),
    remedies: (losses) => remediesFor(record, losses),
    lostChanges: (scope) => lostChanges(record, scope),
    dismiss: (scope) => dismiss(record, scope),
    takeDue: (duty) => takeDue(record, duty),
    problems: record.folder.problems,
    shares: (filter, paths) => sharesOf(scanned(record), filter, paths),
    onBranches: () =>
      new Map(
        record.state.files.entries().flatMap(([path, { onBranches }]) => (onBranches ? [[path, onBranches]] : [])),
      ),
    noteOnBranch: (path, filter, note) => noteOnBranch(record, path, filter, note),
    committed: (committer) => scan(record, [], { committer }),
    undo: (filter, options) => undo(scanned(record), filter, options),
    lastTurn: (scope) => lastTurn(scanned(record), scope),
    undoLastTurn: (scope, options) => undoLastTurn(scanned(record), scope, options),
    workBeganAt: (actor) => workBeganAt(record, actor),
    pastAuthors: () =>
      sourcesOf(record)
        .flatMap(({ state }) => LOSS_TABLES.flatMap((table) => state.losses(table).entries()))
        .flatMap(([, losses]) => losses.flatMap(({ authors }) => authors)),
    planPull: (incoming) => planPull(scanned(record), incoming),
    restore: (scope, options) => restore(scanned(record), scope, options),
    restoreVersion: (path, id, options) => restoreVersion(scanned(record), path, id, options),
    versions: (path) => listVersions(record, path),
    forget: (path) => forget(record, path),
  };
}

/** After a scan that failed, "no changes" would be a guess. */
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

function forget(record: OpenRecord, scope: string): number {
  const count = forgetVersions(record, (path) => covers(scope, path));
  record.state.summary.hasForgotten = true;
  if (record.folder.isLocked) return count;
  throw new KiwiError("unavailable", `cannot delete the versions of ${scope}`, {
    detail: record.folder.problems.at(-1),
  });
}

/** The record's name for a file or folder. */
export function pathIn({ top }: Repository, file: string, isFolder = false): string {
  const path = pathFrom(top, file);
  return isFolder && path !== "" ? `${path}/` : path;
}
