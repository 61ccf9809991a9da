/** Every route of a server but `/mcp`. */

import type { AnyOperation } from "../client/operation.js";
import * as claimOperations from "../client/operations.js";
import { gate } from "../hooks/ask-gate.js";
import { beginTicket } from "../mesh/begin.js";
import * as meshOperations from "../mesh/operations.js";
import { status } from "../work/operations.js";
import { publicRoutes } from "./public-routes.js";
import { type Route, routeOf } from "./route.js";
import type { ServerState } from "./state.js";
import { eventsRoute, presenceRoute } from "./streams.js";

/** Those under `/api/kiwi`. */
const OPERATIONS: AnyOperation[] = [...Object.values(claimOperations), gate, beginTicket, status];

export function routesFor({ mesh }: ServerState): Route[] {
  const routes: Route[] = [
    ...OPERATIONS.map((operation) => routeOf(operation)),
    eventsRoute,
    ...Object.values(meshOperations).map((operation) => routeOf(operation, mesh.dialect(operation))),
    { ...presenceRoute, dialect: mesh.dialect() },
    ...publicRoutes,
    {
      method: "GET",
      path: "/openapi.json",
      summary: "Describe this API",
      permission: "public",
      handle: async () => (await import("./openapi.js")).openApiDocument(routes),
    },
  ];
  return routes;
}
