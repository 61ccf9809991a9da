/**
 * Lets one `kiwi commit` or `pull` at a time work in a copy, and gives it a folder for its temporary files. The next commit
 * deletes that folder, so one that was frozen and lost the lock can no longer write the index.
 */
import fs from "node:fs";
import { join } from "node:path";
import { attempt } from "../../attempt.js";
import { badInput, KiwiError } from "../../core/errors.js";
import type { Repository } from "../../git/repository.js";
import { unfinishedIn } from "../../git/unfinished.js";
import { Owner } from "../../owner.js";
import { Lock } from "../../record/lock.js";
import { waitForCommits } from "../../sessions/in-flight.js";
import { sleep } from "../../sleep.js";
import { ancestors, type ProcessId } from "../../workspace/processes.js";
import { isWritable, namesIn } from "../../workspace/stat.js";
import type { IndexContext } from "../staging.js";

const HEARTBEAT_MS = 1000;
/** Only on Linux can a busy process be told from a frozen one. */
const SILENCE_MS = process.platform === "linux" ? 3000 : 15_000;
const OTHER_COMMIT_WAIT_MS = 60_000;
const POLL_MS = 25;

export interface CommitContext extends Repository, IndexContext {
  /** Leaves the folder until the next commit, for a hook that goes on in the background. */
  keepScratch?: boolean;
}

export async function withCommitContext<T>(
  repository: Repository,
  { env, signal }: { env?: NodeJS.ProcessEnv; signal?: AbortSignal },
  work: (context: CommitContext) => Promise<T>,
): Promise<T> {
  // Version 0.2 may work in the same copy. It empties `kiwi/commit`, and would wait for ever at a lock of this form there.
  const folder = join(repository.gitFolder, "kiwi", "scratch");
  const owner = new Owner(repository.commonFolder);
  const lock = new Lock(join(folder, "lock"), owner, SILENCE_MS);
  const scratch = join(folder, Math.random().toString(36).slice(2));
  requireWritable(repository, "commit");
  owner.makeFolders(folder);
  let above: ProcessId[] | undefined;
  while (!lock.take()) {
    above ??= [...ancestors()];
    if (above.some((each) => lock.isHeldBy(each))) throw badInput("a commit's hook cannot run kiwi commit");
    await sleep(POLL_MS, signal);
    signal?.throwIfAborted();
  }
  const heartbeat = setInterval(() => lock.renew(), HEARTBEAT_MS);
  const context: CommitContext = { ...repository, scratch, options: { env } };
  try {
    await waitForCommits(repository, OTHER_COMMIT_WAIT_MS, signal);
    for (const old of namesIn(folder)) if (!old.startsWith("lock")) remove(join(folder, old));
    fs.mkdirSync(scratch, { mode: 0o700 });
    return await work(context);
  } finally {
    clearInterval(heartbeat);
    if (!context.keepScratch) remove(scratch);
    lock.release();
  }
}

export function requireWritable({ gitFolder }: Repository, verb: "commit" | "pull"): void {
  if (isWritable(gitFolder)) return;
  throw new KiwiError("unavailable", `cannot ${verb}`, {
    detail: `${gitFolder} is read-only here. In a sandbox, ask to run kiwi ${verb} outside it, as for git ${verb}`,
  });
}

/** A commit now would become part of that operation, with everything that it has staged. */
export function refuseIfUnfinished(repository: Repository, verb: "commit" | "pull"): void {
  const { command } = unfinishedIn(repository) ?? {};
  if (!command) return;
  throw new KiwiError("conflict", `a git ${command} is in progress`, {
    detail: `its commit cannot be split by author. End it with git ${command} --continue or --abort, then ${verb}`,
  });
}

function remove(folder: string): void {
  attempt(() => fs.rmSync(folder, { recursive: true, force: true }));
}
