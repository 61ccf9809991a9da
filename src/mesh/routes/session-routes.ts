import * as v from "valibot";
import { hasScope } from "../../auth/permissions.js";
import { newSecret, tokenName } from "../../auth/secrets.js";
import { DEFAULT_SCOPES } from "../../auth/tokens.js";
import type { Route } from "../../server/route.js";
import { streamReply } from "../../server/stream.js";
import { sleep } from "../../sleep.js";
import { disconnect } from "../rules/presence.js";
import { openSession } from "../rules/session.js";
import { meshTime } from "./conflicts.js";
import { meshRoute } from "./route.js";
import * as schemas from "./schemas.js";

const KEEP_ALIVE_MS = 15_000;

export const sessionRoutes: Route[] = [
  meshRoute({
    method: "POST",
    path: "/api/mesh/session",
    summary: "Mint a token for a generator sub-agent of the caller",
    scope: "write:claim",
    input: v.object({ subAgentName: v.pipe(v.string(), v.excludes("/", "a sub-agent's name cannot hold a slash")) }),
    data: v.object({
      token: v.string(),
      agentName: v.string(),
      role: v.string(),
      scopes: v.array(v.string()),
      expiresAt: schemas.time,
    }),
    handle: async ({ subAgentName }, { service, caller }) => {
      const { secret, hash } = newSecret();
      const { name, role, scopes, until } = await service.engineFor(caller).run(openSession, {
        hash,
        name: tokenName(caller.actor, subAgentName),
        scopes: DEFAULT_SCOPES.filter((scope) => hasScope(caller, scope)),
        parent: caller.token,
      });
      return { token: secret, agentName: name, role, scopes, expiresAt: new Date(until).toISOString() };
    },
  }),
  meshRoute({
    method: "POST",
    path: "/api/mesh/disconnect",
    summary: "Put the caller's claims in their grace period",
    scope: "write:claim",
    data: v.object({
      claims: v.array(v.object({ file: v.string(), status: v.literal("grace_period"), expiresAt: schemas.time })),
    }),
    handle: async (_, { service, caller }) => {
      const claims = await service.engineFor(caller).run(disconnect, { actor: caller.actor });
      return {
        claims: claims.map((claim) => ({
          file: claim.path,
          status: "grace_period" as const,
          expiresAt: meshTime(claim.expires_at),
        })),
      };
    },
  }),
  meshRoute({
    method: "GET",
    path: "/api/mesh/presence",
    summary: "Stay connected. When the caller's last such stream closes, it has disconnected",
    scope: "write:claim",
    produces: "text/event-stream",
    handle: (_, call) =>
      streamReply(call, async (signal) => {
        await call.service.presence.attend(call.caller.actor, signal);
        return { next: () => sleep(KEEP_ALIVE_MS, signal).then(() => "") };
      }),
  }),
];
