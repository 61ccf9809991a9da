/**
 * The table of operations on claims. A server serves each one that has a route, so this module exports nothing else.
 * The hooks' operation is in `hooks/`, and Mesh's are in `mesh/`.
 */
import { requireRightToForce, subAgentCalled } from "../auth/permissions.js";
import { actorName } from "../core/actors.js";
import { claim as claimRule } from "../core/claim.js";
import { waitMs } from "../core/duration.js";
import { isMoveGuard } from "../core/holds.js";
import { isResource } from "../core/keys.js";
import { LIMITS } from "../core/limits.js";
import type { Claim, Move, MovePlan } from "../core/model.js";
import { moveConflicts, moved as movedRule } from "../core/move.js";
import { conflictsWith, listClaims, listResources } from "../core/queries.js";
import { describeClaim } from "../core/refusals.js";
import { claimsToRelease, pathsOf, releaseClaims } from "../core/release.js";
import { transfer as transferRule } from "../core/transfer.js";
import { listWaiters } from "../core/waiters.js";
import { resolvePastPaths, targetAt } from "../workspace/paths.js";
import { eventFilter, readHistory } from "./history.js";
import { planOnDisk, resolveMove, shownMoves } from "./move/plan.js";
import { type Context, callerOf, operation } from "./operation.js";
import {
  type ClaimReply,
  type ClaimRequest,
  claimCommand,
  moveTargetsOf,
  pastPath,
  type ReleaseReply,
  type ReleaseRequest,
  releaseCommand,
  resolveClaim,
  type Targets,
  targetsOf,
  withHeldPaths,
  withPastPaths,
} from "./requests.js";
import { waitForClaim } from "./waiting.js";

export type { ClaimReply, ClaimRequest, ReleaseReply, ReleaseRequest };

export const claim = operation<ClaimRequest, ClaimReply>({
  route: "POST /api/kiwi/claims",
  summary: "Claim or renew several paths and resources, all or none",
  permission: "claim",
  request: (s) =>
    s.pipe(
      s.object({
        paths: s.optional(s.paths),
        resources: s.resources,
        missing: s.maybe(s.paths, "Only from kiwi's own client: the paths that do not exist in its checkout."),
        auto: s.maybe(s.boolean(), "Only from kiwi's own client: an automatic claim, for an agent that was refused."),
        keep_place: s.maybe(s.boolean(), "If the wait runs out, the next such wait within 5 minutes has its place."),
        ...s.claimOptions,
      }),
      // A move claims all its sources and destinations in one request, however many they are.
      s.check(({ paths = [], hold }) => isMoveGuard(hold) || paths.length <= LIMITS.pathsPerRequest, s.TOO_MANY_PATHS),
    ),
  reply: (s) => s.object({ claims: s.claims, resources: s.optional(s.claims) }),
  resolve: (input, workspace, style) => resolveClaim(input, workspace, style, false),
  // A second claim is a renewal.
  isRepeatable: () => true,
  patienceMs: ({ wait }) => waitMs(wait),
  async run(request, context) {
    const command = claimCommand(request, context);
    const patience = waitMs(request.wait);
    context.signal?.throwIfAborted();
    const granted = await (patience > 0
      ? waitForClaim(context.engine, { ...command, keepPlace: request.keep_place }, patience, context)
      : context.engine.run(claimRule, command));
    if (!request.resources?.length) return { claims: granted };
    return { claims: granted.filter((each) => !isResource(each)), resources: granted.filter(isResource) };
  },
});

export const release = operation<ReleaseRequest, ReleaseReply>({
  route: "DELETE /api/kiwi/claims",
  summary: "Release several paths and resources, all or none, or everything",
  permission: "write",
  authorize(request, context, view, now) {
    if (!request.force) return;
    const forced = claimsToRelease(view, releaseCommand(request, context), now);
    requireRightToForce(view, context.caller, Array.isArray(forced) ? forced : [], now);
  },
  request: (s) =>
    s.object({
      paths: s.optional(s.paths),
      resources: s.resources,
      all: s.maybe(s.boolean(), "Every claim of the caller, in place of paths."),
      hold: s.maybe(s.text(64), "With all: only what was taken under this id."),
      by: s.maybe(s.string(), "With force: only the claims of this actor and its sub-agents. Alone, all of them."),
      ...s.releaseOptions,
    }),
  reply: (s) => s.object({ released: s.paths, resources: s.optional(s.paths) }),
  resolve: withPastPaths,
  resolveAsHeld: withHeldPaths,
  // Only a hold's release is safe to send twice. Another would fail the second time, or free claims made in between.
  isRepeatable: ({ hold }) => Boolean(hold),
  async run(request, context) {
    const ended = await context.engine.run(releaseClaims, releaseCommand(request, context));
    const resources = pathsOf(ended.filter(isResource));
    const released = pathsOf(ended.filter((each) => !isResource(each)));
    return resources.length > 0 ? { released, resources } : { released };
  },
});

/** KiwiFS's two routes take one path, and otherwise the same. */
export const claimOne = operation<ClaimRequest, Claim>({
  ...claim,
  route: "POST /api/kiwi/claim",
  summary: "Claim or renew a path",
  request: (s) =>
    s.pipe(
      s.object({ path: s.path, ...s.claimOptions }),
      // In KiwiFS the default also holds for a renewal, even if that shortens the lease.
      s.transform((body) => Object.assign(body, { paths: [body.path], lease_duration: body.lease_duration || "30m" })),
    ),
  reply: (s) => s.claim,
  resolve: (input, workspace, style) => resolveClaim(input, workspace, style, true),
  run: async (request, context) => (await claim.run(request, context)).claims[0] as Claim,
});

export const releaseOne = operation<ReleaseRequest, { status: "released" }>({
  ...release,
  route: "DELETE /api/kiwi/claim",
  summary: "Release a path",
  request: (s) =>
    s.pipe(
      s.object({ path: s.path, ...s.releaseOptions }),
      s.transform((body) => Object.assign(body, { paths: [body.path] })),
    ),
  reply: (s) => s.object({ status: s.literal("released") }),
  run: (request, context) => release.run(request, context).then(() => ({ status: "released" })),
});

export const check = operation<Targets & { any_copy?: boolean }, { conflicts: Claim[]; resources?: Claim[] }>({
  route: "POST /api/kiwi/check",
  summary: "Find the claims of others that are in the way of some paths and resources",
  permission: "read",
  request: (s) =>
    s.object({
      paths: s.optional(s.paths),
      resources: s.resources,
      any_copy: s.maybe(s.boolean(), "Only from kiwi's own client: a path lies in another worktree than its own."),
    }),
  reply: (s) => s.object({ conflicts: s.claims, resources: s.optional(s.claims) }),
  resolve(input, workspace, style) {
    const resolved = input.paths && resolvePastPaths(workspace, input.paths, style);
    const isElsewhere = resolved?.some(({ top }) => top !== workspace.root);
    return { ...input, paths: resolved?.map(({ path }) => path), any_copy: input.any_copy || isElsewhere };
  },
  async run(request, context) {
    const targets = request.paths?.length === 0 && !request.resources?.length ? [] : targetsOf(request, context);
    // "Free" must be sure, so where the copy is not known, the claims of every copy count.
    const copy = request.any_copy || context.isOriginAssumed ? undefined : context.origin.copy;
    const caller = { ...(context.caller && callerOf(context)), copy };
    const conflicts = await context.engine.look((view, now) => conflictsWith(view, caller, targets, now));
    return request.resources?.length ? { conflicts, resources: conflicts.filter(isResource) } : { conflicts };
  },
});

export const list = operation({
  route: "GET /api/kiwi/claims",
  summary: "List the live claims, oldest first",
  permission: "read",
  request: (s) => s.object({ actor: s.optional(s.string()), under: s.optional(s.string()) }),
  reply: (s) => s.object({ claims: s.claims, under: s.maybe(s.string(), "That path, as a claim would show it.") }),
  resolve: (input, workspace, style) => ({ ...input, under: pastPath(input.under, workspace, style) }),
  async run({ actor, under }, context) {
    const key = under ? targetAt(context.workspace, under).key : undefined;
    const claimsOf = (actor?: string): Promise<Claim[]> =>
      context.engine.look((view, now) => listClaims(view, { actor, under: key }, now));
    return { claims: await findByActor(actor, claimsOf, context), under };
  },
});

export const resources = operation({
  route: "GET /api/kiwi/resources",
  summary: "List the live claims on resources, oldest first",
  permission: "read",
  request: (s) => s.object({ actor: s.optional(s.string()) }),
  reply: (s) => s.object({ resources: s.claims }),
  async run({ actor }, context) {
    const claimsOf = (actor?: string): Promise<Claim[]> =>
      context.engine.look((view, now) => listResources(view, { actor }, now));
    return { resources: await findByActor(actor, claimsOf, context) };
  },
});

export const waiters = operation({
  route: "GET /api/kiwi/waiters",
  summary: "List those who wait, in the order of the queue",
  permission: "read",
  reply: (s) => s.object({ waiters: s.array(s.waiter) }),
  run: async (_, { engine }) => ({ waiters: await engine.look(listWaiters) }),
});

export const history = operation({
  route: "GET /api/kiwi/history",
  summary: "List recent events, newest first",
  permission: "read",
  request: (s) =>
    s.object({
      path: s.optional(s.string()),
      resource: s.optional(s.string()),
      actor: s.optional(s.string()),
      limit: s.optional(s.count),
      before: s.maybe(s.count, "Only events with a lower id, for the next page."),
    }),
  reply: (s) => s.object({ events: s.array(s.event) }),
  resolve: (input, workspace, style) => ({ ...input, path: pastPath(input.path, workspace, style) }),
  run: async ({ actor, limit, before, ...subject }, context) => ({
    events: await findByActor(
      actor,
      (actor) =>
        readHistory(context.engine.store, eventFilter(context.workspace, { ...subject, actor }), limit, before),
      context,
    ),
  }),
});

export const transfer = operation({
  route: "POST /api/kiwi/transfer",
  summary: "Hand claims to another actor",
  permission: "write",
  request: (s) => s.object({ paths: s.fewPaths, to: s.string() }),
  reply: (s) => s.object({ claims: s.claims }),
  resolve: withPastPaths,
  resolveAsHeld: withHeldPaths,
  async run({ paths, to: given }, context) {
    const { engine, caller, requiresTokens } = context;
    const name = actorName(given);
    // Where everyone needs a token, a claim given to a name without one would be stranded.
    const subAgent = requiresTokens && (await engine.look((view, now) => subAgentCalled(view, caller, name, now)));
    const targets = targetsOf({ paths }, context);
    return { claims: await engine.run(transferRule, { ...callerOf(context), targets, to: subAgent || name }) };
  },
});

export const plan = operation<{ moves: Move[]; errors?: string[] }, MovePlan>({
  route: "POST /api/kiwi/refactor/plan",
  summary: "Find what stands in the way of some moves",
  permission: "read",
  request: (s) =>
    s.object({
      moves: s.moves,
      errors: s.maybe(s.array(s.string()), "Only from kiwi's own client: what its disk has against the moves."),
    }),
  reply: (s) => s.object({ moves: s.moves, errors: s.array(s.string()), conflicts: s.claims }),
  resolve({ moves }, workspace, style) {
    const { resolved, errors } = planOnDisk(workspace, moves, style);
    return { moves: shownMoves(resolved), errors };
  },
  run: ({ moves, errors = [] }, context) =>
    context.engine.look((view, now) => {
      const conflicts = moveConflicts(
        view,
        context.caller ? callerOf(context) : { copy: context.origin.copy },
        moveTargetsOf(moves, context),
        now,
      );
      return { moves, errors: [...errors, ...conflicts.map((claim) => describeClaim(claim, now))], conflicts };
    }),
});

export const moved = operation({
  route: "POST /api/kiwi/refactor/moved",
  summary: "Report moves that were made, so that the caller's claims follow their files",
  permission: "write",
  request: (s) => s.object({ moves: s.moves }),
  reply: (s) => s.object({ claims: s.claims }),
  resolve: ({ moves }, workspace, style) => ({
    moves: shownMoves(moves.map((move) => resolveMove(workspace, move, style))),
  }),
  run: async ({ moves }, context) => ({
    claims: await context.engine.run(movedRule, { ...callerOf(context), moves: moveTargetsOf(moves, context) }),
  }),
});

export const repository = operation({
  route: "GET /api/kiwi/repository",
  summary: "Tell the first commits of the server's repository, by which kiwi doctor knows a clone of it",
  permission: "read",
  reply: (s) => s.object({ first_commits: s.array(s.string()) }),
  run: async (_, { workspace }) => ({
    first_commits: await (await import("../git/first-commits.js")).firstCommits(workspace.root),
  }),
});

/** With the token of `team`, a search for `one` that finds nothing goes on to `team/one`. */
async function findByActor<T>(
  name: string | undefined,
  find: (actor?: string) => Promise<T[]>,
  { engine, caller }: Context,
): Promise<T[]> {
  const found = await find(name || undefined);
  if (!name || found.length > 0 || !caller?.token) return found;
  const subAgent = await engine.look((view, now) => subAgentCalled(view, caller, name, now));
  return subAgent ? find(subAgent) : found;
}
