import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { runningAgent } from "../agents/identity/environment.js";
import type { Engine } from "../client/engine.js";
import { LocalClaims } from "../client/local.js";
import { localEngine, type ServerAddress } from "../client/open.js";
import { RemoteClaims } from "../client/remote/remote.js";
import { Transport } from "../client/remote/transport.js";
import { badInput } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import { type PathStyle, resolvePaths } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Backend } from "./backend.js";
import { beginTicket } from "./begin.js";
import { createServer } from "./server.js";

const style: PathStyle = { slashIsRoot: "if-found" };

type Access = Pick<Backend, "claimsOf" | "begin">;

/** `kiwi mcp`. It holds nothing open between calls, so the process ends when its client closes stdin. */
export function serveOverStdio(workspace: Workspace, server: ServerAddress, actorFlag: string | undefined): void {
  const closing = new AbortController();
  const backend: Backend = {
    name: actorFlag ?? (process.env.KIWI_ACTOR?.trim() || undefined),
    // Looked up for each call, since Gemini's session is known only once its first hook has run.
    get agent() {
      return actorFlag === undefined ? runningAgent(process.env) : undefined;
    },
    signal: closing.signal,
    ...(server.url ? throughServer(workspace, server.url, server.token) : onStore(workspace)),
  };
  process.stdin.once("end", () => closing.abort());
  serveStdio(() => createServer(backend));
}

/** The store opens with the first call, so that a fault in it reaches the model as that call's result. */
function onStore(workspace: Workspace): Access {
  let opened: Engine | undefined;
  const engine = (): Engine => {
    opened ??= localEngine(workspace);
    return opened;
  };
  return {
    claimsOf: async (caller) => new LocalClaims(engine(), workspace, { caller, style }),
    begin: async (caller, ticket, files) => {
      if (!caller) throw badInput("actor is required");
      const targets = resolvePaths(workspace, files, style);
      return beginTicket(engine(), caller.actor, { ticket, targets, worktree: workspace.worktree });
    },
  };
}

function throughServer(workspace: Workspace, url: string, token: string | undefined): Access {
  return {
    claimsOf: async (caller) => new RemoteClaims({ ...caller, url, token, workspace, style }),
    begin: async (caller, ticketId, files) => {
      const body = { ticketId, paths: resolvePaths(workspace, files, style).map(({ path }) => path) };
      const call = { method: "POST", path: "api/kiwi/begin", body } as const;
      return (await new Transport({ ...caller, url, token }).json<{ claims: Claim[] }>(call)).claims;
    },
  };
}
