/** Where each copy's record lies. A linked worktree's is outside its git folder, which `git worktree remove` deletes. */
import { basename, join } from "node:path";
import type { Repository } from "../../git/repository.js";
import { namesIn } from "../../workspace/stat.js";

type GitFolders = Pick<Repository, "gitFolder" | "commonFolder">;

export function recordPath({ gitFolder, commonFolder }: GitFolders): string {
  return gitFolder === commonFolder
    ? join(commonFolder, "kiwi", "changes")
    : join(worktreeRecords(commonFolder), basename(gitFolder));
}

/** The git folders of the linked worktrees that have a record, removed ones too. */
export function linkedWithRecord(commonFolder: string): string[] {
  return namesIn(worktreeRecords(commonFolder)).map((name) => join(commonFolder, "worktrees", name));
}

function worktreeRecords(commonFolder: string): string {
  return join(commonFolder, "kiwi", "worktree-changes");
}
