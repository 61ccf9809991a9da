import { Hono } from "hono";
import { KiwiError } from "../core/errors.js";
import type { McpEndpoint } from "../mcp/http.js";
import { admit } from "./access.js";
import { incomingOf, readJson } from "./incoming.js";
import { answer, type Route, refuse, toResponse } from "./route.js";
import type { ServerState } from "./state.js";

/** Each route is one handler and no middleware, which is faster and leaves alone an app that kiwi is mounted in. */
export function appOn(server: ServerState, routes: Route[]): Hono {
  const app = new Hono();
  for (const route of routes) {
    app.on(route.method, route.path, async (c) => toResponse(await answer(server, route, incomingOf(c))));
  }

  let mcp: Promise<McpEndpoint> | undefined;
  app.all("/mcp", async (c) => {
    const request = incomingOf(c);
    try {
      // Each tool's operation asks for its own permission as well.
      const caller = await admit(request, server, "read");
      const body = c.req.method === "POST" ? await readJson(request) : undefined;
      // The SDK is large, so it loads with the first request.
      mcp ??= import("../mcp/http.js").then(({ McpEndpoint }) => new McpEndpoint(server.backend, server.workspace));
      return await (await mcp).answer(c.req.raw, body, caller);
    } catch (error) {
      return toResponse(refuse(server, request, error));
    }
  });

  app.notFound((c) => {
    const { method, path } = c.req;
    const error = new KiwiError("not_found", "no such route", { detail: `${method} ${path}; see /openapi.json` });
    return toResponse(
      refuse(server, incomingOf(c), error, server.mesh.serves(path) ? server.mesh.dialect() : undefined),
    );
  });
  return app;
}
