/**
 * MCP over HTTP keeps no state: each request gets a server of its own. In the 2025 protocols, though, a call is
 * cancelled by a later request. So `initialize` hands out a session id, whose only use is to tell whose call is meant.
 */
import { createMcpHandler } from "@modelcontextprotocol/server";
import { fields } from "../agents/adapter.js";
import { nameUnderToken, type Principal } from "../auth/permissions.js";
import type { Backend } from "../client/backend.js";
import type { Client } from "../client/client.js";
import { actorName, type Caller } from "../core/actors.js";
import { CheckoutClient } from "../hooks/checkout-client.js";
import { servedStatus } from "../work/operations.js";
import { API_PATHS } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import { createServer } from "./server.js";

const SESSION_HEADER = "mcp-session-id";

export class McpEndpoint {
  readonly #calls = new Map<string, AbortController>();
  readonly #backend: Backend;
  readonly #workspace: Workspace;

  constructor(backend: Backend, workspace: Workspace) {
    this.#backend = backend;
    this.#workspace = workspace;
  }

  /** `body` is the request's JSON, which has been read already. */
  async answer(request: Request, body: unknown, sender: Principal | undefined): Promise<Response> {
    const { method, id, params } = fields(body);
    const session = request.headers.get(SESSION_HEADER);
    const keyOf = (callId: unknown): string => JSON.stringify([session, sender?.actor, callId]);
    if (method === "notifications/cancelled") this.#calls.get(keyOf(fields(params).requestId))?.abort();

    const cancelled = new AbortController();
    const clientFor = (named: Caller | undefined): Client =>
      new CheckoutClient(this.#backend, {
        workspace: this.#workspace,
        caller: actingAs(sender, named),
        style: API_PATHS,
      });
    const connection = {
      name: sender?.actor,
      signal: cancelled.signal,
      clientFor,
      status: () => servedStatus(this.#workspace),
    };
    const handler = createMcpHandler(() => createServer(connection), { maxSubscriptions: 0 });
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

/** A name from a tool's arguments is held to the same rules as one in `X-Actor`. */
function actingAs(sender: Principal | undefined, named: Caller | undefined): Principal | undefined {
  if (!named || named.actor === sender?.actor) return sender;
  const token = sender?.token;
  return { ...named, actor: token ? actorName(nameUnderToken(token, named.actor)) : named.actor, token };
}
