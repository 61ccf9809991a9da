import * as v from "valibot";
import { type Principal, unauthorized } from "../auth/permissions.js";
import type { Engine } from "../client/engine.js";
import { inMeshWords } from "./errors.js";
import { Presence } from "./presence.js";
import { type LimitedCall, Throttle } from "./rate-limits.js";
import * as schemas from "./schemas.js";

/** What Mesh needs to know of an operation, beyond what every API does. */
export interface MeshTerms {
  /** The backpressure that it counts towards. */
  pace?: LimitedCall;
  /** On loopback it needs no name, so that the board can show it. */
  isNameless?: boolean;
}

interface MeshDialect {
  enter(caller: Principal | undefined): (data: unknown) => object;
  envelope(data: v.GenericSchema): v.GenericSchema;
  refusal: typeof inMeshWords;
  refusalSchema: v.GenericSchema;
}

/** Mesh on one server: its conventions, and what it keeps in memory. */
export class MeshApi {
  readonly presence: Presence;
  readonly #engine: Engine;
  readonly #throttle: Throttle;

  constructor(engine: Engine, config: unknown) {
    this.#engine = engine;
    this.#throttle = new Throttle(config);
    this.presence = new Presence(engine);
  }

  serves(path: string): boolean {
    return path.startsWith("/api/mesh/");
  }

  /** A known caller, rate limits, the envelope, and Mesh's errors. */
  dialect({ pace, isNameless }: MeshTerms = {}): MeshDialect {
    return {
      enter: (caller) => {
        if (!caller && !isNameless)
          throw unauthorized("token required", "send Authorization: Bearer TOKEN, or X-Actor");
        // Agents that share a token share its limits.
        const agent = caller?.token?.name ?? caller?.actor;
        const callsRemaining = agent
          ? this.#throttle.pass(agent, pace, this.#engine.now())
          : this.#throttle.callsPerHour;
        return (data) => ({ data, meta: { callsRemaining } });
      },
      envelope: (data) => v.object({ data, meta: schemas.meta }),
      refusal: inMeshWords,
      refusalSchema: schemas.error,
    };
  }

  close(): void {
    this.presence.close();
  }
}
