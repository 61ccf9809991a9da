import type { Principal } from "../auth/permissions.js";
import type { Engine } from "../client/engine.js";
import type { LocalClaims } from "../client/local.js";
import { startSweeper } from "../client/sweeper.js";
import { KiwiError } from "../core/errors.js";
import { meshLimits } from "../mesh/limits.js";
import { Presence } from "../mesh/presence.js";
import { Throttle } from "../mesh/throttle.js";
import type { View } from "../store/store.js";
import type { Workspace } from "../workspace/workspace.js";
import { AdmittedClaims } from "./admitted-claims.js";
import { AdmittedEngine } from "./admitted-engine.js";
import { OpenRequests } from "./open-requests.js";

export interface ServiceOptions {
  /** Every route that shows or changes claims needs a token. */
  auth?: boolean;
  /** Told of failures that are the server's and not the caller's. */
  onProblem?: (error: unknown) => void;
}

/** What all the routes of one server share. */
export class Service {
  readonly engine: Engine;
  readonly workspace: Workspace;
  readonly options: ServiceOptions;
  readonly throttle: Throttle;
  readonly presence: Presence;
  openStreams = 0;
  readonly #lasting: OpenRequests;
  readonly #stopSweeper: () => void;

  constructor(engine: Engine, workspace: Workspace, options: ServiceOptions = {}) {
    this.engine = engine;
    this.workspace = workspace;
    this.options = options;
    this.throttle = new Throttle(meshLimits(workspace.config.mesh));
    this.presence = new Presence(engine);
    this.#lasting = new OpenRequests(engine);
    this.#stopSweeper = startSweeper(engine);
  }

  claimsOf(caller: Principal | undefined): LocalClaims {
    return new AdmittedClaims(this, caller);
  }

  /** For running a rule on a caller's behalf. */
  engineFor(caller: Principal | undefined): Engine {
    return caller ? new AdmittedEngine(this.engine, caller) : this.engine;
  }

  /** For a wait or a stream: it aborts when the client goes, its token ends or the server closes. Abort it when done. */
  lasting(clientSignal: AbortSignal | undefined, caller?: Principal): AbortController {
    return this.#lasting.add(clientSignal, caller?.token);
  }

  /** A read for someone who is not known yet. Why the store is down may name paths and hosts, so only the log is told. */
  lookForStranger<T>(query: (view: View, now: number) => T): Promise<T> {
    return this.engine.look(query).catch((error) => Promise.reject(this.withoutCause(error)));
  }

  withoutCause(error: unknown): unknown {
    if (!this.options.auth || !(error instanceof KiwiError) || error.code !== "unavailable") return error;
    return Object.assign(new KiwiError(error.code, error.summary), { cause: error });
  }

  /** Throws `unavailable` unless the store takes changes. */
  async probe(): Promise<void> {
    await this.engine.store.commit(() => {});
  }

  async close(): Promise<void> {
    this.#stopSweeper();
    this.presence.close();
    this.#lasting.close();
    // Lets those who waited leave the line before the store closes.
    await new Promise(setImmediate);
    await this.engine.store.close();
  }
}
