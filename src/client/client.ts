/** The one client, behind the commands, the library and the MCP tools. */
import type { Principal } from "../auth/permissions.js";
import { typedDuration, waitMs } from "../core/duration.js";
import { badInput, KiwiError, unavailable } from "../core/errors.js";
import { isResource } from "../core/keys.js";
import type { Claim, ClaimEvent, Move, MovePlan, MoveResult, Waiter } from "../core/model.js";
import { pathsOf } from "../core/release.js";
import { type PathStyle, resolvePaths } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Backend, perform, type ServerAddress } from "./backend.js";
import type * as api from "./claims.js";
import { hold } from "./hold.js";
import type { CallOptions, Operation } from "./operation.js";
import * as operations from "./operations.js";

export interface ClientOptions {
  /** Where paths are resolved and files looked for. Without one, a server does that in its own checkout. */
  workspace?: Workspace;
  caller?: Principal & { isAgent?: boolean; isNamed?: boolean };
  style?: PathStyle;
}

export interface Granted extends operations.ClaimReply {
  /** The files that changed while it waited, if any did. */
  changed?: string[];
}

/** A person who gave no name is the one that their token names, and not its sub-agent `user:LOGIN`. */
export function callerFor({ url, token }: ServerAddress, caller: ClientOptions["caller"]): ClientOptions["caller"] {
  const isLoginAlone = caller?.isNamed === false && !caller.isAgent && !caller.actor.includes("/");
  return isLoginAlone && url && token?.trim() ? undefined : caller;
}

export class Client implements api.ClaimsClient {
  readonly #backend: Backend;
  readonly #options: ClientOptions;
  /** What `close` must end first: waits, holds and event streams. */
  readonly #endings = new Set<() => unknown>();

  constructor(backend: Backend, options: ClientOptions) {
    this.#backend = backend;
    this.#options = options;
  }

  /** Runs any operation as this client's caller. */
  async run<Request, Reply>(
    operation: Operation<Request, Reply>,
    input: Request,
    options?: CallOptions,
  ): Promise<Reply> {
    const { workspace, caller, style } = this.#options;
    if (!workspace) return this.#backend.run(operation, input, { ...options, caller });
    return perform(this.#backend, operation, input, { ...options, caller, origin: workspace }, style);
  }

  now(): number {
    return this.#backend.now();
  }

  async claim(paths: api.Paths, options: api.ClaimOptions = {}): Promise<Claim[]> {
    const { leaseDuration, resources, note, create, here, wait, fence, hold, signal, onWait, onChanged } = options;
    const request = {
      paths: asList(paths),
      resources,
      lease_duration: leaseDuration,
      note,
      create,
      here,
      wait,
      fence,
      hold,
    };
    const granted = await this.requestClaim(request, { signal, onWait });
    if (granted.changed?.length) onChanged?.(granted.changed);
    return granted.claims.concat(granted.resources ?? []);
  }

  /** A claim with its whole reply, as the commands and the MCP tools show it. */
  async requestClaim(typed: operations.ClaimRequest, { signal, onWait }: CallOptions = {}): Promise<Granted> {
    const wait = typedDuration("wait", typed.wait);
    const request = { ...typed, wait, lease_duration: typedDuration("lease_duration", typed.lease_duration) };
    if (waitMs(wait) === 0) return this.run(operations.claim, request, { signal });

    const closing = new AbortController();
    const either = signal ? AbortSignal.any([signal, closing.signal]) : closing.signal;
    const claiming = this.#wait(request, { signal: either, onWait });
    const end = (): Promise<unknown> => {
      closing.abort(unavailable("the client was closed"));
      return claiming;
    };
    this.#endings.add(end);
    return claiming.finally(() => this.#endings.delete(end));
  }

  async hold(paths: api.Paths, options?: api.HoldOptions): Promise<api.Hold> {
    const held = await hold(this, paths, options);
    const { release } = held;
    this.#endings.add(release);
    return Object.assign(held, { release: () => release().finally(() => this.#endings.delete(release)) });
  }

  async release(paths: api.Paths, { resources, force, by, fence }: api.ReleaseOptions = {}): Promise<string[]> {
    return freedBy(await this.requestRelease({ paths: asList(paths), resources, force, by, fence }));
  }

  async releaseAll({ force, by, hold }: api.ReleaseAllOptions = {}): Promise<string[]> {
    return freedBy(await this.requestRelease({ all: true, force, by, hold }));
  }

  /** A release with its whole reply. */
  async requestRelease(request: operations.ReleaseRequest): Promise<operations.ReleaseReply> {
    if (request.force && this.#options.caller?.isAgent) {
      throw new KiwiError("forbidden", "a coding agent cannot use --force", {
        detail: "work on something else, wait with kiwi claim --wait, or ask the user",
      });
    }
    return this.run(operations.release, request);
  }

  async check(paths: api.Paths, { resources }: api.ResourceOptions = {}): Promise<Claim[]> {
    return (await this.run(operations.check, { paths: asList(paths), resources })).conflicts;
  }

  async resources({ actor }: api.ListFilter = {}): Promise<Claim[]> {
    return (await this.run(operations.resources, { actor })).resources;
  }

  async list({ actor, under }: api.ListFilter = {}): Promise<Claim[]> {
    return (await this.run(operations.list, { actor, under })).claims;
  }

  async waiters(): Promise<Waiter[]> {
    return (await this.run(operations.waiters, {})).waiters;
  }

  async transfer(paths: api.Paths, to: string): Promise<Claim[]> {
    return (await this.run(operations.transfer, { paths: asList(paths), to })).claims;
  }

  plan(moves: Move[]): Promise<MovePlan> {
    return this.run(operations.plan, { moves });
  }

  async move(moves: Move[], options?: api.MoveOptions): Promise<MoveResult> {
    const { moveFiles } = await import("./move/move-files.js");
    const { workspace, caller } = this.#options;
    if (!workspace) throw badInput("root is required", "pass connect() the checkout whose files are to be moved");
    return moveFiles(this, workspace, moves, caller?.actor, options);
  }

  async moved(moves: Move[]): Promise<Claim[]> {
    return (await this.run(operations.moved, { moves })).claims;
  }

  async history({ path, resource, actor, limit }: api.HistoryFilter = {}): Promise<ClaimEvent[]> {
    return (await this.run(operations.history, { path, resource, actor, limit })).events;
  }

  events({ after, signal }: api.EventOptions = {}): Promise<AsyncIterable<ClaimEvent>> {
    const closing = new AbortController();
    const end = (): void => closing.abort();
    const either = signal ? AbortSignal.any([signal, closing.signal]) : closing.signal;
    this.#endings.add(end);
    either.addEventListener("abort", () => this.#endings.delete(end));
    return this.#backend.events(after, { caller: this.#options.caller, signal: either });
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#endings].map((end) => end()));
    await this.#backend.close();
  }

  async #wait(request: operations.ClaimRequest, options: CallOptions): Promise<Granted> {
    const { workspace, style } = this.#options;
    const { paths = [], resources } = request;
    const { watchFiles } = await import("./changed-files.js");
    const changedFiles = workspace && watchFiles(resolvePaths(workspace, paths, style));
    // A server says nothing until the wait is over, so ask it first who is in the way.
    const mustAsk = this.#backend.isRemote && (options.onWait || !workspace);
    const asked = { paths, resources, any_copy: !request.here && !request.auto };
    const obstacles = mustAsk ? (await this.run(operations.check, asked)).conflicts : [];
    if (obstacles.length > 0) options.onWait?.(obstacles);
    const granted = await this.run(operations.claim, request, options);
    // With no checkout to look in, all that it waited for may have changed.
    const changed = changedFiles?.() ?? pathsOf(obstacles.filter((claim) => !isResource(claim)));
    return changed.length > 0 ? { ...granted, changed } : granted;
  }
}

function asList(paths: api.Paths): string[] {
  return Array.isArray(paths) ? paths : [paths];
}

function freedBy({ released, resources = [] }: operations.ReleaseReply): string[] {
  return released.concat(resources);
}
