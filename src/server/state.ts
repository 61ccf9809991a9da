import { requireOwnFamily, requireOwnName, requirePermission } from "../auth/permissions.js";
import { type Backend, localBackend } from "../client/backend.js";
import { Engine } from "../client/engine.js";
import type { Call, Context, Operation } from "../client/operation.js";
import { startSweeper } from "../client/sweeper.js";
import { KiwiError } from "../core/errors.js";
import { CheckoutClient } from "../hooks/checkout-client.js";
import { MeshApi } from "../mesh/api.js";
import { WOKEN } from "../sleep.js";
import type { Workspace } from "../workspace/workspace.js";
import { OpenRequests } from "./open-requests.js";

const AGENT_CHECK_MS = 1000;

export interface ServerOptions {
  /** Every route that shows or changes claims needs a token. */
  auth?: boolean;
  /** Told of failures that are the server's and not the caller's. */
  onProblem?: (error: unknown) => void;
}

/** What all the routes of one server share. */
export class ServerState {
  readonly engine: Engine;
  readonly workspace: Workspace;
  readonly options: ServerOptions;
  /** Runs operations for callers whose rights are to be checked. */
  readonly backend: Backend;
  readonly mesh: MeshApi;
  readonly openRequests: OpenRequests;
  openStreams = 0;
  readonly #stopSweeper: () => void;
  readonly #agentCheck: NodeJS.Timeout;

  constructor(engine: Engine, workspace: Workspace, options: ServerOptions = {}) {
    this.engine = engine;
    this.workspace = workspace;
    this.options = options;
    this.backend = { ...localBackend(engine, workspace), run: this.#run.bind(this) };
    this.mesh = new MeshApi(engine, workspace.config.mesh);
    this.openRequests = new OpenRequests(engine);
    this.#stopSweeper = startSweeper(engine);
    // The board and other HTTP callers cannot see for themselves that an agent in this checkout has died.
    const checkout = new CheckoutClient(localBackend(engine, workspace), { workspace, caller: { actor: "kiwi" } });
    this.#agentCheck = setInterval(() => checkout.releaseEnded().catch(() => {}), AGENT_CHECK_MS).unref();
  }

  /** Why the store is down may name paths and hosts, so someone who is not known yet is not told. The log is. */
  readonly hideCause = (error: unknown): never => {
    if (!this.options.auth || !(error instanceof KiwiError) || error.code !== "unavailable") throw error;
    throw Object.assign(new KiwiError(error.code, error.summary), { cause: error });
  };

  async close(): Promise<void> {
    this.#stopSweeper();
    clearInterval(this.#agentCheck);
    this.mesh.close();
    this.openRequests.close();
    // Lets those who waited leave the queue before the store closes.
    await new Promise(setImmediate);
    await this.engine.store.close();
  }

  /**
   * The caller's rights are checked in the commit that makes its change. That costs no read of the store, and a token
   * that another process creates or revokes counts from the very next commit.
   */
  async #run<Request, Reply>(operation: Operation<Request, Reply>, request: Request, call: Call): Promise<Reply> {
    const { caller, origin = this.workspace } = call;
    requirePermission(caller, operation.permission);
    const engine = new Engine(this.engine.store, this.engine.now, (view, now, isChange) => {
      if (caller) requireOwnName(view, caller, now);
      if (!caller || !isChange) return;
      if (caller.asFamily) requireOwnFamily(view, caller, now);
      operation.authorize?.(request, context, view, now);
    });
    const wait = operation.patienceMs?.(request) ? this.openRequests.add(call.signal, caller?.token) : undefined;
    const signal = wait?.signal ?? call.signal;
    const { workspace, options } = this;
    const context: Context = { caller, origin, signal, engine, workspace, requiresTokens: options.auth };
    context.isOriginAssumed = origin === workspace;
    try {
      return await operation.run(request, context);
    } finally {
      wait?.abort(WOKEN);
    }
  }
}
