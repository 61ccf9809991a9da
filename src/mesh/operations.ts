/**
 * The table of Mesh's operations. A server serves each, so this module exports nothing else.
 * Mesh's clients have no checkout that kiwi knows of, so their paths are always resolved in the server's.
 */
import { join } from "node:path";
import * as v from "valibot";
import { hasScope } from "../auth/permissions.js";
import { newSecret, tokenName } from "../auth/secrets.js";
import { DEFAULT_SCOPES } from "../auth/tokens.js";
import { type Context, callerOf, type Operation } from "../client/operation.js";
import { badInput, KiwiError } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";
import { conflictsWith } from "../core/queries.js";
import { describeClaims } from "../core/refusals.js";
import type { Rule } from "../core/rule.js";
import {
  API_PATHS,
  isResolved,
  refuseGlobs,
  resolvePath,
  resolvePaths,
  targetsAt,
  withLinksKept,
} from "../workspace/paths.js";
import { statOf } from "../workspace/stat.js";
import type { MeshTerms } from "./api.js";
import { availability, FilesHeld, meshTime } from "./conflicts.js";
import { begin as beginRule, type MeshClaimCommand, type MeshGrant, MOST_FILES, meshClaim } from "./rules/claim.js";
import { listEntries, report } from "./rules/ledger.js";
import { disconnect as disconnectRule } from "./rules/presence.js";
import { handoff as handoffRule, meshRelease, releaseIfAllHeld } from "./rules/release.js";
import { openSession } from "./rules/session.js";
import * as schemas from "./schemas.js";

/** For asking about or releasing a file, which may be gone. */
const PAST_PATHS = { slashIsRoot: "always" } as const;

const NEXT_ACTION =
  "The files are yours until expiresAt; claim them again for more time. " +
  "Report with POST /api/mesh/ledger (type PROGRESS) as you go, and finish with POST /api/mesh/handoff.";

function operation<Request, Reply>(spec: Operation<Request, Reply> & MeshTerms): Operation<Request, Reply> & MeshTerms {
  return spec;
}

export const claim = operation({
  route: "POST /api/mesh/claim",
  summary: "Claim or renew 1 to 20 files, all or none",
  permission: "claim",
  pace: "claim",
  request: () => schemas.claimRequest,
  reply: () => schemas.granted,
  run: (request, context) => claimBy(meshClaim, request, context),
});

export const begin = operation({
  route: "POST /api/mesh/begin",
  summary: "Claim files and start a ticket, or do neither",
  permission: "claim",
  pace: "claim",
  request: () => v.object({ ...schemas.claimRequest.entries, ticketId: schemas.ticketId }),
  reply: () => schemas.granted,
  run: (request, context) => claimBy(beginRule, request, context),
});

export const check = operation({
  route: "GET /api/mesh/claim/check",
  summary: "Say whether files are free",
  permission: "read",
  request: () => v.object({ files: schemas.filesInQuery }),
  reply: () => v.object({ files: v.array(schemas.availability) }),
  run({ files }, context) {
    const { actor } = callerOf(context);
    const named = files.flatMap((list) => filesIn(list, context));
    if (named.length < 1 || named.length > MOST_FILES) {
      throw badInput("invalid query", `files: expected 1 to ${MOST_FILES} paths`);
    }
    const targets = named.map((file) => resolvePath(context.workspace, file, PAST_PATHS));
    refuseGlobs(targets);
    return context.engine.look((view, now) => ({
      files: targets.map((target) => availability(target, conflictsWith(view, undefined, [target], now), actor, now)),
    }));
  },
});

export const release = operation({
  route: "POST /api/mesh/release",
  summary: "Release the caller's claims that hold any of these files, or all of them",
  permission: "write",
  pace: "release",
  request: () =>
    v.object({ files: v.optional(schemas.fileList(LIMITS.pathsPerRequest)), all: v.optional(v.literal(true)) }),
  reply: (s) => v.object({ released: s.paths, reason: s.maybe(v.string(), "Why nothing was released.") }),
  async run({ files, all }, context) {
    if (!files === !all) throw badInput("invalid body", "send either files or all: true");
    const { engine, workspace } = context;
    const { actor } = callerOf(context);
    const asHeld = files && withLinksKept(workspace, files, PAST_PATHS);
    const held = asHeld && (await engine.run(releaseIfAllHeld, { actor, targets: targetsAt(workspace, asHeld) }));
    if (held) return { released: held };

    const targets = files && resolvePaths(workspace, files, PAST_PATHS);
    const released = await engine.run(meshRelease, { actor, targets: targets ?? ("all" as const) });
    if (released.length > 0) return { released };
    const others = await engine.look((view, now) =>
      describeClaims(conflictsWith(view, undefined, targets ?? [], now), now),
    );
    const reason = `${actor} holds no claim${files ? " on these very paths" : ""}`;
    return {
      released,
      reason: others ? `${reason}: ${others}` : `${reason}. A claim that has expired needs no release`,
    };
  },
});

export const handoff = operation({
  route: "POST /api/mesh/handoff",
  summary: "Release the caller's claims, or those of one ticket, and say so in the ledger",
  permission: "write",
  request: () =>
    v.optional(v.object({ ticketId: v.optional(schemas.ticketId), summary: v.optional(schemas.content) }), {}),
  reply: (s) => v.object({ released: s.paths, entry: s.ledgerEntry }),
  run: (request, context) => context.engine.run(handoffRule, { ...request, actor: callerOf(context).actor }),
});

export const addToLedger = operation({
  route: "POST /api/mesh/ledger",
  summary: "Add an entry to the ledger",
  permission: "write",
  request: () =>
    v.object({
      type: schemas.entryType,
      content: v.pipe(schemas.content, v.nonEmpty("expected some text")),
      ticketId: v.optional(schemas.ticketId),
    }),
  reply: (s) => v.object({ entry: s.ledgerEntry }),
  run: async (said, context) => ({
    entry: await context.engine.run(report, { ...said, agentName: callerOf(context).actor }),
  }),
});

export const ledger = operation({
  route: "GET /api/mesh/ledger",
  summary: "List the ledger, newest first",
  permission: "read",
  isNameless: true,
  request: () => v.object({ ticketId: v.optional(v.string()), limit: v.optional(schemas.entryCount, "100") }),
  reply: (s) => v.object({ entries: v.array(s.ledgerEntry) }),
  run: (filter, { engine }) => engine.look((view) => ({ entries: listEntries(view, filter) })),
});

export const session = operation({
  route: "POST /api/mesh/session",
  summary: "Mint a token for a generator sub-agent of the caller",
  permission: "write",
  request: () =>
    v.object({ subAgentName: v.pipe(v.string(), v.excludes("/", "a sub-agent's name cannot hold a slash")) }),
  reply: (s) =>
    v.object({
      token: v.string(),
      agentName: v.string(),
      role: v.string(),
      scopes: v.array(v.string()),
      expiresAt: s.time,
    }),
  async run({ subAgentName }, context) {
    const { secret, hash } = newSecret();
    const { name, role, scopes, until } = await context.engine.run(openSession, {
      hash,
      name: tokenName(callerOf(context).actor, subAgentName),
      scopes: DEFAULT_SCOPES.filter((scope) => hasScope(context.caller, scope)),
      parent: context.caller?.token,
    });
    return { token: secret, agentName: name, role, scopes, expiresAt: new Date(until).toISOString() };
  },
});

export const disconnect = operation({
  route: "POST /api/mesh/disconnect",
  summary: "Put the caller's claims in their grace period",
  permission: "write",
  reply: (s) =>
    v.object({ claims: v.array(v.object({ file: v.string(), status: v.literal("grace_period"), expiresAt: s.time })) }),
  async run(_, context) {
    const claims = await context.engine.run(disconnectRule, { actor: callerOf(context).actor });
    return {
      claims: claims.map((claim) => ({
        file: claim.path,
        status: "grace_period",
        expiresAt: meshTime(claim.expires_at),
      })),
    };
  },
});

/** Commas separate the files, unless the whole text is the name of one. */
function filesIn(list: string, { workspace }: Context): string[] {
  const isOneFile = list.includes(",") && isResolved(list) && statOf(join(workspace.root, list));
  return isOneFile ? [list] : list.split(",").flatMap((file) => file.trim() || []);
}

async function claimBy(
  rule: Rule<MeshClaimCommand, MeshGrant>,
  { files, ticketId, estimatedSeconds, allowSubAgents, commitSha }: v.InferOutput<typeof schemas.claimRequest>,
  context: Context,
): Promise<v.InferOutput<typeof schemas.granted>> {
  const { engine, workspace } = context;
  const { actor } = callerOf(context);
  const targets = resolvePaths(workspace, files, API_PATHS);
  refuseGlobs(targets);
  const details = {
    ticket: ticketId,
    allow_sub_agents: allowSubAgents,
    commit_sha: commitSha,
    create: targets.some(({ exists }) => !exists) || undefined,
    worktree: workspace.worktree,
  };
  const durationMs = estimatedSeconds && estimatedSeconds * 1000;
  try {
    const { claims, repeat } = await engine.run(rule, { actor, targets, durationMs, details, needsLedger: true });
    return {
      claims: claims.map((claim, position) => ({
        file: targets[position]?.path ?? claim.path,
        claimedAt: meshTime(claim.claimed_at),
        expiresAt: meshTime(claim.expires_at),
        fence: claim.fence,
      })),
      ticketId,
      nextAction: NEXT_ACTION,
      ...(repeat && { idempotent: true, [repeat]: true }),
    };
  } catch (error) {
    const conflicts = error instanceof KiwiError && error.facts.conflicts;
    throw conflicts ? new FilesHeld(actor, targets, conflicts, engine.now()) : error;
  }
}
