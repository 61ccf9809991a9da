/** The way of a request: let the caller in, read the input, run the handler, and word the reply or the refusal. */
import * as v from "valibot";
import type { Permission, Principal } from "../auth/permissions.js";
import { perform } from "../client/backend.js";
import type { AnyOperation, Method } from "../client/operation.js";
import { type ReleaseRequest, release } from "../client/operations.js";
import { HEADERS } from "../client/remote/protocol.js";
import * as schemas from "../client/schemas.js";
import { badInput, type ErrorCode, KiwiError } from "../core/errors.js";
import { CheckoutClient } from "../hooks/checkout-client.js";
import { API_PATHS } from "../workspace/paths.js";
import { admit } from "./access.js";
import { type Incoming, isFromOwnClient, readInput } from "./incoming.js";
import type { ServerState } from "./state.js";

const STATUS: Record<ErrorCode, number> = {
  bad_input: 400,
  unauthorized: 401,
  forbidden: 403,
  not_holder: 403,
  not_found: 404,
  conflict: 409,
  deadlock: 409,
  lease_lost: 409,
  too_large: 413,
  at_capacity: 429,
  unavailable: 503,
};

export interface RouteCall {
  request: Incoming;
  server: ServerState;
  caller: Principal | undefined;
}

export interface JsonReply {
  status: number;
  body: unknown;
  headers?: Record<string, string>;
}

/** The conventions of one API. */
export interface Dialect {
  /** Runs once the caller is let in, and may still refuse it. Gives what puts a reply in the API's envelope. */
  enter?(caller: Principal | undefined): (reply: unknown) => unknown;
  /** The schema of a reply in that envelope. */
  envelope?(reply: v.GenericSchema): v.GenericSchema;
  /** `undefined` stands for a failure of the server's own, of which the caller learns nothing. */
  refusal(error: KiwiError | undefined): JsonReply;
  refusalSchema: v.GenericSchema;
}

export const KIWI_DIALECT: Dialect = {
  refusal(error) {
    if (!error) return { status: 500, body: { error: "internal error" } };
    const status = STATUS[error.code];
    return {
      status,
      body: { ...error.toJSON(), active_claim: status === 409 ? error.facts.conflicts?.[0] : undefined },
    };
  },
  refusalSchema: schemas.error,
};

/** The same description serves a route and documents it in `/openapi.json`. */
export interface Route {
  method: Method;
  path: string;
  summary: string;
  /** A public route shows nothing of the claims. */
  permission: Permission | "public";
  dialect?: Dialect;
  /** The query of a GET, or else the JSON body, which may be left out if this is optional. */
  input?: v.GenericSchema;
  reply?: v.GenericSchema;
  /** The content type, if it answers with a `Response` that is not JSON. */
  produces?: string;
  handle(input: unknown, call: RouteCall): Promise<unknown>;
}

export function routeOf(operation: AnyOperation, dialect?: Dialect): Route {
  const [method, path] = operation.route.split(" ") as [Method, string];
  const { summary, permission } = operation;
  const handle: Route["handle"] = (input, { request, server, caller }) => {
    // Making a signal is slow, so only a wait gets one.
    const signal = operation.patienceMs?.(input) ? request.signal() : undefined;
    const origin = originOf(request);
    if (origin) return server.backend.run(operation, input, { caller, signal, origin });
    const { backend, workspace } = server;
    const { force, fence } = (input ?? {}) as ReleaseRequest;
    // The board's button takes one grant from its holder, whose uncommitted lines must then give way too.
    if (operation === release && force && fence !== undefined) {
      return new CheckoutClient(backend, { workspace, caller, style: API_PATHS }).requestRelease(
        input as ReleaseRequest,
      );
    }
    return perform(backend, operation, input, { caller, signal, origin: workspace }, API_PATHS);
  };
  const [input, reply] = [operation.request?.(schemas), operation.reply?.(schemas)];
  return { method, path, summary, permission, dialect, input, reply, handle };
}

/** Never throws. */
export async function answer(server: ServerState, route: Route, request: Incoming): Promise<JsonReply | Response> {
  const { permission, dialect = KIWI_DIALECT } = route;
  const isChange = permission !== "public" && permission !== "read";
  try {
    // A dialect may count the call against the caller's name, so that must be checked first.
    const caller = await admit(request, server, permission, isChange && !dialect.enter);
    const wrap = dialect.enter?.(caller);
    if (isChange && !caller) throw badInput("X-Actor header required");
    const reply = await route.handle(route.input && (await readInput(request, route.input)), {
      request,
      server,
      caller,
    });
    if (reply instanceof Response) return stamped(reply, request, server);
    return { status: 200, body: wrap ? wrap(reply) : reply, headers: timeFor(request, server) };
  } catch (error) {
    return refuse(server, request, permission === "public" ? error : await outageOr(server, error), dialect);
  }
}

export function refuse(server: ServerState, request: Incoming, error: unknown, dialect = KIWI_DIALECT): JsonReply {
  const known = error instanceof KiwiError ? error : undefined;
  if (!known || known.code === "unavailable") server.options.onProblem?.(known?.cause ?? error);
  const { status, body, headers } = dialect.refusal(known);
  const challenge = status === 401 && { "www-authenticate": 'Bearer realm="kiwi"' };
  return { status, body, headers: { ...headers, ...challenge, ...timeFor(request, server) } };
}

export function toResponse(reply: JsonReply | Response): Response {
  if (reply instanceof Response) return reply;
  const headers = { "content-type": "application/json", ...reply.headers };
  return new Response(JSON.stringify(reply.body), { status: reply.status, headers });
}

/** While the store is down, that is the answer to every request, well-formed or not. */
async function outageOr(server: ServerState, error: unknown): Promise<unknown> {
  if (!(error instanceof KiwiError) || error.code !== "bad_input") return error;
  return server.engine
    .look(() => error)
    .catch(server.hideCause)
    .catch((outage) => outage);
}

function originOf(request: Incoming): { copy: string; worktree?: string } | undefined {
  const [copy, worktree] = [request.header(HEADERS.copy), request.header(HEADERS.worktree)];
  if (!copy) return undefined;
  try {
    return {
      copy: v.parse(NAME, decodeURIComponent(copy)),
      worktree: worktree && v.parse(NAME, decodeURIComponent(worktree)),
    };
  } catch {
    throw badInput("invalid working copy", `${HEADERS.copy} and ${HEADERS.worktree} are for kiwi's own client`);
  }
}

const NAME = v.pipe(schemas.text(400), v.regex(/^\P{Cc}+$/u));

function timeFor(request: Incoming, server: ServerState): Record<string, string> | undefined {
  return isFromOwnClient(request) ? { [HEADERS.time]: String(server.engine.now()) } : undefined;
}

function stamped(response: Response, request: Incoming, server: ServerState): Response {
  if (isFromOwnClient(request)) response.headers.set(HEADERS.time, String(server.engine.now()));
  return response;
}
