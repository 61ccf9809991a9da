/** Waits for what others have under way in a copy: an edit between its two hooks, or a commit whose hooks are running. */
import { excludes } from "../core/actors.js";
import { KiwiError } from "../core/errors.js";
import type { Repository } from "../git/repository.js";
import { elapsedMs, sleep } from "../sleep.js";
import { commitHolds, committerIn } from "./commit-hold.js";
import { type ChangeRecord, type OpenCall, withRecord } from "./record.js";

export const EDIT_WAIT_MS = 3000;
export const POLL_MS = 50;

export function editsInFlight(record: ChangeRecord, actor: string): OpenCall[] {
  return record.calls().filter((call) => !call.isCommand && !call.background && excludes(call.actor, { actor }));
}

/** For a reader that must not wait. Files that a commit's hooks have set aside would look lost, so the last scan stands. */
export function scanUnlessCommitting(record: ChangeRecord, repository: Repository, paths?: string[]): void {
  if (commitHolds(repository).length === 0) record.scan(paths);
}

/** Lets edits that have just begun land, before a commit's hooks set changes aside. An older one is waiting for a person. */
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
    throw new KiwiError("conflict", "a commit is under way", { detail: `${committer} is committing. Try again` });
  }
}
