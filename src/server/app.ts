import { Hono } from "hono";
import { KiwiError } from "../core/errors.js";
import { inMeshWords } from "../mesh/routes/errors.js";
import { meshRoutes } from "../mesh/routes/routes.js";
import { agentRoutes } from "./agent-routes.js";
import { boardRoutes } from "./board-routes.js";
import type { KiwiApp } from "./create-app.js";
import { healthRoutes } from "./health-routes.js";
import { claimRoutes } from "./kiwi/claim-routes.js";
import { queryRoutes } from "./kiwi/query-routes.js";
import { addMcp, beginRoute } from "./mcp-route.js";
import { errorReply } from "./reply.js";
import { addRoutes, type Route, route } from "./route.js";
import type { Service } from "./service.js";

export const ROUTES: Route[] = [
  ...claimRoutes,
  ...queryRoutes,
  ...meshRoutes,
  ...agentRoutes,
  beginRoute,
  ...healthRoutes,
  ...boardRoutes,
  route({
    method: "GET",
    path: "/openapi.json",
    summary: "Describe this API",
    scope: "public",
    handle: async () => (await import("./openapi.js")).openApiDocument(ROUTES),
  }),
];

export function appOn(service: Service): KiwiApp {
  const app = new Hono();
  addRoutes(app, service, ROUTES);
  addMcp(app, service);
  app.notFound(({ req }) => {
    const error = new KiwiError("not_found", "no such route", {
      detail: `${req.method} ${req.path}; see /openapi.json`,
    });
    return errorReply(service, error, req.path.startsWith("/api/mesh/") ? inMeshWords : undefined);
  });
  return Object.assign(app, { close: () => service.close() });
}
