import type { Edit } from "../authorship/edit.js";

/** What a command will do, in the order that it does it. Every path is absolute. */
export type Effect = Write | Remove | Format | Discard | Commit | MoveHead | DropCommits | TakeStash;

/** A file is created or changed. */
export interface Write {
  kind: "write";
  path: string;
  /** Its content is replaced without regard to what is there. */
  whole: boolean;
  /** The exact change, where the caller has it as an edit. */
  edit?: Edit;
  /** Every line that is there stays as it is. */
  appends?: boolean;
  /** It names the file and keeps whatever it does not match, as `sed -i s/a/b/` does. */
  selective?: boolean;
  /** What the write leaves in the file, if that can be known. Call it before the command runs. */
  content?: () => string | Buffer | undefined;
  /** It arrives here by a move from this path. */
  from?: string;
  /** It gets text from another file. */
  copies?: true;
}

/** A file or folder is deleted, or with `moved` lives on elsewhere. */
export interface Remove {
  kind: "remove";
  path: string;
  moved?: boolean;
}

/** A formatter or fixer may rewrite this file, or those files in this folder that it `covers`. */
export interface Format {
  kind: "format";
  path: string;
  covers(file: string): boolean;
  command: string;
  /** The same command for chosen files, with `FILE...` in their place. */
  narrower?: string;
}

/** A git command throws away or stashes the uncommitted changes of these files. An ignored folder counts as one. */
export interface Discard {
  kind: "discard";
  paths: string[];
  command: string;
  /** Each file was named, and not reached through a folder, a glob or the whole tree. */
  byName: boolean;
  stash?: boolean;
}

/** `git commit` takes these files along. */
export interface Commit {
  kind: "commit";
  top: string;
  paths: string[];
  /** Those that are taken as they are staged now, and not as they are in the working tree. */
  fromIndex: string[];
}

/** Git brings in another commit's files, or moves to another branch. */
export interface MoveHead {
  kind: "move-head";
  top: string;
  command: string;
  /** The files that git would rewrite. */
  paths: string[];
  /** Where HEAD goes, if it leaves the current branch: a branch, or the revision at which it is detached. */
  branch?: string;
}

/** An amend, a reset or a rebase takes these commits off the branch. Those that a rebase only replays do not count. */
export interface DropCommits {
  kind: "drop-commits";
  top: string;
  command: string;
  commits: string[];
}

/** Stash entries, given by their commit ids, are applied or deleted. */
export interface TakeStash {
  kind: "take-stash";
  top: string;
  command: string;
  stashes: string[];
}
