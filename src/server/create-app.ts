import type { Hono } from "hono";
import { Engine } from "../client/engine.js";
import { refuseIfMarked } from "../client/open-engine.js";
import { findWorkspace } from "../workspace/workspace.js";
import { appOn } from "./app.js";
import { routesFor } from "./routes.js";
import { ServerState } from "./state.js";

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

/** The Hono app that `kiwi serve` runs, for mounting in a server of your own. */
export function createApp({ root = process.env.KIWI_ROOT, now, auth }: AppOptions = {}): KiwiApp {
  const workspace = findWorkspace({ root });
  refuseIfMarked(workspace);
  const server = new ServerState(Engine.onFiles(workspace, { resident: true, durable: auth, now }), workspace, {
    auth,
  });
  return Object.assign(appOn(server, routesFor(server)), { close: () => server.close() });
}
