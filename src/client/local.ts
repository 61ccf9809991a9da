import { actorName, type Caller } from "../core/actors.js";
import { type ClaimCommand, claim } from "../core/claim.js";
import { leaseMs, waitMs } from "../core/duration.js";
import { badInput, codeOf } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";
import type { Claim, ClaimEvent, Move, MovePlan, Target, Waiter } from "../core/model.js";
import { moveConflicts, moved } from "../core/move.js";
import { conflictsWith, listClaims, liveClaimOf } from "../core/queries.js";
import { release } from "../core/release.js";
import { transfer } from "../core/transfer.js";
import { listWaiters } from "../core/waiters.js";
import {
  notFound,
  type PathStyle,
  type ResolvedPath,
  resolvePaths,
  takenLiterally,
  toTarget,
} from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import {
  asList,
  type ClaimOptions,
  type Claims,
  type EventOptions,
  type HistoryFilter,
  type ListFilter,
  type ReleaseAllOptions,
  type ReleaseOptions,
} from "./claims.js";
import type { Engine } from "./engine.js";
import { Feed } from "./feed.js";
import { eventFilter, readHistory } from "./history.js";
import { planOnDisk, resolveMove, withConflicts } from "./move/plan.js";
import { waitForClaim } from "./waiting.js";

export interface LocalOptions {
  /** Without one, only questions can be asked, and every claim counts as another's. */
  caller?: Caller;
  style?: PathStyle;
}

/** `Claims` straight on a store: turns paths and durations into commands for the rules. Cheap to make. */
export class LocalClaims implements Claims {
  readonly #engine: Engine;
  readonly #workspace: Workspace;
  readonly #options: LocalOptions;
  #feeds: Feed[] = [];

  constructor(engine: Engine, workspace: Workspace, options: LocalOptions) {
    this.#engine = engine;
    this.#workspace = workspace;
    this.#options = options;
  }

  async claim(paths: string | string[], options: ClaimOptions = {}): Promise<Claim[]> {
    const { note, fence, hold } = options;
    if (note && [...note].length > LIMITS.noteLength) {
      throw badInput("note is too long", `the limit is ${LIMITS.noteLength} characters`);
    }
    if (fence !== undefined && !Number.isSafeInteger(fence)) throw badInput("invalid fence", "expected a whole number");
    options.signal?.throwIfAborted();
    const { actor, asFamily } = this.#caller();
    const resolved = this.#resolve(paths, this.#options.style);
    const durationMs = leaseMs(options.leaseDuration, hold ? 1000 : this.#workspace.config.minLeaseMs);
    const patience = waitMs(options.wait);
    const targets = resolved.map(toTarget);
    const missing = resolved.filter(({ exists }) => !exists);
    // Renewing one grant says nothing about its file, which the holder may have deleted.
    if (missing.length > 0 && !options.create && fence === undefined) {
      const unexpected = await this.#engine.look((view, now) =>
        missing.find(({ key }) => !liveClaimOf(view, actor, key, now)?.create),
      );
      if (unexpected) throw notFound(unexpected);
    }
    const create = (options.create && missing.length > 0 && !hold) || undefined;
    const details = { note, create, worktree: this.#workspace.worktree };
    const command: ClaimCommand = { actor, asFamily, targets, durationMs, details, fence, hold };
    if (patience > 0) return await waitForClaim(this.#engine, command, patience, options);
    return await this.#engine.run(claim, command);
  }

  async release(paths: string | string[], { force, fence }: ReleaseOptions = {}): Promise<string[]> {
    const { actor, asFamily } = this.#caller();
    const run = (targets: Target[]): Promise<string[]> =>
      this.#engine.run(release, { actor, asFamily, targets, force, fence });
    // A path as its claim shows it releases that claim, even if a link has since taken the file's place.
    const literal = takenLiterally(this.#workspace, asList(paths));
    try {
      return await run(literal ?? this.#targets(paths));
    } catch (error) {
      if (!literal || codeOf(error) !== "not_holder") throw error;
      const resolved = this.#targets(paths);
      if (resolved.every(({ key }, position) => key === literal[position]?.key)) throw error;
      return run(resolved);
    }
  }

  async releaseAll({ force, hold }: ReleaseAllOptions = {}): Promise<string[]> {
    return this.#engine.run(release, { ...this.#caller(), targets: "all", force, hold });
  }

  async check(paths: string | string[]): Promise<Claim[]> {
    const targets = asList(paths).length === 0 ? [] : this.#targets(paths);
    return this.#engine.look((view, now) => conflictsWith(view, this.#options.caller, targets, now));
  }

  async list({ actor, under }: ListFilter = {}): Promise<Claim[]> {
    const key = under ? this.#targets(under)[0]?.key : undefined;
    return this.#engine.look((view, now) => listClaims(view, { actor: actor || undefined, under: key }, now));
  }

  waiters(): Promise<Waiter[]> {
    return this.#engine.look(listWaiters);
  }

  async transfer(paths: string | string[], to: string): Promise<Claim[]> {
    return this.#engine.run(transfer, { ...this.#caller(), targets: this.#targets(paths), to: actorName(to) });
  }

  async plan(moves: Move[]): Promise<MovePlan> {
    const plan = planOnDisk(this.#workspace, moves, this.#options.style ?? {});
    return this.#engine.look((view, now) =>
      withConflicts(plan, moveConflicts(view, this.#options.caller, plan.resolved, now), now),
    );
  }

  async moved(moves: Move[]): Promise<Claim[]> {
    const resolved = moves.map((move) => resolveMove(this.#workspace, move, this.#options.style ?? {}));
    return this.#engine.run(moved, { ...this.#caller(), moves: resolved });
  }

  async history(filter: HistoryFilter = {}): Promise<ClaimEvent[]> {
    return readHistory(this.#engine.store, eventFilter(this.#workspace, filter), filter.limit);
  }

  async events(options?: EventOptions): Promise<Feed> {
    const feed = await Feed.open(this.#engine, options);
    this.#feeds = [...this.#feeds.filter((earlier) => !earlier.isClosed), feed];
    return feed;
  }

  close(): Promise<void> {
    for (const feed of this.#feeds) feed.close();
    return this.#engine.store.close();
  }

  #caller(): Caller {
    if (!this.#options.caller) throw badInput("actor is required");
    return this.#options.caller;
  }

  /** For paths that may be gone, or never were. */
  #targets(paths: string | string[]): Target[] {
    const { style } = this.#options;
    return this.#resolve(paths, style?.slashIsRoot ? { ...style, slashIsRoot: "always" } : style);
  }

  #resolve(paths: string | string[], style: PathStyle | undefined): ResolvedPath[] {
    const inputs = asList(paths);
    if (inputs.length === 0) throw badInput("paths is required");
    return resolvePaths(this.#workspace, inputs, style);
  }
}
