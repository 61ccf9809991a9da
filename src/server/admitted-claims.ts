import { type Principal, requireRightToClaim } from "../auth/permissions.js";
import { tokenOwnerOf } from "../auth/tokens.js";
import type { ClaimOptions, HistoryFilter, ListFilter } from "../client/claims.js";
import { LocalClaims } from "../client/local.js";
import { actorName } from "../core/actors.js";
import type { Claim, ClaimEvent } from "../core/model.js";
import { WOKEN } from "../sleep.js";
import type { PathStyle } from "../workspace/paths.js";
import { nameUnder } from "./access.js";
import type { Service } from "./service.js";

export const HTTP_PATHS: PathStyle = { slashIsRoot: "if-found" };

/** `Claims` for a caller of the server, with what its token means for its role, its waits and the names that it gives. */
export class AdmittedClaims extends LocalClaims {
  readonly #service: Service;
  readonly #caller: Principal | undefined;

  constructor(service: Service, caller: Principal | undefined) {
    const who = caller?.token ? { actor: caller.actor, asFamily: caller.asFamily } : caller;
    super(service.engineFor(caller), service.workspace, { caller: who, style: HTTP_PATHS });
    this.#service = service;
    this.#caller = caller;
  }

  override async claim(paths: string | string[], options: ClaimOptions = {}): Promise<Claim[]> {
    requireRightToClaim(this.#caller);
    if (!options.wait) return await super.claim(paths, options);
    const waiting = this.#service.lasting(options.signal, this.#caller);
    try {
      return await super.claim(paths, { ...options, signal: waiting.signal });
    } finally {
      waiting.abort(WOKEN);
    }
  }

  /** Where everyone needs a token, a claim given to a name without one would be stranded. */
  override async transfer(paths: string | string[], to: string): Promise<Claim[]> {
    const subAgent = this.#service.options.auth ? await this.#subAgentCalled(actorName(to)) : undefined;
    return super.transfer(paths, subAgent ?? to);
  }

  override list(filter: ListFilter = {}): Promise<Claim[]> {
    return this.#findByActor(filter.actor, (actor) => super.list({ ...filter, actor }));
  }

  override history(filter: HistoryFilter = {}): Promise<ClaimEvent[]> {
    return this.#findByActor(filter.actor, (actor) => super.history({ ...filter, actor }));
  }

  /** A name is taken as it stands, and failing that as it would be in `X-Actor`. */
  async #findByActor<T>(name: string | undefined, find: (actor?: string) => Promise<T[]>): Promise<T[]> {
    const found = await find(name);
    const subAgent = name && found.length === 0 && (await this.#subAgentCalled(name));
    return subAgent ? find(subAgent) : found;
  }

  /** The sub-agent of the caller's token that goes by this name, unless the name is a token's. */
  async #subAgentCalled(name: string): Promise<string | undefined> {
    const token = this.#caller?.token;
    if (!token || (await this.#service.engine.look((view, now) => tokenOwnerOf(view, name, now)))) return undefined;
    return nameUnder(token, name);
  }
}
