import type { Context, Hono } from "hono";
import type * as v from "valibot";
import { badInput, KiwiError } from "../errors.js";
import { admit, type Scope } from "./access.js";
import { readJson, validate } from "./input.js";
import { errorReply, json, type Wording } from "./reply.js";
import type { Admitted } from "./rights.js";
import type { Service } from "./service.js";

export interface RouteCall {
  c: Context;
  service: Service;
  caller: Admitted | undefined;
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
  for (const { method, path, scope, onlyCommits, dialect, input, handle } of routes) {
    const work = async (call: RouteCall): Promise<unknown> => {
      if (!call.caller && scope === "write:claim") throw badInput("X-Actor header required");
      const parsed =
        input &&
        (method === "GET"
          ? validate(input, call.c.req.query(), "invalid query")
          : validate(input, await readJson(call.c, input.type === "optional"), "invalid body"));
      return await handle(parsed, call);
    };
    app.on(method, path, async (c) => {
      try {
        const call = { c, service, caller: await admit(c, service, scope, onlyCommits) };
        const reply = await (dialect ? dialect.around(call, work) : work(call));
        return reply instanceof Response ? reply : json(reply);
      } catch (error) {
        return errorReply(service, scope === "public" ? error : await outageOr(service, error), dialect?.wording);
      }
    });
  }
}

/** While the store is down, that is the answer to every request, well-formed or not. */
async function outageOr(service: Service, error: unknown): Promise<unknown> {
  if (!(error instanceof KiwiError) || error.code !== "bad_input") return error;
  return service.lookForStranger(() => error).catch((outage) => outage);
}
