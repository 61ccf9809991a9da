/**
 * Takes the commonest requests from Node straight to their routes. Making a web `Request` and `Response` of each costs
 * a tenth of a claim. The routes, their checks and their answers are the same, and all else is left to Hono.
 */
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { LIMITS } from "../core/limits.js";
import type { Incoming } from "./incoming.js";
import { answer, type JsonReply, type Route } from "./route.js";
import type { ServerState } from "./state.js";

const utf8 = new TextDecoder();

export function withShortcut(server: ServerState, routes: Route[], otherwise: RequestListener): RequestListener {
  const withJsonBothWays = routes.filter(({ method, input, reply }) => method !== "GET" && input && reply);
  const byRequestLine = new Map(withJsonBothWays.map((route) => [`${route.method} ${route.path}`, route]));
  return async (request, response) => {
    const route = byRequestLine.get(`${request.method} ${request.url}`);
    const length = Number(request.headers["content-length"]);
    if (!route || !request.headers.host || !(length <= LIMITS.bodyBytes)) return otherwise(request, response);
    const { status, headers, body } = (await answer(server, route, new NodeIncoming(request, response))) as JsonReply;
    const text = JSON.stringify(body);
    const head = ["content-type", "application/json", "content-length", String(Buffer.byteLength(text))];
    if (headers) head.push(...Object.entries(headers).flat());
    response.writeHead(status, head).end(text);
  };
}

class NodeIncoming implements Incoming {
  readonly #request: IncomingMessage;
  readonly #response: ServerResponse;

  constructor(request: IncomingMessage, response: ServerResponse) {
    this.#request = request;
    this.#response = response;
  }

  get method(): string {
    return this.#request.method as string;
  }

  header(name: string): string | undefined {
    return this.#request.headers[name] as string | undefined;
  }

  query(): Record<string, string[]> {
    return {};
  }

  /** It never settles if the client goes first, and is then collected with the request. */
  text(): Promise<string> {
    let missing = Number(this.header("content-length"));
    const chunks: Buffer[] = [];
    return new Promise((resolve) => {
      if (missing === 0) resolve("");
      this.#request.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        missing -= chunk.length;
        if (missing === 0) resolve(utf8.decode(chunks.length === 1 ? chunk : Buffer.concat(chunks)));
      });
    });
  }

  signal(): AbortSignal {
    const gone = new AbortController();
    if (this.#request.socket.destroyed) gone.abort();
    else this.#response.once("close", () => this.#response.writableFinished || gone.abort());
    return gone.signal;
  }
}
