import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { codeOf, KiwiError, messageOf } from "../core/errors.js";
import { appOn } from "./app.js";
import { routesFor } from "./routes.js";
import { withShortcut } from "./shortcut.js";
import type { ServerState } from "./state.js";

export interface Listening {
  port: number;
  close(): void;
}

export function listenerOf(server: ServerState): RequestListener {
  const routes = routesFor(server);
  return withShortcut(server, routes, getRequestListener(appOn(server, routes).fetch));
}

/** Listens on one host, or by default on both loopback addresses, since `localhost` may lead to either. */
export async function listen(listener: RequestListener, port: number, host?: string): Promise<Listening> {
  const servers: Server[] = [];
  const close = (): void => {
    for (const server of servers) server.close().closeAllConnections();
  };
  let address = host ?? "127.0.0.1";
  try {
    const first = await listenOn(listener, port, address);
    const chosen = (first.address() as AddressInfo).port;
    servers.push(first);
    if (host === undefined) {
      address = "::1";
      // A machine may have no IPv6.
      await listenOn(listener, chosen, address).then(
        (second) => servers.push(second),
        (error) => codeOf(error) === "EADDRINUSE" && Promise.reject(error),
      );
    }
    return { port: chosen, close };
  } catch (error) {
    close();
    if (codeOf(error) !== "EADDRINUSE") throw cannotListen(messageOf(error));
    if (port === 0) return listen(listener, port, host);
    throw cannotListen(`port ${port} is taken by ${await occupantOf(address, port)}. Choose another with --port`);
  }
}

export function urlOf(host: string, port: number): string {
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

function listenOn(listener: RequestListener, port: number, host: string): Promise<Server> {
  return new Promise((resolve, reject) => {
    // The listener stays on: an error in accepting one connection must not end the process.
    const server = createServer({ keepAlive: true, keepAliveInitialDelay: 60_000 }, listener).on("error", reject);
    // An idle connection stays open, so that none is closed just as it is used again. TCP finds the dead ones.
    server.keepAliveTimeout = 0;
    server.listen({ port, host, backlog: 4096 }, () => resolve(server));
  });
}

async function occupantOf(host: string, port: number): Promise<string> {
  try {
    const reachable = { "0.0.0.0": "127.0.0.1", "::": "::1" }[host] ?? host;
    const { Transport } = await import("../client/remote/transport.js");
    const health = { method: "GET", path: "health", isAnyVersion: true, signal: AbortSignal.timeout(1500) } as const;
    const { name, root } = await new Transport({ url: urlOf(reachable, port) }).json<{ name?: string; root?: string }>(
      health,
    );
    if (name === "kiwi") return root ? `the kiwi server of ${root}` : "another kiwi server";
  } catch {
    // Whatever it is, it does not answer as kiwi does.
  }
  return "another program";
}

function cannotListen(detail: string): KiwiError {
  return new KiwiError("unavailable", "cannot listen", { detail });
}
