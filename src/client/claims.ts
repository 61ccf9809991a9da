/** The types of the library's client. */
import type { Claim, ClaimEvent, Move, MovePlan, MoveResult, Waiter } from "../core/model.js";

/** One path, or a list that succeeds or fails as a whole. */
export type Paths = string | string[];

export interface ResourceOptions {
  /** Names of things that are no files, such as `db:test`. They come with the paths, which may then be `[]`. */
  resources?: string[];
}

export interface ClaimOptions extends ResourceOptions {
  /** A Go duration, such as `45m`. The default is `30m`. */
  leaseDuration?: string;
  /** Why. Everyone who is refused sees it. */
  note?: string;
  /** The paths need not exist yet. */
  create?: boolean;
  /** Claim in this working copy only, and not in all of them. */
  here?: boolean;
  /** How long to wait in the queue if a path is held, as a Go duration. */
  wait?: string;
  /** Renew only this very grant, and fail with `lease_lost` if it has ended. */
  fence?: number;
  /** The id of a hold that will keep renewing the claim, which may then be shorter than `min_lease`. */
  hold?: string;
  /** Ends the wait. */
  signal?: AbortSignal;
  /** Called with the claims in the way when the wait starts, and again now and then. */
  onWait?: (obstacles: Claim[]) => void;
  /** Called before the claim returns, if files changed while it waited: read those again. */
  onChanged?: (files: string[]) => void;
}

export interface ReleaseOptions extends ResourceOptions {
  /** Free the paths whoever holds them. It goes on record, and the holder is told. */
  force?: boolean;
  /** With `force`: only the claims of this actor and its sub-agents. */
  by?: string;
  /** Release only this very grant. */
  fence?: number;
}

export interface ReleaseAllOptions extends Pick<ReleaseOptions, "force" | "by"> {
  /** Release only what the hold with this id took. */
  hold?: string;
}

export interface ListFilter {
  actor?: string;
  /** Only claims at or under this path. */
  under?: string;
}

export interface HistoryFilter {
  /** Events on this path, under it, or on a folder above it. */
  path?: string;
  /** Events on this resource. */
  resource?: string;
  actor?: string;
  /** 100 by default. */
  limit?: number;
}

export interface EventOptions {
  /** Start after the event with this id, and not from now. */
  after?: number;
  signal?: AbortSignal;
}

export interface MoveOptions {
  /** Told how things stand if an earlier move was killed, or if the record of changes has a fault. By default this becomes a process warning. */
  onInterrupted?: (lines: string[]) => void;
}

/** What one actor can ask of a workspace, on the store or through a server. Refusals are thrown as `KiwiError`. */
export interface Claims {
  /** Claims or renews all of the paths, or none. */
  claim(paths: Paths, options?: ClaimOptions): Promise<Claim[]>;
  /** Releases all of the paths, or none. Returns those that were freed. */
  release(paths: Paths, options?: ReleaseOptions): Promise<string[]>;
  /** Releases every claim of the caller; with `force`, of everyone. */
  releaseAll(options?: ReleaseAllOptions): Promise<string[]>;
  /** The claims of others that are in the way of these paths. */
  check(paths: Paths, options?: ResourceOptions): Promise<Claim[]>;
  /** Live claims on paths, oldest first. */
  list(filter?: ListFilter): Promise<Claim[]>;
  /** Live claims on resources, oldest first. */
  resources(filter?: Pick<ListFilter, "actor">): Promise<Claim[]>;
  /** Those who wait, in the order of the queue. */
  waiters(): Promise<Waiter[]>;
  transfer(paths: Paths, to: string): Promise<Claim[]>;
  /** Says what stands in the way of these moves, and changes nothing. */
  plan(moves: Move[]): Promise<MovePlan>;
  /** Reports moves that have been made. Returns the caller's claims at their new paths. */
  moved(moves: Move[]): Promise<Claim[]>;
  /** Newest first. */
  history(filter?: HistoryFilter): Promise<ClaimEvent[]>;
  /** Resolves once it is listening, so that nothing which happens afterwards is missed. */
  events(options?: EventOptions): Promise<AsyncIterable<ClaimEvent>>;
  close(): Promise<void>;
}

export type HoldOptions = Omit<ClaimOptions, "fence" | "hold">;

/** Claims that renew themselves until they are released. A hold does not keep the process alive. */
export interface Hold {
  /** As they were granted. */
  readonly claims: Claim[];
  /** The files that were changed, made or deleted while it waited. What was read of them before is out of date. */
  readonly changed: string[];
  /** The highest of their fences. */
  readonly fence: number;
  /** Aborts with a `lease_lost` error when a lease is lost, or when it could not be renewed in time. */
  readonly signal: AbortSignal;
  /** Stops renewing, and releases what the hold took. A claim that the actor had before stays. */
  release(): Promise<void>;
}

/** What `openClaims` and `connect` both give. Paths start from the workspace root. */
export interface ClaimsClient extends Claims {
  /** Claims the paths and keeps renewing them. */
  hold(paths: Paths, options?: HoldOptions): Promise<Hold>;
  /** Moves files and folders with their claims, all or none. */
  move(moves: Move[], options?: MoveOptions): Promise<MoveResult>;
}
