import { actorName } from "../core/actors.js";
import type { ClaimCommand } from "../core/claim.js";
import { leaseMs } from "../core/duration.js";
import { badInput } from "../core/errors.js";
import { isMoveGuard } from "../core/holds.js";
import { resourceTarget } from "../core/keys.js";
import { LIMITS } from "../core/limits.js";
import type { Claim, Move, Target } from "../core/model.js";
import type { MoveCommand } from "../core/move.js";
import type { ReleaseCommand } from "../core/release.js";
import {
  type PathStyle,
  refuseGlobs,
  resolvePastPaths,
  resolvePaths,
  targetAt,
  targetsAt,
  uniqueByKey,
  withLinksKept,
} from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Context, callerOf } from "./operation.js";

export interface Targets {
  paths?: string[];
  resources?: string[];
}

export interface ClaimRequest extends Targets {
  /** Those of `paths` that do not exist where they were resolved. */
  missing?: string[];
  lease_duration?: string;
  note?: string;
  create?: boolean;
  here?: boolean;
  /** An automatic claim, as a hook takes. */
  auto?: boolean;
  wait?: string;
  keep_place?: boolean;
  fence?: number;
  hold?: string;
}

export interface ClaimReply {
  claims: Claim[];
  resources?: Claim[];
}

export interface ReleaseRequest extends Targets {
  all?: boolean;
  hold?: string;
  force?: boolean;
  by?: string;
  fence?: number;
}

export interface ReleaseReply {
  released: string[];
  resources?: string[];
}

/** KiwiFS answers 404 for any path that is missing, and so for a glob. */
export function resolveClaim(
  input: ClaimRequest,
  workspace: Workspace,
  style: PathStyle,
  isKiwiFs: boolean,
): ClaimRequest {
  const resolved = resolvePaths(workspace, input.paths ?? [], style);
  // A renewal or a move may name a file that really has a `*` in its name, and that is not there at the moment.
  const isLiteral = input.fence !== undefined || isMoveGuard(input.hold);
  if (!isLiteral && (input.create || !isKiwiFs)) refuseGlobs(resolved);
  const elsewhere = input.here && resolved.find(({ top }) => top !== workspace.root);
  if (elsewhere) throw badInput("path is in another working copy", `to claim it only there, run in ${elsewhere.top}`);
  const missing = resolved.filter(({ exists }) => !exists).map(({ path }) => path);
  return Object.assign({}, input, { paths: resolved.map(({ path }) => path), missing });
}

export function withPastPaths<Input extends { paths?: string[] }>(
  input: Input,
  workspace: Workspace,
  style: PathStyle,
): Input {
  return { ...input, paths: input.paths && resolvePastPaths(workspace, input.paths, style).map(({ path }) => path) };
}

export function withHeldPaths<Input extends { paths?: string[] }>(
  input: Input,
  workspace: Workspace,
  style: PathStyle,
): Input | undefined {
  const paths = input.paths && withLinksKept(workspace, input.paths, style);
  return paths && { ...input, paths };
}

export function pastPath(path: string | undefined, workspace: Workspace, style: PathStyle): string | undefined {
  return path && resolvePastPaths(workspace, [path], style)[0]?.path;
}

export function targetsOf({ paths = [], resources = [] }: Targets, { workspace }: Context): Target[] {
  if (paths.length + resources.length === 0) throw badInput("paths is required");
  return uniqueByKey([...paths.map((path) => targetAt(workspace, path)), ...resources.map(resourceTarget)]);
}

export function claimCommand(request: ClaimRequest, context: Context): ClaimCommand {
  const { note, create, here, auto, fence, hold } = request;
  const { workspace, origin } = context;
  if (note && [...note].length > LIMITS.noteLength) {
    throw badInput("note is too long", `the limit is ${LIMITS.noteLength} characters`);
  }
  if (fence !== undefined && !Number.isSafeInteger(fence)) throw badInput("invalid fence", "expected a whole number");
  const missing = targetsAt(workspace, request.missing ?? []);
  // In Node 20, an object that starts with a spread and then grows is slow to make and to read.
  const { actor, asFamily } = callerOf(context);
  return {
    actor,
    asFamily,
    // A plain HTTP caller names no copy, so its claim on all copies must not seem to be made in the server's.
    copy: context.isOriginAssumed && !here && !auto && !isMoveGuard(hold) ? undefined : origin.copy,
    targets: targetsOf(request, context),
    // Renewing one grant says nothing about its file, which the holder may have deleted.
    missing: create || fence !== undefined ? undefined : missing,
    durationMs: leaseMs(request.lease_duration, hold ? 1000 : workspace.config.minLeaseMs),
    atLeast: !request.lease_duration,
    details: { note, create: (create && missing.length > 0 && !hold) || undefined, worktree: origin.worktree },
    here,
    auto,
    fence,
    hold,
  };
}

export function releaseCommand(request: ReleaseRequest, context: Context): ReleaseCommand {
  const { paths, resources, all, force, fence, hold } = request;
  if (all && (paths || resources)) throw badInput("invalid body", "send paths or all, not both");
  const by = request.by === undefined ? undefined : actorName(request.by);
  const isAll = all || (by !== undefined && !paths && !resources);
  const { actor, asFamily, copy } = callerOf(context);
  return { actor, asFamily, copy, targets: isAll ? "all" : targetsOf(request, context), force, by, fence, hold };
}

export function moveTargetsOf(moves: Move[], { workspace }: Context): MoveCommand["moves"] {
  return moves.map(({ from, to }) => ({ from: targetAt(workspace, from), to: targetAt(workspace, to) }));
}
