import type { Hono } from "hono";
import type * as v from "valibot";
import type { Principal } from "../auth/permissions.js";
import { badInput, KiwiError } from "../core/errors.js";
import { admit, type Scope } from "./access.js";
import { type Incoming, incomingOf } from "./incoming.js";
import { readJson, readQuery, validate } from "./input.js";
import { errorReply, json, type Wording } from "./reply.js";
import type { Service } from "./service.js";

export interface RouteCall {
  request: Incoming;
  service: Service;
  caller: Principal | undefined;
}

/** The conventions of an API other than kiwi's own. */
export interface Dialect {
  /** Runs once the caller is let in, around the reading of the input and the handler. Gives the reply. */
  around(call: RouteCall, work: (call: RouteCall) => Promise<unknown>): Promise<unknown>;
  wording: Wording;
  /** The schema of what `wording` gives. */
  error: v.GenericSchema;
}

/** One operation. The same description serves it and documents it in `/openapi.json`. */
export interface Route<
  Input extends v.GenericSchema = v.GenericSchema,
  Reply extends v.GenericSchema = v.GenericSchema,
> {
  method: "GET" | "POST" | "DELETE";
  path: string;
  summary: string;
  scope: Scope;
  /** It acts only by a commit of `service.claimsOf(caller)`, which spares `admit` a read. */
  onlyCommits?: boolean;
  dialect?: Dialect;
  /** The query of a GET, or else the JSON body, which may be left out if this is optional. */
  input?: Input;
  /** Absent if the route answers with something other than JSON. */
  reply?: Reply;
  /** The content type of such an answer. */
  produces?: string;
  handle(input: v.InferOutput<Input>, call: RouteCall): Promise<v.InferOutput<Reply> | Response>;
}

/** Checks the handler's types against the schemas. */
export function route<Input extends v.GenericSchema, Reply extends v.GenericSchema>(spec: Route<Input, Reply>): Route {
  return spec;
}

/** Each route is one handler and no middleware, which is faster and leaves alone an app that kiwi is mounted in. */
export function addRoutes(app: Hono, service: Service, routes: Route[]): void {
  for (const route of routes) {
    app.on(route.method, route.path, async (c) => {
      const reply = await answer(service, route, incomingOf(c));
      return reply instanceof Response ? reply : json(reply);
    });
  }
}

/** A `Response`, or else the body of a 200. Never throws. */
export async function answer(service: Service, route: Route, request: Incoming): Promise<unknown> {
  const { scope, dialect } = route;
  try {
    const call = { request, service, caller: await admit(request, service, scope, route.onlyCommits) };
    return await (dialect ? dialect.around(call, (admitted) => run(route, admitted)) : run(route, call));
  } catch (error) {
    return errorReply(service, scope === "public" ? error : await outageOr(service, error), dialect?.wording);
  }
}

async function run({ method, scope, input, handle }: Route, call: RouteCall): Promise<unknown> {
  if (!call.caller && scope === "write:claim") throw badInput("X-Actor header required");
  const parsed =
    input &&
    (method === "GET"
      ? validate(input, readQuery(call.request), "invalid query")
      : validate(input, await readJson(call.request, input.type === "optional"), "invalid body"));
  return await handle(parsed, call);
}

/** While the store is down, that is the answer to every request, well-formed or not. */
async function outageOr(service: Service, error: unknown): Promise<unknown> {
  if (!(error instanceof KiwiError) || error.code !== "bad_input") return error;
  return service.lookForStranger(() => error).catch((outage) => outage);
}
