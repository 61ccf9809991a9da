import * as v from "valibot";
import { VERSION } from "../version.js";
import { isTrusted } from "./access.js";
import { type Route, route } from "./route.js";

export const healthRoutes: Route[] = [
  route({
    method: "GET",
    path: "/health",
    summary: "Say that the process is up and, to those who may see its claims, what it serves",
    scope: "public",
    reply: v.looseObject({
      status: v.literal("ok"),
      name: v.literal("kiwi"),
      version: v.string(),
      auth: v.boolean(),
      root: v.optional(v.string()),
    }),
    handle: async (_, { request, service }) => ({
      status: "ok" as const,
      name: "kiwi" as const,
      version: VERSION,
      auth: service.options.auth === true,
      ...((await isTrusted(request, service)) && { root: service.workspace.root, ...service.engine.store.health() }),
    }),
  }),
  route({
    method: "GET",
    path: "/readyz",
    summary: "Say whether the store takes changes",
    scope: "public",
    reply: v.object({ status: v.literal("ready") }),
    handle: async (_, { service }) => {
      await service.probe().catch((error) => Promise.reject(service.withoutCause(error)));
      return { status: "ready" as const };
    },
  }),
];
