import * as v from "valibot";
import { type Principal, requireRightToClaim } from "../auth/permissions.js";
import { withoutSlash } from "../core/keys.js";
import { LIMITS } from "../core/limits.js";
import { ENDINGS, type GateRequest, TOUCH_KINDS } from "../edits/gate/commands.js";
import * as schemas from "./kiwi/schemas.js";
import { type Route, route } from "./route.js";
import type { Service } from "./service.js";

/** Less than this between two clocks cannot be told from the time that a request takes. */
const LEAST_SKEW_MS = 1000;
const UNRESOLVED = /^$|^\/|\/\/|(^|\/)(\.\.?|\.git|\.kiwi\/state)(\/|$)|[\0\p{Cs}]/iu;

const word = v.pipe(v.string(), v.maxLength(255));
const time = v.pipe(v.number(), v.finite());

const touch = v.pipe(
  v.object({
    path: v.pipe(
      v.string(),
      v.maxBytes(LIMITS.pathBytes),
      v.check((path) => path === "./" || !UNRESOLVED.test(path), "expected a path as a claim would show it"),
    ),
    kind: v.picklist(TOUCH_KINDS),
    replaces: v.optional(time),
    by: v.optional(word),
  }),
  v.check(({ path, kind }) => kind !== "claim" || !path.endsWith("/"), "a folder is never claimed automatically"),
);

const request = v.variant("op", [
  v.object({
    op: v.picklist(["write", "commit"]),
    touches: v.pipe(
      v.array(touch),
      v.maxLength(LIMITS.pathsPerRequest, `the limit is ${LIMITS.pathsPerRequest} paths`),
    ),
    worktree: v.optional(word),
    base: v.optional(word),
    clock: v.pipe(v.optional(time), v.description("The sender's time, by which its files are dated.")),
  }),
  v.object({ op: v.literal("end"), of: v.picklist(ENDINGS) }),
  v.object({ op: v.literal("brief") }),
]);

export const agentRoutes: Route[] = [
  route({
    method: "POST",
    path: "/api/kiwi/gate",
    summary: "Decide on an agent's edit or commit, for kiwi hook and kiwi check --staged",
    scope: "write:claim",
    input: request,
    reply: v.object({ actor: v.string(), held: schemas.claims, elsewhere: schemas.claims, changed: schemas.paths }),
    handle: async (body, { service, caller }) => {
      const { runGate } = await import("../edits/gate/ask.js");
      const admitted = caller as Principal;
      if (body.op === "write") requireRightToClaim(admitted);
      const { actor, asFamily } = admitted;
      return runGate(service.engineFor(admitted), { ...inServersTerms(body, service), actor, asFamily });
    },
  }),
];

/** The files are on the agent's machine, which has resolved their paths. Keys and times must be this store's. */
function inServersTerms(body: v.InferOutput<typeof request>, { workspace, engine }: Service): GateRequest {
  if (!("touches" in body)) return body;
  const difference = engine.now() - (body.clock ?? engine.now());
  const skew = Math.abs(difference) < LEAST_SKEW_MS ? 0 : difference;
  const touches = body.touches.map((each) => ({
    ...each,
    key: workspace.fold(withoutSlash(each.path)),
    replaces: each.replaces && each.replaces + skew,
  }));
  return { ...body, touches };
}
