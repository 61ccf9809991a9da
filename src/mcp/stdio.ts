import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { actorIn, runningAgent } from "../agents/identity.js";
import { type Backend, openBackend, type ServerAddress } from "../client/backend.js";
import { repositoryAround } from "../git/repository.js";
import { CheckoutClient } from "../hooks/checkout-client.js";
import { statusOf } from "../work/status.js";
import { API_PATHS } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Connection } from "./caller.js";
import { createServer } from "./server.js";

/** `kiwi mcp`. It holds nothing open between calls, so the process ends when its client closes stdin. */
export function serveOverStdio(workspace: Workspace, server: ServerAddress, actorFlag: string | undefined): void {
  const closing = new AbortController();
  let backend: Backend | undefined;
  const connection: Connection = {
    name: actorFlag ?? actorIn(process.env),
    // Looked up for each call, since Gemini's session is known only once its first hook has run.
    get agent() {
      return actorFlag === undefined ? runningAgent(process.env) : undefined;
    },
    signal: closing.signal,
    status: () => statusOf(repositoryAround(workspace.root), "local"),
    clientFor(caller) {
      // It opens with the first call, so that a fault in the store reaches the model as that call's result.
      backend ??= openBackend(workspace, server);
      return new CheckoutClient(backend, { workspace, caller, style: API_PATHS });
    },
  };
  process.stdin.once("end", () => closing.abort());
  serveStdio(() => createServer(connection));
}
