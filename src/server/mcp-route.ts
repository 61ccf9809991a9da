import type { Hono } from "hono";
import * as v from "valibot";
import { type Principal, requireRightToClaim } from "../auth/permissions.js";
import { actorName, type Caller } from "../core/actors.js";
import { badInput } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import type { Backend } from "../mcp/backend.js";
import { beginTicket } from "../mcp/begin.js";
import type { McpEndpoint } from "../mcp/http.js";
import * as meshSchemas from "../mesh/routes/schemas.js";
import { resolvePaths } from "../workspace/paths.js";
import { admit, nameUnder, requireStanding } from "./access.js";
import { HTTP_PATHS } from "./admitted-claims.js";
import { incomingOf } from "./incoming.js";
import { readJson } from "./input.js";
import * as schemas from "./kiwi/schemas.js";
import { errorReply } from "./reply.js";
import { type Route, route } from "./route.js";
import type { Service } from "./service.js";

/** Serves `/mcp`. The SDK is large, so it loads with the first request. */
export function addMcp(app: Hono, service: Service): void {
  let endpoint: Promise<McpEndpoint> | undefined;
  app.all("/mcp", async (c) => {
    const request = incomingOf(c);
    try {
      // Each tool that changes something asks for its own scope as well.
      const admitted = await admit(request, service, "read:board");
      const body = c.req.method === "POST" ? await readJson(request) : undefined;
      endpoint ??= import("../mcp/http.js").then(({ McpEndpoint }) => new McpEndpoint());
      return await (await endpoint).answer(c.req.raw, body, backendFor(service, admitted));
    } catch (error) {
      return errorReply(service, error);
    }
  });
}

export const beginRoute: Route = route({
  method: "POST",
  path: "/api/kiwi/begin",
  summary: "Claim files and start a ticket, for a kiwi mcp that works through this server",
  scope: "write:claim",
  input: v.object({ ticketId: meshSchemas.ticketId, paths: meshSchemas.files }),
  reply: v.object({ claims: schemas.claims }),
  handle: async ({ ticketId, paths }, { service, caller }) => ({
    claims: await begin(service, caller, ticketId, paths),
  }),
});

function backendFor(service: Service, admitted: Principal | undefined): Backend {
  /** A name from a tool's arguments is held to the same rules as one in `X-Actor`. */
  const readmit = async (caller: Caller | undefined): Promise<Principal | undefined> => {
    if (!caller || caller.actor === admitted?.actor) return admitted;
    const token = admitted?.token;
    const named = { ...caller, actor: token ? actorName(nameUnder(token, caller.actor)) : caller.actor, token };
    await service.engine.look((view, now) => requireStanding(view, named, now));
    return named;
  };
  return {
    name: admitted?.actor,
    claimsOf: async (caller) => service.claimsOf(await readmit(caller)),
    begin: async (caller, ticket, files) => begin(service, await readmit(caller), ticket, files),
  };
}

function begin(service: Service, caller: Principal | undefined, ticket: string, files: string[]): Promise<Claim[]> {
  if (!caller) throw badInput("actor is required");
  requireRightToClaim(caller);
  const targets = resolvePaths(service.workspace, files, HTTP_PATHS);
  return beginTicket(service.engineFor(caller), caller.actor, { ticket, targets });
}
