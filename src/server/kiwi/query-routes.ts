import * as v from "valibot";
import { type Route, route } from "../route.js";
import { eventStream } from "./event-stream.js";
import * as schemas from "./schemas.js";

const optionalText = v.optional(v.string());

/** The routes that only look. */
export const queryRoutes: Route[] = [
  route({
    method: "GET",
    path: "/api/kiwi/claims",
    summary: "List the live claims, oldest first",
    scope: "read:board",
    input: v.object({ actor: optionalText, under: optionalText }),
    reply: v.object({ claims: schemas.claims }),
    handle: async (filter, { service, caller }) => ({ claims: await service.claimsOf(caller).list(filter) }),
  }),
  route({
    method: "GET",
    path: "/api/kiwi/waiters",
    summary: "List those who wait, first in line first",
    scope: "read:board",
    reply: v.object({ waiters: v.array(schemas.waiter) }),
    handle: async (_, { service, caller }) => ({ waiters: await service.claimsOf(caller).waiters() }),
  }),
  route({
    method: "POST",
    path: "/api/kiwi/check",
    summary: "Find the claims of others that are in the way of some paths",
    scope: "read:board",
    input: v.object({ paths: schemas.paths }),
    reply: v.object({ conflicts: schemas.claims }),
    handle: async ({ paths }, { service, caller }) => ({ conflicts: await service.claimsOf(caller).check(paths) }),
  }),
  route({
    method: "POST",
    path: "/api/kiwi/refactor/plan",
    summary: "Find what stands in the way of some moves",
    scope: "read:board",
    input: v.object({ moves: schemas.moves }),
    reply: v.object({ moves: schemas.moves, errors: v.array(v.string()), conflicts: schemas.claims }),
    handle: ({ moves }, { service, caller }) => service.claimsOf(caller).plan(moves),
  }),
  route({
    method: "GET",
    path: "/api/kiwi/history",
    summary: "List recent events, newest first",
    scope: "read:board",
    input: v.object({
      path: optionalText,
      actor: optionalText,
      limit: v.optional(v.pipe(v.string(), v.regex(/^\d*$/, "expected a whole number"))),
    }),
    reply: v.object({ events: v.array(schemas.event) }),
    handle: async ({ path, actor, limit }, { service, caller }) => ({
      events: await service.claimsOf(caller).history({ path, actor, limit: limit ? Number(limit) : undefined }),
    }),
  }),
  route({
    method: "GET",
    path: "/api/kiwi/events",
    summary: "Stream events as they happen. Last-Event-ID resumes",
    scope: "read:board",
    produces: "text/event-stream",
    handle: (_, call) => eventStream(call),
  }),
];
