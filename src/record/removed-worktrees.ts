/** A worktree's record outlives it, so that its uncommitted work can be restored in another copy. */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { markOf } from "../authorship/weave.js";
import { type Repository, worktreesOf } from "../git/repository.js";
import { statOf } from "../workspace/stat.js";
import { isUnseenRemoval } from "./accidents.js";
import { Evidence } from "./evidence.js";
import { forgetChange } from "./keep.js";
import { type Loss, lossesOf, noteLosses } from "./losses.js";
import { OpenRecord } from "./open-record.js";
import { notLatelyCommitted } from "./scan/dropped-stashes.js";
import { linkedWithRecord } from "./storage/location.js";

/** The worktrees that are gone and still have a record. Their `top` is that of `repository`, so they must not be scanned. */
export function removedWorktrees(repository: Repository): Repository[] {
  const linked = linkedWithRecord(repository.commonFolder).filter((gitFolder) => gitFolder !== repository.gitFolder);
  const present = linked.length > 0 ? worktreesOf(repository).filter(({ missing }) => !missing) : [];
  return linked
    .filter((gitFolder) => !present.some((worktree) => worktree.gitFolder === gitFolder))
    .map((gitFolder) => ({ ...repository, gitFolder }));
}

/**
 * The records whose losses can be restored in this copy: its own, then those of removed worktrees. A worktree that git
 * still knows may only have been moved or unmounted, so its record is saved only if the caller `willChange` its losses.
 */
export function sourcesOf(record: OpenRecord, { willChange = false } = {}): OpenRecord[] {
  const { now, env, limits, folder } = record;
  record.removed ??= removedWorktrees(record.repository).map((worktree) => {
    const readOnly = !folder.isLocked || (fs.existsSync(worktree.gitFolder) && !willChange);
    const source = new OpenRecord(worktree, { now, env, limits, readOnly });
    noteRemovedWorktree(source, new Evidence(source, {}));
    return source;
  });
  return [record, ...record.removed];
}

/** All its changes are lost, unless they were committed since the last scan. */
export function noteRemovedWorktree(record: OpenRecord, evidence: Evidence): void {
  const wentAt = statOf(dirname(record.repository.gitFolder))?.mtimeMs;
  const losses = record.state.files.entries().flatMap(([path, before]) => {
    const { by, how } = evidence.writerOf(path);
    const weave = record.weaveOf(before);
    forgetChange(record, path);
    const event = { path, before, by, wentAt, foreseen: how.length > 0 };
    return lossesOf(
      record,
      { ...event, how: "discarded", cause: "removed worktree" },
      weave,
      weave?.filter(markOf) ?? [],
    );
  });
  noteLosses(record, notLatelyCommitted(record, losses));
}

/** A new worktree inherits the record of a removed one of its name. Lines that predate it were lost with the old one. */
export function blamePredecessor(record: OpenRecord, losses: Loss[]): void {
  const unseen = losses.filter(isUnseenRemoval);
  // Git writes this file once, and only for a linked worktree.
  const madeAt = unseen[0] && statOf(join(record.repository.gitFolder, "commondir"))?.mtimeMs;
  const older = unseen.filter(({ how, before }) => how === "discarded" && before.at < (madeAt ?? 0));
  for (const loss of notLatelyCommitted(record, older)) loss.cause = "removed worktree";
}
