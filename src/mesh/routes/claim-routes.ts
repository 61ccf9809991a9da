import * as v from "valibot";
import { excludes } from "../../core/actors.js";
import { badInput, KiwiError } from "../../core/errors.js";
import { LIMITS } from "../../core/limits.js";
import type { Claim, Target } from "../../core/model.js";
import { conflictsWith } from "../../core/queries.js";
import type { Rule } from "../../core/rule.js";
import { HTTP_PATHS } from "../../server/admitted-claims.js";
import { validate } from "../../server/input.js";
import type { Route } from "../../server/route.js";
import { type PathStyle, resolvePath, resolvePaths, takenLiterally } from "../../workspace/paths.js";
import { begin, type MeshClaimCommand, type MeshGrant, meshClaim } from "../rules/claim.js";
import { meshRelease, releaseIfAllHeld } from "../rules/release.js";
import { isStale } from "../rules/stale.js";
import { FilesHeld, meshTime } from "./conflicts.js";
import { type MeshCall, meshRoute } from "./route.js";
import * as schemas from "./schemas.js";

/** For asking about or releasing a file, which may be gone. */
const PAST_PATHS: PathStyle = { slashIsRoot: "always" };

const NEXT_ACTION =
  "The files are yours until expiresAt; claim them again for more time. " +
  "Report with POST /api/mesh/ledger (type PROGRESS) as you go, and finish with POST /api/mesh/handoff.";

const checked = v.object({ files: schemas.files });

export const claimRoutes: Route[] = [
  meshRoute({
    method: "POST",
    path: "/api/mesh/claim",
    summary: "Claim or renew 1 to 20 files, all or none",
    scope: "write:claim",
    pace: "claim",
    input: schemas.claimRequest,
    data: schemas.granted,
    handle: (body, call) => claimBy(meshClaim, body, call),
  }),
  meshRoute({
    method: "POST",
    path: "/api/mesh/begin",
    summary: "Claim files and start a ticket, or do neither",
    scope: "write:claim",
    pace: "claim",
    input: v.object({ ...schemas.claimRequest.entries, ticketId: schemas.ticketId }),
    data: schemas.granted,
    handle: (body, call) => claimBy(begin, body, call),
  }),
  meshRoute({
    method: "GET",
    path: "/api/mesh/claim/check",
    summary: "Say whether files are free",
    scope: "read:board",
    input: v.object({ files: v.pipe(v.string(), v.description("1 to 20 paths, with commas between them.")) }),
    data: v.object({ files: v.array(schemas.availability) }),
    handle: async (_, { request, service, caller }) => {
      const listed = (request.query().files ?? []).flatMap((list) => list.split(",")).map((file) => file.trim());
      const { files } = validate(checked, { files: listed.filter(Boolean) }, "invalid query");
      const targets = files.map((file) => resolvePath(service.workspace, file, PAST_PATHS));
      return service.engine.look((view, now) => ({
        files: targets.map((target) =>
          availability(target, conflictsWith(view, undefined, [target], now), caller.actor, now),
        ),
      }));
    },
  }),
  meshRoute({
    method: "POST",
    path: "/api/mesh/release",
    summary: "Release the caller's claims that hold any of these files, or all of them",
    scope: "write:claim",
    pace: "release",
    input: v.object({ files: v.optional(schemas.fileList(LIMITS.pathsPerRequest)), all: v.optional(v.literal(true)) }),
    data: v.object({ released: v.array(v.string()) }),
    handle: async ({ files, all }, call) => {
      if (!files === !all) throw badInput("invalid body", "send either files or all: true");
      return { released: await release(files, call) };
    },
  }),
];

async function claimBy(
  rule: Rule<MeshClaimCommand, MeshGrant>,
  { files, ticketId, estimatedSeconds, allowSubAgents, commitSha }: v.InferOutput<typeof schemas.claimRequest>,
  { service, caller }: MeshCall,
): Promise<v.InferOutput<typeof schemas.granted>> {
  const { actor } = caller;
  const { workspace } = service;
  const targets = resolvePaths(workspace, files, HTTP_PATHS);
  const create = targets.some(({ exists }) => !exists) || undefined;
  const details = {
    ticket: ticketId,
    allow_sub_agents: allowSubAgents,
    commit_sha: commitSha,
    create,
    worktree: workspace.worktree,
  };
  const durationMs = estimatedSeconds && estimatedSeconds * 1000;
  try {
    const { claims, repeat } = await service
      .engineFor(caller)
      .run(rule, { actor, targets, durationMs, details, needsLedger: true });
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
    throw conflicts ? new FilesHeld(actor, targets, conflicts, service.engine.now()) : error;
  }
}

async function release(files: string[] | undefined, { service, caller }: MeshCall): Promise<string[]> {
  const { actor } = caller;
  const engine = service.engineFor(caller);
  if (!files) return engine.run(meshRelease, { actor, targets: "all" as const });
  // A path as its claim shows it releases that claim, even if a link has since taken the file's place.
  const literal = takenLiterally(service.workspace, files);
  const released = literal && (await engine.run(releaseIfAllHeld, { actor, targets: literal }));
  return released ?? engine.run(meshRelease, { actor, targets: resolvePaths(service.workspace, files, PAST_PATHS) });
}

/** Where several claims touch the file, one that keeps the caller out comes first, and then the latest. */
function availability(
  { path: file }: Target,
  claims: Claim[],
  actor: string,
  now: number,
): v.InferOutput<typeof schemas.availability> {
  const claim = claims.findLast((each) => excludes(each.claimed_by, { actor })) ?? claims.at(-1);
  if (!claim) return { file, available: true };
  return {
    file,
    available: false,
    claimant: claim.claimed_by,
    isSelf: claim.claimed_by === actor,
    isStale: isStale(claim, now),
    claimedAt: meshTime(claim.claimed_at),
    expiresAt: meshTime(claim.expires_at),
    status: claim.status ?? "active",
  };
}
