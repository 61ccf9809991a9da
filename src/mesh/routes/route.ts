import * as v from "valibot";
import { type Principal, requireRightToClaim } from "../../auth/permissions.js";
import { unauthorized } from "../../server/access.js";
import type { Route, RouteCall } from "../../server/route.js";
import type { Pace } from "../throttle.js";
import { inMeshWords } from "./errors.js";
import * as schemas from "./schemas.js";

export interface MeshCall extends RouteCall {
  caller: Principal;
}

interface MeshRoute<Input extends v.GenericSchema, Data extends v.GenericSchema>
  extends Pick<Route<Input>, "method" | "path" | "summary" | "scope" | "input" | "produces"> {
  /** The backpressure that it counts towards. To claim also takes a generator. */
  pace?: Pace;
  /** On loopback it needs no name, so that the board can show it. */
  isNameless?: boolean;
  /** The `data` of its reply. */
  data?: Data;
  handle(input: v.InferOutput<Input>, call: MeshCall): Promise<v.InferOutput<Data> | Response>;
}

/** A route with Mesh's conventions: a known caller, rate limits, the envelope, and its errors. */
export function meshRoute<Input extends v.GenericSchema, Data extends v.GenericSchema>({
  pace,
  isNameless,
  data,
  ...spec
}: MeshRoute<Input, Data>): Route {
  const around = async (call: RouteCall, work: (call: RouteCall) => Promise<unknown>): Promise<unknown> => {
    const { caller, service } = call;
    if (!caller && !isNameless) throw unauthorized("token required", "send Authorization: Bearer TOKEN, or X-Actor");
    if (pace === "claim") requireRightToClaim(caller);
    // Agents that share a token share its limits.
    const agent = caller?.token?.name ?? caller?.actor;
    const callsRemaining = agent
      ? service.throttle.pass(agent, pace, service.engine.now())
      : service.throttle.callsPerHour;
    const reply = await work(call);
    return reply instanceof Response ? reply : { data: reply, meta: { callsRemaining } };
  };
  return {
    ...spec,
    reply: data && v.object({ data, meta: schemas.meta }),
    dialect: { around, wording: inMeshWords, error: schemas.error },
  };
}
