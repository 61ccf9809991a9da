import { invalidToken } from "../auth/permissions.js";
import { isTokenKey, NEVER, type Token, tokenByHash } from "../auth/tokens.js";
import type { Engine } from "../client/engine.js";
import { badInput, unavailable } from "../core/errors.js";
import type { Entry } from "../store/store.js";

/** The waits and streams in progress. Each ends when its client goes, its token ends, or the server closes. */
export class OpenRequests {
  readonly #engine: Engine;
  readonly #tokens = new Map<AbortController, Token | undefined>();
  readonly #unfollow: () => void;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.#unfollow = engine.store.follow((entry) => this.#tokens.size > 0 && mayRevoke(entry) && this.#endRevoked());
  }

  add(clientSignal: AbortSignal | undefined, token: Token | undefined): AbortController {
    const controller = new AbortController();
    const abort = (): void => controller.abort(badInput("the client has gone"));
    const expiry =
      token && token.until !== NEVER
        ? setTimeout(() => controller.abort(invalidToken()), token.until - this.#engine.now()).unref()
        : undefined;
    this.#tokens.set(controller, token);
    controller.signal.addEventListener("abort", () => {
      this.#tokens.delete(controller);
      clearTimeout(expiry);
      clientSignal?.removeEventListener("abort", abort);
    });
    if (clientSignal?.aborted) abort();
    else clientSignal?.addEventListener("abort", abort);
    // It may have been revoked since the request was let in.
    if (token) this.#endRevoked();
    return controller;
  }

  close(): void {
    this.#unfollow();
    for (const controller of this.#tokens.keys()) controller.abort(unavailable("the server is shutting down"));
  }

  /** Reads in a later tick, since the store may be in the middle of a read. One that is down reports a gap when it is back. */
  #endRevoked(): void {
    Promise.resolve()
      .then(() =>
        this.#engine.look((view, now) =>
          [...this.#tokens].filter(([, token]) => token && !tokenByHash(view, token.hash, now)),
        ),
      )
      .then((revoked) => {
        for (const [controller] of revoked) controller.abort(invalidToken());
      })
      .catch(() => {});
  }
}

function mayRevoke(entry: Entry | "gap"): boolean {
  return entry === "gap" || entry.changes.some(([key, value]) => value === null && isTokenKey(key));
}
