/**
 * MCP over HTTP keeps no state: each request gets a server of its own. In the 2025 protocols, though, a call is
 * cancelled by a later request. So `initialize` hands out a session id, whose only use is to tell whose call is meant.
 */
import { createMcpHandler } from "@modelcontextprotocol/server";
import { fields } from "../agents/adapter.js";
import type { Backend } from "./backend.js";
import { createServer } from "./server.js";

const SESSION_HEADER = "mcp-session-id";

export class McpEndpoint {
  readonly #calls = new Map<string, AbortController>();

  /** `body` is the request's JSON, which has been read already. */
  async answer(request: Request, body: unknown, backend: Backend): Promise<Response> {
    const { method, id, params } = fields(body);
    const session = request.headers.get(SESSION_HEADER);
    const keyOf = (callId: unknown): string => JSON.stringify([session, backend.name, callId]);
    if (method === "notifications/cancelled") this.#calls.get(keyOf(fields(params).requestId))?.abort();

    const cancelled = new AbortController();
    const handler = createMcpHandler(() => createServer({ ...backend, signal: cancelled.signal }), {
      maxSubscriptions: 0,
    });
    const mayWait = method === "tools/call" && fields(fields(params).arguments).wait !== undefined;
    const response = await handler.fetch(request, { parsedBody: body });
    if (method === "initialize") response.headers.set(SESSION_HEADER, crypto.randomUUID());
    if (!mayWait || !session || !response.body) return response;

    this.#calls.set(keyOf(id), cancelled);
    const { readable, writable } = new TransformStream();
    void response.body
      .pipeTo(writable)
      .catch(() => cancelled.abort())
      .finally(() => this.#calls.delete(keyOf(id)));
    return new Response(readable, response);
  }
}
