import { onTestFinished } from "vitest";
import { type AppOptions, createApp } from "../../src/index.js";
import { type Running, startKiwi, until } from "./processes.js";

export interface RequestOptions {
  actor?: string;
  /** Sent as JSON, unless it is text already. */
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Shorthand for the routes, over a socket or straight into an app. */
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

/** The app in this process, with a clock that stands still until it is moved. */
export function testApp(root: string, options: AppOptions = {}) {
  const clock = { now: Date.parse("2027-01-01T14:00:00Z") };
  const app = createApp({ root, now: () => clock.now, ...options });
  onTestFinished(() => app.close());
  return { app, clock, ...apiOf((path, init) => app.request(path, init)) };
}
