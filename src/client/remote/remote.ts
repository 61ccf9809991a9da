import { waitMs } from "../../core/duration.js";
import { isMoveGuard } from "../../core/holds.js";
import { foldersAbove, withoutSlash } from "../../core/keys.js";
import { LIMITS } from "../../core/limits.js";
import type { Claim, ClaimEvent, Move, MovePlan, Waiter } from "../../core/model.js";
import { notFound, type PathStyle, type ResolvedPath, resolvePaths } from "../../workspace/paths.js";
import type { Workspace } from "../../workspace/workspace.js";
import {
  asList,
  type ClaimOptions,
  type Claims,
  type EventOptions,
  type HistoryFilter,
  type ListFilter,
  type ReleaseAllOptions,
  type ReleaseOptions,
} from "../claims.js";
import { planOnDisk, resolveMove, shownMoves, withConflicts } from "../move/plan.js";
import { openEventStream } from "./event-stream.js";
import { type Call, type Connection, Transport } from "./transport.js";

export interface RemoteOptions extends Connection {
  /** The caller's own checkout, where paths are resolved and files must exist. Without one, the server's is used. */
  workspace?: Workspace;
  style?: PathStyle;
}

/** `Claims` through a server. */
export class RemoteClaims implements Claims {
  readonly #transport: Transport;
  readonly #options: RemoteOptions;
  readonly #streams = new Set<AbortController>();

  constructor(options: RemoteOptions) {
    this.#transport = new Transport(options);
    this.#options = options;
  }

  async claim(paths: string | string[], options: ClaimOptions = {}): Promise<Claim[]> {
    const { leaseDuration, note, wait, fence, hold, signal, onWait } = options;
    const resolved = this.#resolve(paths);
    if (resolved && !options.create && fence === undefined) await this.#requireExisting(resolved);
    const sent = resolved?.map(({ path }) => path) ?? asList(paths);
    const patienceMs = waitMs(wait);
    const obstacles = patienceMs > 0 && onWait ? await this.check(paths) : [];
    if (obstacles.length > 0) onWait?.(obstacles);

    const create = options.create || resolved !== undefined;
    const claims: Claim[] = [];
    try {
      // A hold can take more paths than fit in a request, because it can give back what it took of them.
      for (const part of hold ? inParts(sent) : [sent]) {
        const body = { paths: part, lease_duration: leaseDuration, note, create, wait, fence, hold };
        claims.push(...(await this.#call<{ claims: Claim[] }>("POST", "claims", { body, patienceMs, signal })).claims);
      }
    } catch (error) {
      if (claims.length > 0 && fence === undefined) await this.releaseAll({ hold });
      throw error;
    }
    return claims;
  }

  async release(paths: string | string[], { force, fence }: ReleaseOptions = {}): Promise<string[]> {
    const body = { paths: this.#paths(paths), force, fence };
    return (await this.#call<{ released: string[] }>("DELETE", "claims", { body })).released;
  }

  async releaseAll({ force, hold }: ReleaseAllOptions = {}): Promise<string[]> {
    return (await this.#call<{ released: string[] }>("DELETE", "claims", { body: { all: true, force, hold } }))
      .released;
  }

  async check(paths: string | string[]): Promise<Claim[]> {
    return this.#conflictsWith(this.#paths(paths));
  }

  async list({ actor, under }: ListFilter = {}): Promise<Claim[]> {
    const query = { actor, under: under && this.#paths(under)[0] };
    return (await this.#call<{ claims: Claim[] }>("GET", "claims", { query })).claims;
  }

  async waiters(): Promise<Waiter[]> {
    return (await this.#call<{ waiters: Waiter[] }>("GET", "waiters", {})).waiters;
  }

  async transfer(paths: string | string[], to: string): Promise<Claim[]> {
    return (await this.#call<{ claims: Claim[] }>("POST", "transfer", { body: { paths: this.#paths(paths), to } }))
      .claims;
  }

  async plan(moves: Move[]): Promise<MovePlan> {
    const { workspace, style = {} } = this.#options;
    if (!workspace) return this.#call("POST", "refactor/plan", { body: { moves } });
    const plan = planOnDisk(workspace, moves, style);
    const conflicts = await this.#conflictsWith(plan.resolved.flatMap(({ from, to }) => [from.path, to.path]));
    return withConflicts(plan, conflicts, Date.now());
  }

  async moved(moves: Move[]): Promise<Claim[]> {
    const { workspace, style = {} } = this.#options;
    const sent = workspace ? shownMoves(moves.map((move) => resolveMove(workspace, move, style))) : moves;
    const claims: Claim[][] = [];
    for (const part of await this.#movesInParts(sent)) {
      claims.push((await this.#call<{ claims: Claim[] }>("POST", "refactor/moved", { body: { moves: part } })).claims);
    }
    return claims.flat();
  }

  async history({ path, actor, limit }: HistoryFilter = {}): Promise<ClaimEvent[]> {
    const query = { path: path && this.#paths(path)[0], actor, limit };
    return (await this.#call<{ events: ClaimEvent[] }>("GET", "history", { query })).events;
  }

  events({ after, signal }: EventOptions = {}): Promise<AsyncIterable<ClaimEvent>> {
    const stream = new AbortController();
    this.#streams.add(stream);
    return openEventStream(this.#transport, after, signal ? AbortSignal.any([signal, stream.signal]) : stream.signal);
  }

  async close(): Promise<void> {
    for (const stream of this.#streams) stream.abort();
    this.#streams.clear();
  }

  #call<T>(method: Call["method"], route: string, call: Omit<Call, "method" | "path">): Promise<T> {
    return this.#transport.json({ ...call, method, path: `api/kiwi/${route}` });
  }

  async #conflictsWith(paths: string[]): Promise<Claim[]> {
    const conflicts = new Map<string, Claim>();
    for (const part of inParts(paths)) {
      const reply = await this.#call<{ conflicts: Claim[] }>("POST", "check", { body: { paths: part } });
      for (const claim of reply.conflicts) conflicts.set(`${claim.claimed_by}\n${claim.path}`, claim);
    }
    return [...conflicts.values()];
  }

  /** The moves that carry a claim go last and together, so that no claim is carried on by a later part. */
  async #movesInParts(moves: Move[]): Promise<Move[][]> {
    if (inParts(moves, Number.POSITIVE_INFINITY).length === 1) return [moves];
    const keys = (await this.list()).filter(({ hold }) => !isMoveGuard(hold)).map(({ path }) => withoutSlash(path));
    const claimedAtOrUnder = new Set(keys.flatMap((key) => [key, ...foldersAbove(key)]));
    const partsOf = (carries: boolean): Move[][] =>
      inParts(
        moves.filter(({ from }) => claimedAtOrUnder.has(withoutSlash(from)) === carries),
        Number.POSITIVE_INFINITY,
      );
    return [...partsOf(false), ...partsOf(true)];
  }

  /** A missing path is fine if the caller has claimed it as one to be created. */
  async #requireExisting(paths: ResolvedPath[]): Promise<void> {
    for (const missing of paths.filter(({ exists }) => !exists)) {
      const held = await this.#call<{ claims: Claim[] }>("GET", "claims", { query: { under: missing.path } });
      if (!held.claims.some(({ path, create }) => path === missing.path && create)) throw notFound(missing);
    }
  }

  #resolve(paths: string | string[]): ResolvedPath[] | undefined {
    const { workspace, style } = this.#options;
    return workspace && resolvePaths(workspace, asList(paths), style);
  }

  #paths(paths: string | string[]): string[] {
    return this.#resolve(paths)?.map(({ path }) => path) ?? asList(paths);
  }
}

/** Splits a list so that each part fits in a request. There is always at least one. */
export function inParts<T>(items: T[], most: number = LIMITS.pathsPerRequest): T[][] {
  const parts: T[][] = [];
  let part: T[] = [];
  let bytes = 0;
  for (const item of items) {
    const size = Buffer.byteLength(JSON.stringify(item)) + 1;
    if (part.length === most || bytes + size > LIMITS.bodyBytes * 0.9) {
      parts.push(part);
      part = [];
      bytes = 0;
    }
    part.push(item);
    bytes += size;
  }
  return [...parts, part];
}
