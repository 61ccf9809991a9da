import { Hono } from "hono";
import { Engine } from "../claims/engine.js";
import { findWorkspace } from "../workspace/workspace.js";
import { healthRoutes } from "./health-routes.js";
import { claimRoutes } from "./kiwi/claim-routes.js";
import { queryRoutes } from "./kiwi/query-routes.js";
import { meshRoutes } from "./mesh/routes.js";
import { json } from "./reply.js";
import { addRoutes, type Route, route } from "./route.js";
import { Service } from "./service.js";

export interface AppOptions {
  /** By default `KIWI_ROOT`, or else the workspace that the current folder is in. */
  root?: string;
  /** The clock, in milliseconds since 1970. */
  now?: () => number;
  /** Ask for a token on every route that shows or changes claims, and answer to any host name. */
  auth?: boolean;
}

export interface KiwiApp extends Hono {
  /** Ends waits and streams, and closes the store. */
  close(): Promise<void>;
}

const ROUTES: Route[] = [
  ...claimRoutes,
  ...queryRoutes,
  ...meshRoutes,
  ...healthRoutes,
  route({
    method: "GET",
    path: "/openapi.json",
    summary: "Describe this API",
    scope: "public",
    handle: async () => (await import("./openapi.js")).openApiDocument(ROUTES),
  }),
];

/** The Hono app that `kiwi serve` runs, for mounting in a server of your own. */
export function createApp({ root = process.env.KIWI_ROOT, now, auth }: AppOptions = {}): KiwiApp {
  const workspace = findWorkspace({ root });
  return appOn(new Service(Engine.onFiles(workspace, { resident: true, durable: auth, now }), workspace, { auth }));
}

export function appOn(service: Service): KiwiApp {
  const app = new Hono();
  addRoutes(app, service, ROUTES);
  app.notFound((c) =>
    json({ error: "no such route", detail: `${c.req.method} ${c.req.path}; see /openapi.json` }, 404),
  );
  return Object.assign(app, { close: () => service.close() });
}
