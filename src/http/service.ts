import type { Engine } from "../claims/engine.js";
import { LocalClaims } from "../claims/local.js";
import { startSweeper } from "../claims/sweeper.js";
import { unavailable } from "../errors.js";
import type { Caller } from "../rules/actors.js";
import type { PathStyle } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";

const HTTP_PATHS: PathStyle = { slashIsRoot: "if-found" };

export interface ServiceOptions {
  /** Told of failures that are the server's and not the caller's. */
  onProblem?: (error: unknown) => void;
}

/** What all the routes of one server share. */
export class Service {
  readonly engine: Engine;
  readonly workspace: Workspace;
  readonly options: ServiceOptions;
  openStreams = 0;
  readonly #lasting = new Set<AbortController>();
  readonly #stopSweeper: () => void;

  constructor(engine: Engine, workspace: Workspace, options: ServiceOptions = {}) {
    this.engine = engine;
    this.workspace = workspace;
    this.options = options;
    this.#stopSweeper = startSweeper(engine);
  }

  claimsOf(caller: Caller | undefined): LocalClaims {
    return new LocalClaims(this.engine, this.workspace, { caller, style: HTTP_PATHS });
  }

  /** For a wait or a stream: it aborts when the client goes or the server closes. Abort it when the work is done. */
  lasting(clientSignal: AbortSignal): AbortController {
    const controller = new AbortController();
    const abort = (): void => controller.abort(unavailable("the client has gone"));
    this.#lasting.add(controller);
    controller.signal.addEventListener("abort", () => {
      this.#lasting.delete(controller);
      clientSignal.removeEventListener("abort", abort);
    });
    if (clientSignal.aborted) abort();
    else clientSignal.addEventListener("abort", abort);
    return controller;
  }

  /** Throws `unavailable` unless the store takes changes. */
  async probe(): Promise<void> {
    await this.engine.store.commit(() => {});
  }

  async close(): Promise<void> {
    this.#stopSweeper();
    for (const controller of this.#lasting) controller.abort(unavailable("the server is shutting down"));
    // Lets those who waited leave the line before the store closes.
    await new Promise(setImmediate);
    await this.engine.store.close();
  }
}
