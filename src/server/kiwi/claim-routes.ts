import * as v from "valibot";
import { badInput } from "../../core/errors.js";
import type { Claim } from "../../core/model.js";
import { type Route, type RouteCall, route } from "../route.js";
import * as schemas from "./schemas.js";

const claimOne = v.object({ path: schemas.path, ...schemas.claimOptions });
const claimsReply = v.object({ claims: schemas.claims });

/** The routes that change claims. */
export const claimRoutes: Route[] = [
  route({
    method: "POST",
    path: "/api/kiwi/claim",
    summary: "Claim or renew a path",
    scope: "write:claim",
    onlyCommits: true,
    input: claimOne,
    reply: schemas.claim,
    handle: async (body, call) => (await claim([body.path ?? ""], body, call))[0] as Claim,
  }),
  route({
    method: "DELETE",
    path: "/api/kiwi/claim",
    summary: "Release a path",
    scope: "write:claim",
    onlyCommits: true,
    input: v.object({ path: schemas.path, ...schemas.releaseOptions }),
    reply: v.object({ status: v.literal("released") }),
    handle: async ({ path, ...options }, call) => {
      await release({ paths: [path ?? ""], ...options }, call);
      return { status: "released" as const };
    },
  }),
  route({
    method: "POST",
    path: "/api/kiwi/claims",
    summary: "Claim or renew several paths, all or none",
    scope: "write:claim",
    onlyCommits: true,
    input: v.object({ paths: schemas.fewPaths, ...schemas.claimOptions }),
    reply: claimsReply,
    handle: async (body, call) => ({ claims: await claim(body.paths, body, call) }),
  }),
  route({
    method: "DELETE",
    path: "/api/kiwi/claims",
    summary: "Release several paths, all or none, or everything",
    scope: "write:claim",
    onlyCommits: true,
    input: schemas.releaseMany,
    reply: v.object({ released: schemas.paths }),
    handle: async (body, call) => ({ released: await release(body, call) }),
  }),
  route({
    method: "POST",
    path: "/api/kiwi/transfer",
    summary: "Hand claims to another actor",
    scope: "write:claim",
    input: v.object({ paths: schemas.fewPaths, to: v.string() }),
    reply: claimsReply,
    handle: async ({ paths, to }, { service, caller }) => ({
      claims: await service.claimsOf(caller).transfer(paths, to),
    }),
  }),
  route({
    method: "POST",
    path: "/api/kiwi/refactor/moved",
    summary: "Report moves that were made, so that the caller's claims follow their files",
    scope: "write:claim",
    input: v.object({ moves: schemas.moves }),
    reply: claimsReply,
    handle: async ({ moves }, { service, caller }) => ({ claims: await service.claimsOf(caller).moved(moves) }),
  }),
];

function claim(
  paths: string[],
  body: Omit<v.InferOutput<typeof claimOne>, "path">,
  { request, service, caller }: RouteCall,
): Promise<Claim[]> {
  return service.claimsOf(caller).claim(paths, {
    leaseDuration: body.lease_duration ?? undefined,
    note: body.note ?? undefined,
    create: body.create ?? undefined,
    wait: body.wait ?? undefined,
    fence: body.fence ?? undefined,
    hold: body.hold ?? undefined,
    signal: body.wait ? request.signal() : undefined,
  });
}

function release(body: v.InferOutput<typeof schemas.releaseMany>, { service, caller }: RouteCall): Promise<string[]> {
  const claims = service.claimsOf(caller);
  const force = body.force ?? undefined;
  if (body.all && body.paths) throw badInput("invalid body", "send paths or all, not both");
  if (body.all) return claims.releaseAll({ force, hold: body.hold ?? undefined });
  return claims.release(body.paths ?? [], { force, fence: body.fence ?? undefined });
}
