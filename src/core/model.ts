/** What a claim may say about itself. Claiming again keeps each one that is left out. */
export interface ClaimDetails {
  note?: string;
  /** The path did not exist when it was claimed. */
  create?: true;
  /** The linked worktree in which the holder works. Absent in the main checkout. */
  worktree?: string;
  /** The Mesh ticket that the work belongs to. */
  ticket?: string;
  /** Shared by the files of one Mesh call, which Mesh releases together. */
  group?: string;
  allow_sub_agents?: boolean;
  commit_sha?: string;
  /** On an automatic claim through a server: the first commits of the holder's repository, which its clones share. */
  first_commits?: string[];
}

/** One actor's lease on one path or resource, in one scope. Times are RFC 3339, in UTC and whole seconds. */
export interface Claim extends ClaimDetails {
  /** From the workspace root, with `/`. A folder ends in `/`. For a resource, its name. */
  path: string;
  /** The name of what is claimed, if that is no file. */
  resource?: string;
  /** The working copy that the claim belongs to. Without one, it spans them all. */
  copy?: string;
  /** For a claim that spans: the copy in which it was made. */
  made_in?: string;
  claimed_by: string;
  claimed_at: string;
  /** The last second of the lease. */
  expires_at: string;
  /** Rises with every new grant. Paths granted together share one. */
  fence: number;
  /** Taken by an agent's hook and not asked for. */
  auto?: true;
  /**
   * `grace_period`: the holder has disconnected from Mesh and may still come back. Claiming again clears it.
   * `waiting`, only in a refusal or a wait: this is no lease yet, but an earlier waiter whose turn it is.
   */
  status?: "grace_period" | "waiting";
  /** The id of the self-renewing hold that took it, and that will release it. */
  hold?: string;
  /** Handed to the waiter with this id, which has yet to pick it up. */
  awaited_by?: string;
  /** The folded path, where the file system ignores letter case or Unicode form. */
  key?: string;
}

/** A lease that ended without its holder releasing it. */
export interface LostLease {
  path: string;
  copy?: string;
  actor: string;
  fence: number;
  at: string;
  how: "expired" | "forced" | "superseded" | "transferred";
  /** Who forced the release. */
  by?: string;
  /** Who took the path next, if anyone has. */
  to?: string;
}

export interface Waiter {
  /** The `wait_id` of its events. */
  id: string;
  actor: string;
  paths: string[];
  resources?: string[];
  /** The copy that it wants the paths in, unless it wants them in all. */
  copy?: string;
  since: string;
  /** When it gives up. */
  until: string;
  /** The claims that it waits for. */
  blocked_by: Claim[];
}

export const EVENT_OPS = [
  "claim",
  "renew",
  "release",
  "expire",
  "refuse",
  "transfer",
  "move",
  "wait",
  "unwait",
  "overwrite",
  "override",
  "restore",
  "ledger",
  "reset",
] as const;

export type EventOp = (typeof EVENT_OPS)[number];

/** Something that happened, as the history and the event stream tell it. */
export interface ClaimEvent {
  /** Rises from event to event, with gaps. */
  id: number;
  /**
   * `overwrite`: the actor changed, discarded or committed uncommitted work of `holder`.
   * `override`: the actor repeated a call that was refused once, and it passed.
   * `reset`: events were missed, so list the claims again.
   */
  op: EventOp;
  path: string;
  actor: string;
  at: string;
  /** Set if `path` is the name of a resource. */
  resource?: string;
  /** The copy that the claim belonged to before the event. On a refusal or a wait, that of the claim in the way. */
  copy?: string;
  /** The name of the linked worktree that the claim was made in. */
  worktree?: string;
  /** The claim as it now stands: on `claim`, `renew`, `transfer` and `move`. */
  claim?: Claim;
  /** Who was in the way (`refuse`, `wait`, `unwait`), or whose claim was forced free (`release`). */
  holder?: string;
  forced?: true;
  /** It is about a claim that only guards one end of a move. The history leaves it out. */
  guard?: true;
  /** The same on the `wait` events of one wait, one for each path that it is kept off, and on its `unwait`. */
  wait_id?: string;
  /** How the wait ended, on `unwait`. */
  outcome?: "granted" | "timeout" | "left";
  /** How long it lasted, on `unwait`. One that fell silent may be noticed much later. */
  waited_ms?: number;
  /** The recipient of a `transfer`. */
  to?: string;
  /** The path that a `move` left. */
  from?: string;
  detail?: string;
  /** What a `ledger` event added. */
  entry?: LedgerEntry;
}

/** A line in the Mesh ledger, in Mesh's own field names. */
export interface LedgerEntry {
  /** Rises from entry to entry. */
  id: number;
  /** Such as `PROGRESS`. kiwi itself writes `CLAIM`, `BEGIN` and `HANDOFF`. */
  type: string;
  content: string;
  agentName: string;
  createdAt: string;
  ticketId?: string;
  files?: string[];
}

export interface Move {
  from: string;
  to: string;
}

export interface MovePlan {
  moves: Move[];
  /** One line for each obstacle. The plan can go ahead when there are none. */
  errors: string[];
  conflicts: Claim[];
}

export interface MoveResult {
  moves: Move[];
  /** The claims that the mover had, at their new paths. */
  claims: Claim[];
}

/** A path or a resource as the rules see it. */
export interface Target {
  /** The same for every spelling of the path. No trailing slash; the root is `.`. Only a resource's starts with `/`. */
  key: string;
  /** As claims show it. */
  path: string;
}
