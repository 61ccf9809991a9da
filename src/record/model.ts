/** The words of the record of changes. Paths are from the copy's top, with `/`; one that ends in `/` is a folder. */

import type { TreeEntry } from "../git/objects.js";
import type { ReflogMarks } from "../git/reflog.js";
import type { AgentState, FileChange, LossKind, RewrittenFile } from "../work/api.js";
import type { ProcessId } from "../workspace/processes.js";
import type { FileInfo, Snapshot } from "./storage/state.js";

/** The author of whatever no hook saw: a person's editor, or any program without hooks. */
export const OUTSIDE = "outside";

/** The uncommitted lines that one author added or removed in one file. */
export interface Change {
  path: string;
  /** One author if that is certain, or else each possible one. */
  authors: string[];
  certain: boolean;
  kind?: FileChange;
  /** The branches that `kiwi commit --branch` has put some of its lines on. */
  branches?: string[];
  added: number;
  removed: number;
  /** When its latest line was seen. */
  at: number;
  /** The file's `ctimeMs` at that time. */
  ctime: number;
  /** Its `-` and `+` lines, with line numbers. They may be a person's, so a hook never shows them. */
  diff(): string;
  /** The same for a model, with only the numbers of lines that no agent wrote. */
  quote(): string;
}

/** One author's uncommitted lines that left a file, stored so that they can be restored, and recognised if they come back. */
export interface Loss {
  path: string;
  authors: string[];
  /** Who did it, or each one who may have. */
  by: string[];
  how: LossKind;
  foreseen: boolean;
  /** When a scan found it, and when the lines went, if the file shows that this was earlier. */
  at: number;
  wentAt?: number;
  /**
   * What shows that this was no accident, or for a removed worktree that it was. `new text` took their place, and a
   * `rewording` is new text that resembles them. `no content`: the author had only made the file, and others filled it.
   */
  cause?: "new text" | "rewording" | "own output" | "no content" | "merge" | "undo" | "removed worktree";
  report: Report;
  due?: Duty[];
  /** The version that still has the lines, and their positions in its weave. */
  before: Snapshot;
  lines: [start: number, end: number][];
  /** What replaced `before`: a file, HEAD's file or none. Absent if HEAD moved. */
  after?: FileInfo | "head" | "none";
  /** All that differs between `before` and `after` comes back together, as when a turn was undone. */
  isWhole?: true;
  /** Their own author did it. */
  own?: true;
  /** They are back, but still in a stash. */
  returned?: true;
}

/**
 * `listed`: it is lost work, the person is shown it, and its author is told how to restore it. `told`: only its author is.
 * `mentioned`: its author hears if other agents are here, and gets no advice. `kept`: nobody hears.
 */
export type Report = "listed" | "told" | "mentioned" | "kept";

/** What is done once for a loss, by whoever first can: to show it to the person, and to put it in the history. */
export type Duty = "show" | "log";

/** How a loss can be restored as the files are now. */
export interface Remedy {
  loss: Loss;
  /** Whether `kiwi restore PATH` brings it back, with `--by` this author if there is one. */
  merges: boolean;
  by?: string;
  /** Whose lines that replaces. */
  replaces: string[];
  /** It also comes back without `--by`, together with the file's other listed losses. */
  mergesWithFile: boolean;
  /** The name of the worktree that it was in, if that is gone. */
  removedWorktree?: string;
}

/** Names the losses that one scan found in one file. */
export type LossId = Pick<Loss, "path" | "at">;

export interface Replacement {
  old: string;
  new: string;
  all?: boolean;
  /** Search from this line on. */
  after?: string;
  /** Whole lines, as in a patch. Each is looked for after the one before. */
  lines?: boolean;
}

/** An edit tool's input. */
export type Edit = { content: string | Buffer } | { replacements: Replacement[] };

/** A file, or every file in a folder, that a tool call is expected to write. */
export interface ForeseenWrite {
  path: string;
  /** `git`: git brings in lines that are not the caller's, as in a switch, a merge or a stash pop. */
  how: "edit" | "write" | "remove" | "discard" | "stash" | "git";
  edit?: Edit;
  /** It arrives here by a move. */
  from?: string;
  /** It gets text from another file. */
  copies?: true;
}

export interface CallId {
  actor: string;
  id: string;
}

export interface ToolCall extends CallId {
  /** It may write anything, and not only what is foreseen. */
  isCommand: boolean;
  /** The call ends with this process. */
  process?: ProcessId;
  foreseen: ForeseenWrite[];
  commits?: boolean;
  /** An agent's hook opened it, and not a command of kiwi's own such as `kiwi mv`. */
  byHook?: true;
  /** The start of a shell command's text, by which its process is found. */
  command?: string;
  /** It may leave something running. */
  detaches?: boolean;
  /** It may change the branch, of which its own agent then need not be told. */
  maySwitch?: boolean;
  /** The entries that it is foreseen to take out of the stash. */
  takes?: string[];
  /** For a shell command: HEAD, and how far the reflogs reached, before it. */
  marks?: ReflogMarks & { commit?: string };
}

/** A row of a copy's table of open calls. A tool that reaches several copies has a row in each. */
export interface OpenCall extends Omit<ToolCall, "foreseen"> {
  /** Tells it from the table's other rows. */
  serial: number;
  top: string;
  since: number;
  /** The tool has returned, and its command goes on: in `process`, if that was found. */
  background?: { process?: ProcessId };
  /** `done`: the edit has been seen, so a later change is not this call's. */
  foreseen: (Omit<ForeseenWrite, "edit"> & { hasEdit?: true; done?: true })[];
  hasInput?: true;
  /** The paths that it may have changed so far. */
  changed: string[];
}

export interface CallEnding {
  /** An after-event came. */
  seen: boolean;
  /** The tool may never have run, so a change to a file that it was foreseen to write is uncertain. */
  mayNotHaveRun?: boolean;
  /** It waited for approval until then, so an earlier change is not its own. */
  began?: number;
}

/** As git writes them: a file, an executable file, a link. */
export type FileMode = "100644" | "100755" | "120000";

/** A file as it lies in the working tree, before git's line-end conversion and filters. A link's content is its target. */
export interface FileContent {
  mode: FileMode;
  content: Buffer;
}

/** Picks the changes that an operation is about. */
export type ChangeFilter = (change: { authors: string[] }) => boolean;

/** One file of HEAD, with only some authors' changes. */
export interface Share {
  path: string;
  /** HEAD's entry. Absent if the file is new. */
  head?: { mode: FileMode; blob: string };
  /** Absent if they deleted the file. */
  after?: FileContent;
  /** The other authors whose uncommitted lines theirs rest on. If there are any, `after` must not be committed. */
  restsOn: string[];
  /** `git add` would store its CRLF as it is. */
  keepsCrlf?: boolean;
  /** The file is one whole change of several authors, so `after` has the others' lines too. */
  includesOthers?: boolean;
  /** The agents that have since reworded lines which `after` has in their earlier form. */
  rewordedBy?: string[];
}

/** Uncommitted lines of one file that are on a branch. */
export interface OnBranch {
  branch: string;
  shares: { authors: string[] }[];
  /** HEAD's file at that time, and the same with those lines, as git stores them. Absent where there is no file. */
  head?: TreeEntry;
  file?: TreeEntry;
  /** Later writes are not on the branch. */
  serial: number;
}

/** One file before and after a change. Each is absent where there was no file. */
export interface FileStep {
  path: string;
  before?: FileContent;
  after?: FileContent;
}

/** Whose last turn is meant. */
export interface TurnScope {
  /** What to try if the authors have no turn. */
  hint?: string;
  /** The name shown for them. */
  author: string;
  paths?: string[];
  owns(actor: string): boolean;
  picks: ChangeFilter;
  /** Hears of the turn's writes that may be theirs, and are not picked. */
  onUncertain(writes: { path: string; writers: string[][] }[]): void;
}

export interface Version {
  id: string;
  /** Who wrote it. Several possible authors are joined by " or ". */
  actor: string;
  at: number;
}

export interface RewriteOptions {
  /** Who asks. */
  actor: string;
  /** Only work out what would happen. */
  dryRun?: boolean;
}

export interface RestoreScope {
  paths?: string[];
  /** Only the lines that this picks. */
  by?: ChangeFilter;
}

/** What `undo` or `restore` did. If there is any conflict, no file was changed and `files` is empty. */
export interface Rewrite {
  files: RewrittenFile[];
  /** `authors`: whose lines are in the way. `version`: the one to ask for by id, when restoring. */
  conflicts: { path: string; authors: string[]; version?: string }[];
}

/** Upstream's change to a file that has uncommitted or staged changes, as git stores both sides. */
export interface Incoming {
  path: string;
  /** Its name here, if upstream has renamed it. `before` is then that file. */
  from?: string;
  before?: TreeEntry;
  after?: TreeEntry;
  /** The index has upstream's file, so the working file stems from that. */
  isStaged: boolean;
  /** The result of a pull that was cut short. A file that has it is not merged again. */
  written?: string;
  /** The file's versions upstream, oldest first. */
  history(): (TreeEntry | undefined)[];
}

export interface PullPlan {
  conflicts: Rewrite["conflicts"];
  /** What names each file's merged content. */
  results: Map<string, string>;
  /** That content itself, for the files that change. */
  contents: Map<string, FileContent | undefined>;
  /** Rewrites the files. Their lines then stand on upstream's, to which HEAD must move. */
  apply(actor: string): void;
}

/** One copy's record, for the length of one `withRecord`. */
export interface ChangeRecord {
  /**
   * Looks at these files or, without paths, at the whole copy. Keeps versions, gives new changes to their authors, and
   * notes losses. Only the whole copy, or a folder, costs a `git status`.
   */
  scan(paths?: string[]): void;
  /** Throws, with the cause, if a scan has failed. `shares`, `undo` and `restore` do so by themselves. */
  requireScanned(): void;
  /** Why `changes` may be incomplete: files that a scan could not read, and damage to the record. */
  warnings(): string[];
  /** Checks the kept versions, adds any damage to `problems`, and gives the files whose lost lines cannot be restored. */
  findDamage(): string[];
  /** As `changes`, but a line that only came along with a rename counts as neither added nor removed. */
  changesBeyondRenames(): Change[];
  /** As of the last scan, sorted by path. */
  changes(paths?: string[]): Change[];
  /**
   * The changes whose lines this edit would remove, alter or bring back, each cut down to those lines. `undefined` if
   * the edit does not apply to the file as it is.
   */
  changesHitBy(path: string, edit: Edit): Change[] | undefined;
  /** The file's lines that a hook may quote, uncommitted or lately committed, without their endings. */
  quotable(path: string): Set<string>;

  /** Begins a call. Scan what it can reach first. */
  open(call: ToolCall): void;
  /** Scans what the calls could reach, ends them, and gives the paths that changed. */
  close(calls: CallId[], how: CallEnding): string[];
  /** Ends a call that never ran. */
  cancel(call: CallId): void;
  /** The call goes on, as the author of only its foreseen files. */
  toBackground(call: CallId, process?: ProcessId): void;
  calls(): OpenCall[];
  /** HEAD, and how far its reflog and the stash reach now. After a scan it starts no process. Absent if git fails. */
  markReflogs(): ToolCall["marks"];

  /** The losses found since `withRecord` began, whoever's scan it was. */
  readonly newLosses: Loss[];
  /** The losses that can still be restored, newest first. */
  losses(): Loss[];
  /** The accidents among them, and the work of removed worktrees. */
  listedLosses(): Loss[];
  remedies(losses: Loss[]): Remedy[];
  /** Files without and with the lines that `restore` is about, even if those no longer merge. */
  lostChanges(scope: RestoreScope): FileStep[];
  /** Takes losses off the list, and gives their number. */
  dismiss(scope: RestoreScope): number;
  /** The losses for which this is still to be done. Each is given once. */
  takeDue(duty: Duty): Loss[];
  /** Those of these losses that are still news. */
  findLosses(ids: LossId[]): Loss[];
  /** The lost lines, as a hook may quote them. */
  quoteLoss(loss: Loss): string;
  /** What was not kept and why, and any damage. */
  readonly problems: string[];

  /** Each file in which the filter picks a change, as of the last scan. */
  shares(filter: ChangeFilter, paths?: string[]): Share[];
  /** The notes of the files that have lines on a branch, by path. */
  onBranches(): Map<string, OnBranch[]>;
  /** Notes that a branch has the picked changes to a file. */
  noteOnBranch(path: string, filter: ChangeFilter, note: Pick<OnBranch, "branch" | "file">): void;
  /** Follows a commit that `actor` has just made. */
  committed(actor: string): void;
  /** Takes the picked changes out of the files, as of the last scan. */
  undo(filter: ChangeFilter, options: RewriteOptions & { paths?: string[] }): Rewrite;
  /** For each file, what the latest turn that changed anything did to it. Throws if there is no such turn. */
  lastTurn(scope: TurnScope): FileStep[][];
  undoLastTurn(scope: TurnScope, options: RewriteOptions): Rewrite;
  /** When an actor began the work that is still uncommitted, if that is known. */
  workBeganAt(actor: string): number | undefined;
  /** Everyone whose lines have left a file, even by their own doing. */
  pastAuthors(): string[];
  /** Merges upstream's changes with the files as of the last scan, and writes nothing yet. */
  planPull(incoming: Incoming[]): PullPlan;
  /** Brings back lost changes, and merges them with the files as of the last scan. */
  restore(scope: RestoreScope, options: RewriteOptions): Rewrite;
  /** Puts a version in place. The start of its id is enough. */
  restoreVersion(path: string, id: string, options: RewriteOptions): Rewrite;
  /** Newest first. */
  versions(path: string): Version[];
  /** Deletes the versions of a file or folder, and gives their number. */
  forget(path: string): number;
}

/** In the record, a folder's path ends in a slash, and that of the copy's top is empty. */
export function isFolder(path: string): boolean {
  return path === "" || path.endsWith("/");
}

/** An agent that waits for a claim counts as working. */
export function isAtWork(state: AgentState | undefined): boolean {
  return state === "working" || state === "waiting";
}

/** When an agent last released this file, by name or with all the others. 0 if it never has. */
export function releasedAt({ released }: { released: Record<string, number> }, file: string): number {
  return Math.max(released[file] ?? 0, released["*"] ?? 0);
}
