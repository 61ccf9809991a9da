/** The library's types for uncommitted changes. Paths in replies are from the top of the working copy. They must compile without Node's types. */

import type { Paths } from "../client/claims.js";

export type AgentState = "working" | "waiting" | "idle" | "ended";

/** What has become of a whole file, if more than its lines changed. */
export type FileChange = "new" | "deleted" | "renamed" | "mode" | "binary";

/** `edited`: by an edit that quoted the lines. `replaced`: by a `restore` of what they had overwritten. */
export type LossKind = "edited" | "overwritten" | "discarded" | "replaced" | "stashed" | "committed";

/** One author's part in one file. */
export interface AuthorShare {
  actor: string;
  added: number;
  removed: number;
  /** If not, the same lines are also listed under each other author who may have written them. */
  certain: boolean;
  /** The branches that `commit` has put some of these lines on. */
  branches?: string[];
}

export interface ChangedFile {
  path: string;
  kind?: FileChange;
  authors: AuthorShare[];
}

export interface FileAuthors {
  path: string;
  authors: string[];
}

/** A linked worktree's name, or `null` for the main checkout. */
type WorktreeName = string | null;

export interface AgentStatus {
  actor: string;
  state: AgentState;
  /** `approval`: from a permission prompt until its next hook. `lines`: it ended its turn while queued for a file. */
  needs: "approval" | "lines" | null;
  /** When it asked for approval. No event says that it was granted. */
  asked_at?: string;
  /** The files whose lines it needs. */
  needed_files?: string[];
  branch: string | null;
  worktree: WorktreeName;
  last_seen: string;
  started_at: string;
  /** The agents whose lines a waiting agent waits for. It is empty if only claims are in the way. */
  waiting_for?: string[];
  pid?: number;
  /** Its terminal or tmux pane. */
  terminal?: string;
  /** The start of its latest prompt. Only `kiwi status` shows it, to a person at a terminal. */
  prompt?: string;
  /** The start of the prompt that began its uncommitted work, if that was an earlier one. It is shown as `prompt` is. */
  first_prompt?: string;
  /** The start of the command that it is running. It is shown as `prompt` is. */
  command?: string;
}

/** Lines that went by accident. */
export interface LostWork {
  path: string;
  authors: string[];
  /** Who did it, or each one who may have. */
  by: string[];
  how: LossKind;
  worktree: WorktreeName;
  /** The name of the worktree that had the lines, if that is gone. `worktree` is then where they would be restored. */
  removed_worktree?: string;
  at: string;
  /**
   * The command that brings it back or, with `--show`, prints lines that no longer merge. It works in the caller's
   * folder. In a server's reply, it works at the top of that worktree.
   */
  restore: string;
  /** Whose lines that command replaces. */
  replaces: string[];
  /** The same for all the entries of one accident, which are adjacent. It means nothing outside this reply. */
  accident: string;
  /** On an accident's first entry: one command for all of its entries that merge, if there are several. */
  restore_all?: string;
  /** Its accident's `restore_all` leaves it out. */
  apart?: true;
}

/** One file that two worktrees would not merge. Each pair of values is in the order of `branches`. */
export interface MergeConflict {
  path: string;
  /** The caller's own comes first. */
  branches: [string, string];
  worktrees: [WorktreeName, WorktreeName];
  /** The authors on both sides. */
  actors: string[];
  /** From the first line in conflict to the last, in the first branch's file. */
  lines: [number, number];
  /** Git's word for it, such as `contents`, `modify/delete` or `rename/rename`. */
  kind: string;
  /** Only if asked for: each side's authors, and its lines at each place. A side that has no such file has no lines. */
  sides?: { actors: string[]; has_file: boolean; excerpts: { lines: [number, number]; text: string[] }[] }[];
}

/** Two worktrees of which kiwi cannot tell whether they conflict. */
export interface UncomparedPair extends Pick<MergeConflict, "branches" | "worktrees"> {
  reason: string;
}

export interface Status {
  agents: AgentStatus[];
  changes: (ChangedFile & { worktree: WorktreeName })[];
  lost: LostWork[];
  conflicts: MergeConflict[];
  /** The caller's own comes first. Outside git there are none. */
  worktrees: { worktree: WorktreeName; branch: string | null; folder?: string }[];
  /** What was not kept and why, and any damage to the record. */
  problems: string[];
}

/** A server's answer to those who poll. */
export interface PacedStatus extends Status {
  /** How long ago the look began. */
  age_ms: number;
}

export interface SelectOptions {
  /** Only these files and folders. */
  paths?: Paths;
  /** Whose changes, with those of its sub-agents. The default is the caller's; a person's are those of `outside`. Several are taken together. A unique part of a name will do, or a tmux pane. */
  by?: string | string[];
  /** What to do with changes that may be the author's. Naming paths includes them. */
  uncertain?: "include" | "skip";
}

export interface UndoOptions extends SelectOptions {
  /** Only the author's latest turn that changed anything. */
  lastTurn?: boolean;
}

export interface DiffOptions extends UndoOptions {
  /** Also counts the lines. */
  stat?: boolean;
  /** Whether binary files come with their content, which `git apply` needs and a reader does not. The default is true. */
  binary?: boolean;
}

export interface Diff {
  /** Several are joined by " and ". */
  author: string;
  /** What `git apply` takes on HEAD, or on the files without the last turn. It is a `Buffer`, since a file need not be UTF-8. */
  patch: Uint8Array;
  /** Only if asked for. A binary file has no counts. */
  stat?: { path: string; added: number | null; removed: number | null }[];
  /** Changes that may be the author's, and are left out. */
  uncertain: ChangedFile[];
  /** Files in which the author's lines rest on these others', so that its part cannot stand alone. */
  inseparable: FileAuthors[];
  /** Files in which the author's lines are in their earlier form, and the agents that have reworded them since. */
  reworded: FileAuthors[];
  /** A person's new files that are left out, since they are neither named nor staged. */
  untracked: string[];
  warnings: string[];
}

export interface CommitOptions extends SelectOptions {
  /** Commits to this branch, which is made at HEAD if it is new. HEAD, the index and the files stay as they are. */
  branch?: string;
  /** Skips the `pre-commit` and `commit-msg` hooks. */
  noVerify?: boolean;
  /** Runs the hooks before the commit in a private folder, which has no one else's changes. */
  alone?: boolean;
  /** Is told how far that folder is, if it takes long to prepare. */
  onProgress?(message: string): void;
  /** Adds the committer's `Signed-off-by`. */
  signoff?: boolean;
  /** Each as git's `--trailer` takes it, such as `Fixes: #12`. */
  trailers?: string[];
  /** The commit's author in git: `Name <email>`, or a part of an earlier author's. */
  author?: string;
  /** Overrides `commit.gpgSign`. */
  noGpgSign?: boolean;
  /** Only says what would be committed. It runs no hook, and the message may be empty. */
  dryRun?: boolean;
  /** Gives hooks this process's input and output. Otherwise they are heard only if they fail. */
  inheritStdio?: boolean;
  /** Gives up, unless HEAD has moved already. */
  signal?: AbortSignal;
}

export interface Commit {
  /** Its id. It is empty after a dry run. */
  commit: string;
  /** `null` on a detached HEAD. */
  branch: string | null;
  author: string;
  /** The earlier sessions that the author continues, and whose changes were taken too. */
  earlier: string[];
  subject: string;
  files: { path: string; status: "added" | "modified" | "deleted" }[];
  /** What is still uncommitted in this copy. */
  left: ChangedFile[];
  reworded: Diff["reworded"];
  untracked: Diff["untracked"];
  warnings: string[];
}

export interface PullOptions {
  /** As for `git pull`. The default is the upstream of the branch that is checked out. */
  remote?: string;
  branch?: string;
  /** Gives up, unless files are being written already. */
  signal?: AbortSignal;
}

export interface Pulled {
  /** `null` on a detached HEAD. */
  branch: string | null;
  /** HEAD before and after. They are the same if there was nothing to pull. */
  from: string | null;
  commit: string;
  files: Commit["files"];
  left: Commit["left"];
}

export interface RestoreOptions {
  paths?: Paths;
  /** Only these authors' lost changes. */
  by?: string | string[];
}

export interface RewrittenFile {
  path: string;
  /** Whose lines went, or came back. */
  authors: string[];
  /** After a restore: whose lines made way for them. */
  replaces?: string[];
  deleted: boolean;
  /** The id of the version that was there before, if there was a file. */
  replaced?: string;
}

export interface Rewritten {
  files: RewrittenFile[];
}

export interface Undone extends Rewritten {
  earlier: Commit["earlier"];
  /** Whose changes were asked for, by their whole names. */
  authors: string[];
  untracked: Diff["untracked"];
  warnings: string[];
}

export interface Version {
  id: string;
  /** Who wrote it. Several possible authors are joined by " or ". */
  actor: string;
  at: string;
}

/** The commands of the same names. They work on this machine's files, wherever the claims are. */
export interface Changes {
  /** Who is here, and whose each uncommitted change is, in all worktrees. */
  status(): Promise<Status>;
  /** Where the worktrees would not merge. With `sides`, it gives the lines of both. */
  conflicts(options?: { sides?: boolean }): Promise<MergeConflict[]>;
  diff(options?: DiffOptions): Promise<Diff>;
  /** Every author's changes, a person's new files included. Uncertain ones come under all who may have made them. */
  diffAll(options?: Omit<DiffOptions, "by" | "uncertain" | "lastTurn">): Promise<Diff[]>;
  /** Commits one author's changes, and nobody else's. */
  commit(message: string, options?: CommitOptions): Promise<Commit>;
  /** Pulls with rebase, and leaves everyone's uncommitted changes in the files. */
  pull(options?: PullOptions): Promise<Pulled>;
  /** Takes one author's changes out of the files, and leaves the others'. */
  undo(options?: UndoOptions): Promise<Undone>;
  /** Brings back changes that were overwritten or discarded. It needs `paths`, `by` or both. */
  restore(options: RestoreOptions): Promise<Rewritten>;
  /** The lost lines as a patch, a `Buffer`, even if they no longer merge. It changes nothing. */
  showLost(options: RestoreOptions): Promise<{ patch: Uint8Array }>;
  /** Takes entries off the list of lost work, and gives their number. Without `paths`, in every worktree. No version is deleted. */
  dismiss(options?: RestoreOptions): Promise<number>;
  /** The kept versions of a file, newest first. */
  versions(path: string): Promise<Version[]>;
  /** Puts a version in the file's place. */
  restoreVersion(path: string, id: string): Promise<Rewritten>;
  /** Deletes the versions of a file or folder, and gives their number. A coding agent may not. */
  forget(path: string): Promise<number>;
}
