/** What a hook or the commit guard asks of the gate, and what it is told. Both cross HTTP as they are. */

import type { Caller } from "../../core/actors.js";
import type { Claim, LostLease, Target } from "../../core/model.js";
import { inAnyClone } from "../../core/scope.js";

export const TOUCH_KINDS = [
  /** A file is written or removed, and is to be claimed. */
  "claim",
  /** The same for a path that is never claimed automatically: a folder, or what git ignores. */
  "check",
  /** Its uncommitted changes are thrown away. */
  "discard",
  /** The store itself is deleted, with all that it knows of this path. */
  "wipe",
] as const;

export interface Touch extends Target {
  kind: (typeof TOUCH_KINDS)[number];
  /** If the whole file is replaced: when the content that is there now was written. */
  replaces?: number;
  /** What throws the present content away, such as `git stash` or a removal. */
  by?: string;
}

export interface TouchRequest {
  /** `write` claims what it may; `commit` only looks. */
  op: "write" | "commit";
  touches: Touch[];
  /** The linked worktree that the paths are in. */
  worktree?: string;
  copy?: string;
  /** The commit that is checked out there. */
  base?: string;
}

export const ENDINGS = ["turn", "interrupt", "session"] as const;

export type Ending = (typeof ENDINGS)[number];

export type GateRequest = TouchRequest | { op: "end"; of: Ending } | { op: "brief" };

export type Command<Request> = Request & Caller;

/** A change that an agent made and may not have committed. */
export interface Leftover {
  path: string;
  actor: string;
  /** The commit that the change was made on. */
  base?: string;
  /** The touch that endangers it. */
  by?: string;
  kind: Touch["kind"];
}

export interface Verdict {
  /** The caller's name, which a server's token may have changed. */
  actor: string;
  now: number;
  /** Claims that keep the caller out. For a briefing, the oldest of those that others hold. */
  held: Claim[];
  /** For a briefing: how many more there are. With none named, how many there are at most. */
  more?: number;
  /** Automatic claims in other worktrees, which only warn. */
  elsewhere: Claim[];
  lost: LostLease[];
  /** Files that were about to be replaced unseen. The caller now holds them, so it is told once. */
  changed: string[];
  /** What a discard would take from others. The caller is told once. */
  leftovers: Leftover[];
}

export function copyOf({ copy, worktree }: TouchRequest): string {
  return copy ?? inAnyClone(worktree);
}

export function verdictFor({ actor }: Caller, now: number, findings: Partial<Verdict> = {}): Verdict {
  return { actor, now, held: [], elsewhere: [], lost: [], changed: [], leftovers: [], ...findings };
}
