import * as v from "valibot";
import { VERSION } from "../version.js";
import { type Route, route } from "./route.js";

export const healthRoutes: Route[] = [
  route({
    method: "GET",
    path: "/health",
    summary: "Say that the process is up, and what it serves",
    scope: "public",
    reply: v.looseObject({ status: v.literal("ok"), name: v.literal("kiwi"), version: v.string(), root: v.string() }),
    handle: async (_, { service: { engine, workspace } }) => ({
      status: "ok" as const,
      name: "kiwi" as const,
      version: VERSION,
      root: workspace.root,
      ...engine.store.health(),
    }),
  }),
  route({
    method: "GET",
    path: "/readyz",
    summary: "Say whether the store takes changes",
    scope: "public",
    reply: v.object({ status: v.literal("ready") }),
    handle: async (_, { service }) => {
      await service.probe();
      return { status: "ready" as const };
    },
  }),
];
