import { request } from "node:http";
import { Readable } from "node:stream";
import { onTestFinished } from "vitest";
import { Engine } from "../../src/client/engine.js";
import { appOn } from "../../src/server/app.js";
import type { AppOptions } from "../../src/server/create-app.js";
import { listen, listenerOf } from "../../src/server/listen.js";
import { routesFor } from "../../src/server/routes.js";
import { ServerState } from "../../src/server/state.js";
import { findWorkspace } from "../../src/workspace/workspace.js";
import { type Running, startKiwi, until } from "./processes.js";

export interface RequestOptions {
  actor?: string;
  /** Sent as JSON, unless it is text already. */
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Shorthand for the routes, however requests are sent. */
export function apiOf(send: (path: string, init: RequestInit) => Response | Promise<Response>) {
  const request = async (method: string, path: string, { actor, body, headers, signal }: RequestOptions = {}) => {
    const response = await send(path, {
      method,
      headers: { ...(actor === undefined ? {} : { "X-Actor": actor }), ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
      signal,
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: (isJson ? JSON.parse(text) : text) as any };
  };
  return {
    request,
    claim: (actor: string, path: string, options = {}) =>
      request("POST", "/api/kiwi/claim", { actor, body: { path, ...options } }),
    release: (actor: string, path: string) => request("DELETE", "/api/kiwi/claim", { actor, body: { path } }),
    list: async (): Promise<any[]> => (await request("GET", "/api/kiwi/claims")).body.claims,
  };
}

/** Waits for a starting server to print its URL. */
export async function served(running: Running) {
  const url = await until(() => running.output.stdout.match(/http:\/\/\S+(?=\s)/)?.[0]);
  return { ...running, url, ...apiOf((path, init) => fetch(url + path, init)) };
}

/** A real `kiwi serve` on a free port. */
export function startServer(cwd: string, args: string[] = [], env?: Record<string, string>) {
  return served(startKiwi(["serve", "--port", "0", ...args], { cwd, env }));
}

/** A server in this process, on a port of its own. */
function serveHere(root: string, { now, auth }: AppOptions) {
  const workspace = findWorkspace({ root });
  const state = new ServerState(Engine.onFiles(workspace, { resident: true, now }), workspace, { auth });
  const listening = listen(listenerOf(state), 0, "127.0.0.1");
  onTestFinished(async () => {
    await state.close();
    (await listening).close();
  });
  const url = listening.then(({ port }) => `http://127.0.0.1:${port}`);
  const send = async (path: string, init: RequestInit = {}) => sendAsIs((await url) + path, init);
  return { state, url, send, ...apiOf(send) };
}

/** For tests of clients, where the server's process does not matter. */
export async function localServer(root: string, options: AppOptions = {}) {
  const server = serveHere(root, options);
  return { ...server, url: await server.url };
}

/** A listening server whose clock stands still until it is moved. `app` reaches the same one without a socket. */
export function testApp(root: string, options: AppOptions = {}) {
  const clock = { now: Date.parse("2027-01-01T14:00:00Z") };
  const { state, ...api } = serveHere(root, { now: () => clock.now, ...options });
  return {
    ...api,
    clock,
    store: state.engine.store,
    app: Object.assign(appOn(state, routesFor(state)), { close: () => state.close() }),
  };
}

/** Unlike `fetch`, it sends any `Host` and `Origin`. */
function sendAsIs(url: string, { method = "GET", headers, body, signal }: RequestInit) {
  const bytes = Buffer.from((body as string) ?? "");
  const options = {
    method,
    headers: { "content-length": bytes.length, ...(headers as object) },
    signal: signal ?? undefined,
  };
  return new Promise<Response>((resolve, reject) => {
    const outgoing = request(url, options, (reply) => {
      const init = { status: reply.statusCode, headers: reply.headers as Record<string, string> };
      resolve(new Response(Readable.toWeb(reply) as ReadableStream, init));
    });
    outgoing.on("error", reject).end(bytes);
  });
}
