/** Waits for what others have under way in a copy: an edit between its two hooks, or a commit whose hooks are running. */

import { join } from "node:path";
import { excludes } from "../core/actors.js";
import { KiwiError } from "../core/errors.js";
import type { Repository } from "../git/repository.js";
import { isFolder } from "../record/paths.js";
import { type ChangeRecord, withRecord } from "../record/record.js";
import { elapsedMs, sleep } from "../sleep.js";
import { findProcesses, folderOf } from "../workspace/processes.js";
import { readAgent, runnerOf, stateOfCall } from "./agents.js";
import { releasedAt } from "./at-work.js";
import { type OpenCall, pathsOf } from "./calls.js";
import { commitMarkers, committerIn } from "./commit-marker.js";
import { awaitsApproval } from "./needs.js";

export const EDIT_WAIT_MS = 3000;
export const POLL_MS = 50;

/** How long a tool that was let through is given to make its write, or to start git. */
const STARTS_MS = 1500;

const GIT_COMMIT = /^\S*\bgit(?:\.exe)? (?:.* )?commit\b/;

/** Another's write that must finish first. */
export interface Busy {
  actor: string;
  /** Absent for a commit, whose hooks may set aside any file. */
  path?: string;
  isBackground?: boolean;
  /** The write was let through long enough ago that the file is not caught half written. */
  isSettled?: boolean;
}

type CallUnderWay = OpenCall & { paths: string[] };

/** Others' calls that are running, and not waiting for approval, each with the paths that it keeps the actor off. */
function othersUnderWay(record: ChangeRecord, actor: string): CallUnderWay[] {
  const { repository } = record;
  const now = Date.now();
  return record.calls().flatMap((call) => {
    if (call.actor === actor) return [];
    if (stateOfCall(repository, call, now) !== "running" || awaitsApproval(repository, call)) return [];
    const agent = call.byHook && readAgent(repository, call.actor);
    const paths = pathsOf(call);
    const kept = paths.filter((path) => !agent || releasedAt(agent, join(repository.top, path)) <= call.since);
    // A person may release the files of an agent that is stuck at a permission prompt. A command that has begun may
    // still write them, even after its own `kiwi release`.
    const hasBegun = kept.length < paths.length && (call.background || runnerOf(repository, call));
    return { ...call, paths: hasBegun ? paths : kept };
  });
}

export function editsInFlight(record: ChangeRecord, actor: string): CallUnderWay[] {
  return othersUnderWay(record, actor).filter((call) => !call.isCommand && excludes(call.actor, { actor }));
}

/** Another's call that writes one of these files. Before a commit, any edit that has only just passed counts too. */
export function busyWith(
  record: ChangeRecord,
  asker: string,
  { paths, commits }: { paths: string[]; commits: boolean },
): Busy | undefined {
  const now = Date.now();
  const wanted = new Set(paths);
  const folders = paths.filter(isFolder);
  for (const call of othersUnderWay(record, asker).filter(({ byHook }) => byHook)) {
    const { actor, since } = call;
    const isBackground = call.background !== undefined;
    if (call.commits && !isBackground && (now - since < STARTS_MS || runsGitCommit(record.repository)))
      return { actor };
    const isFreshEdit = commits && !call.isCommand && now - since < STARTS_MS;
    const path = call.paths
      .filter((each) => !isFolder(each))
      .find((file) => isFreshEdit || wanted.has(file) || folders.some((folder) => file.startsWith(folder)));
    if (path !== undefined) return { actor, path, isBackground, isSettled: !isBackground && now - since > STARTS_MS };
  }
  return undefined;
}

/** The pre-commit framework sets changes aside before kiwi's guard can mark the copy as busy, so look for git itself. */
function runsGitCommit({ top }: Repository): boolean {
  return findProcesses((commandLine) => GIT_COMMIT.test(commandLine)).some(({ pid }) => (folderOf(pid) ?? top) === top);
}

/** Scans, unless a commit is under way: changes that git's hooks have stashed would look lost. */
export function scanUnlessCommitting(record: ChangeRecord, paths?: string[]): void {
  if (commitMarkers(record.repository).length === 0) record.scan(paths);
}

/** Lets edits that have just begun finish before git's hooks stash changes. An older edit is waiting for approval. */
export async function waitForEdits(repository: Repository, actor: string): Promise<void> {
  const deadline = elapsedMs() + EDIT_WAIT_MS;
  const isFresh = ({ since }: OpenCall): boolean => Date.now() - since < EDIT_WAIT_MS;
  while (elapsedMs() < deadline && withRecord(repository, (record) => editsInFlight(record, actor).some(isFresh))) {
    await sleep(POLL_MS);
  }
}

/** While a commit's hooks run, the files may not show what is really in them. A hook's own command does not wait. */
export async function waitForCommits(repository: Repository, patienceMs: number, signal?: AbortSignal): Promise<void> {
  for (const deadline = elapsedMs() + patienceMs; ; await sleep(POLL_MS, signal)) {
    signal?.throwIfAborted();
    const committer = committerIn(repository);
    if (committer === undefined) return;
    if (elapsedMs() < deadline) continue;
    throw new KiwiError("conflict", "a commit is under way", {
      detail: `${committer} is committing or pulling. Try again`,
    });
  }
}
