/**
 * The table of operations on claims. A server serves each one that has a route, so this module exports nothing else.
 * The hooks' operation is in `edits/`, and Mesh's are in `mesh/`.
 */
import { requireRightToForce, subAgentCalled } from "../auth/permissions.js";
import * as tokens from "../auth/tokens.js";
import { actorName } from "../core/actors.js";
import { type ClaimCommand, claim as claimRule } from "../core/claim.js";
import { leaseMs, waitMs } from "../core/duration.js";
import { badInput } from "../core/errors.js";
import { isMoveGuard } from "../core/holds.js";
import { keyOf } from "../core/keys.js";
import { LIMITS } from "../core/limits.js";
import type { Claim, Move, MovePlan } from "../core/model.js";
import { type MoveCommand, moveConflicts, moved as movedRule } from "../core/move.js";
import { conflictsWith, listClaims, liveClaimOf } from "../core/queries.js";
import { describeClaim } from "../core/refusals.js";
import { release as releaseRule } from "../core/release.js";
import { transfer as transferRule } from "../core/transfer.js";
import { listWaiters } from "../core/waiters.js";
import {
  isResolved,
  notFound,
  type PathStyle,
  refuseGlobs,
  resolvePastPaths,
  resolvePaths,
  targetAt,
  targetsAt,
} from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import { eventFilter, readHistory } from "./history.js";
import { planOnDisk, resolveMove, shownMoves } from "./move/plan.js";
import { type Context, callerOf, operation } from "./operation.js";
import { waitForClaim } from "./waiting.js";

export interface ClaimRequest {
  paths?: string[];
  /** Those of `paths` that do not exist where they were resolved. */
  missing?: string[];
  lease_duration?: string;
  note?: string;
  create?: boolean;
  wait?: string;
  fence?: number;
  hold?: string;
}

export interface ReleaseRequest {
  paths?: string[];
  all?: boolean;
  hold?: string;
  force?: boolean;
  fence?: number;
}

export const claim = operation<ClaimRequest, { claims: Claim[] }>({
  route: "POST /api/kiwi/claims",
  summary: "Claim or renew several paths, all or none",
  permission: "claim",
  request: (s) =>
    s.pipe(
      s.object({
        paths: s.optional(s.paths),
        missing: s.maybe(s.paths, "Only from kiwi's own client: the paths that do not exist in its checkout."),
        ...s.claimOptions,
      }),
      // The hold that guards a move takes both ends of all of it.
      s.check(({ paths = [], hold }) => isMoveGuard(hold) || paths.length <= LIMITS.pathsPerRequest, s.TOO_MANY_PATHS),
    ),
  reply: (s) => s.object({ claims: s.claims }),
  resolve: (input, workspace, style) => resolveClaim(input, workspace, style, false),
  // A second claim is a renewal.
  isRepeatable: () => true,
  patienceMs: ({ wait }) => waitMs(wait),
  async run(request, context) {
    const { paths = [], missing = [], note, fence, hold } = request;
    const { engine, workspace, origin } = context;
    if (note && [...note].length > LIMITS.noteLength) {
      throw badInput("note is too long", `the limit is ${LIMITS.noteLength} characters`);
    }
    if (fence !== undefined && !Number.isSafeInteger(fence)) throw badInput("invalid fence", "expected a whole number");
    context.signal?.throwIfAborted();
    const caller = callerOf(context);
    const targets = targetsAt(workspace, required(paths));
    const durationMs = leaseMs(request.lease_duration, hold ? 1000 : workspace.config.minLeaseMs);
    const patience = waitMs(request.wait);
    // Renewing one grant says nothing about its file, which the holder may have deleted.
    if (missing.length > 0 && !request.create && fence === undefined) {
      const unexpected = await engine.look((view, now) =>
        targetsAt(workspace, missing).find(({ key }) => !liveClaimOf(view, caller.actor, key, now)?.create),
      );
      if (unexpected) throw notFound(unexpected.path);
    }
    const create = (request.create && missing.length > 0 && !hold) || undefined;
    const details = { note, create, worktree: origin.worktree };
    const command: ClaimCommand = { ...caller, targets, durationMs, details, fence, hold };
    const granting = patience > 0 ? waitForClaim(engine, command, patience, context) : engine.run(claimRule, command);
    return { claims: await granting };
  },
});

export const release = operation<ReleaseRequest, { released: string[] }>({
  route: "DELETE /api/kiwi/claims",
  summary: "Release several paths, all or none, or everything",
  permission: "write",
  authorize({ force, all, paths = [] }, { caller, workspace }, view, now) {
    if (!force) return;
    const forced = all
      ? listClaims(view, {}, now)
      : targetsAt(workspace, paths).flatMap(({ key }) =>
          listClaims(view, { under: key }, now).filter((claim) => keyOf(claim) === key),
        );
    requireRightToForce(view, caller, forced, now);
  },
  request: (s) =>
    s.object({
      paths: s.optional(s.paths),
      all: s.maybe(s.boolean(), "Every claim of the caller, in place of paths."),
      hold: s.maybe(s.text(64), "With all: only what was taken under this id."),
      ...s.releaseOptions,
    }),
  reply: (s) => s.object({ released: s.paths }),
  resolve: withPastPaths,
  // A path as its claim shows it releases that claim, even if a link has since taken the file's place.
  triesAsTyped: ({ paths }) => paths?.every(isResolved) === true,
  // Any other release would be refused because of its own first success, or would free claims that were made since.
  isRepeatable: ({ hold }) => Boolean(hold),
  async run({ paths, all, force, fence, hold }, context) {
    if (all && paths) throw badInput("invalid body", "send paths or all, not both");
    const targets = all ? ("all" as const) : targetsAt(context.workspace, required(paths));
    return { released: await context.engine.run(releaseRule, { ...callerOf(context), targets, force, fence, hold }) };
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
      s.transform((body) => Object.assign(body, { paths: [body.path] })),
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

export const check = operation({
  route: "POST /api/kiwi/check",
  summary: "Find the claims of others that are in the way of some paths",
  permission: "read",
  request: (s) => s.object({ paths: s.paths }),
  reply: (s) => s.object({ conflicts: s.claims }),
  resolve: withPastPaths,
  run({ paths }, context) {
    const targets = targetsAt(context.workspace, paths);
    const caller = context.caller && callerOf(context);
    return context.engine.look((view, now) => ({ conflicts: conflictsWith(view, caller, targets, now) }));
  },
});

export const list = operation({
  route: "GET /api/kiwi/claims",
  summary: "List the live claims, oldest first",
  permission: "read",
  request: (s) => s.object({ actor: s.optional(s.string()), under: s.optional(s.string()) }),
  reply: (s) => s.object({ claims: s.claims }),
  resolve: (input, workspace, style) => ({ ...input, under: pastPath(input.under, workspace, style) }),
  async run({ actor, under }, context) {
    const key = under ? targetAt(context.workspace, under).key : undefined;
    const claimsOf = (actor?: string): Promise<Claim[]> =>
      context.engine.look((view, now) => listClaims(view, { actor, under: key }, now));
    return { claims: await findByActor(actor, claimsOf, context) };
  },
});

export const waiters = operation({
  route: "GET /api/kiwi/waiters",
  summary: "List those who wait, first in line first",
  permission: "read",
  reply: (s) => s.object({ waiters: s.array(s.waiter) }),
  run: async (_, { engine }) => ({ waiters: await engine.look(listWaiters) }),
});

export const history = operation({
  route: "GET /api/kiwi/history",
  summary: "List recent events, newest first",
  permission: "read",
  request: (s) => s.object({ path: s.optional(s.string()), actor: s.optional(s.string()), limit: s.optional(s.count) }),
  reply: (s) => s.object({ events: s.array(s.event) }),
  resolve: (input, workspace, style) => ({ ...input, path: pastPath(input.path, workspace, style) }),
  run: async ({ path, actor, limit }, context) => ({
    events: await findByActor(
      actor,
      (actor) => readHistory(context.engine.store, eventFilter(context.workspace, { path, actor }), limit),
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
  triesAsTyped: ({ paths }) => paths.every(isResolved),
  async run({ paths, to: given }, context) {
    const { engine, workspace, caller, requiresTokens } = context;
    const name = actorName(given);
    // Where everyone needs a token, a claim given to a name without one would be stranded.
    const subAgent = requiresTokens && (await engine.look((view, now) => subAgentCalled(view, caller, name, now)));
    const targets = targetsAt(workspace, required(paths));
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
      const conflicts = moveConflicts(view, context.caller && callerOf(context), endsOf(moves, context), now);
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
    claims: await context.engine.run(movedRule, { ...callerOf(context), moves: endsOf(moves, context) }),
  }),
});

export const createToken = operation<tokens.NewToken, tokens.Token>({
  summary: "Add a token, by the hash of its secret",
  permission: "admin",
  run: (wanted, { engine }) => engine.run(tokens.addToken, wanted),
});

export const listTokens = operation({
  summary: "List the tokens, oldest first",
  permission: "admin",
  run: (_, { engine }) => engine.look(tokens.listTokens),
});

export const revokeTokens = operation<{ name: string }, tokens.Token[]>({
  summary: "End every token of a name and of its sub-agents",
  permission: "admin",
  run: (request, { engine }) => engine.run(tokens.revokeTokens, request),
});

/** KiwiFS answers 404 for any path that is missing, and so for a glob. */
function resolveClaim(input: ClaimRequest, workspace: Workspace, style: PathStyle, isKiwiFs: boolean): ClaimRequest {
  const resolved = resolvePaths(workspace, input.paths ?? [], style);
  const mayHaveBeenReal = input.fence !== undefined || isMoveGuard(input.hold);
  if (!mayHaveBeenReal && (input.create || !isKiwiFs)) refuseGlobs(resolved);
  const missing = resolved.filter(({ exists }) => !exists).map(({ path }) => path);
  return { ...input, paths: resolved.map(({ path }) => path), missing };
}

function withPastPaths<Input extends { paths?: string[] }>(
  input: Input,
  workspace: Workspace,
  style: PathStyle,
): Input {
  return { ...input, paths: input.paths && resolvePastPaths(workspace, input.paths, style) };
}

function pastPath(path: string | undefined, workspace: Workspace, style: PathStyle): string | undefined {
  return path && resolvePastPaths(workspace, [path], style)[0];
}

function required(paths: string[] = []): string[] {
  if (paths.length === 0) throw badInput("paths is required");
  return paths;
}

function endsOf(moves: Move[], { workspace }: Context): MoveCommand["moves"] {
  return moves.map(({ from, to }) => ({ from: targetAt(workspace, from), to: targetAt(workspace, to) }));
}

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
