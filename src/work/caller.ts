/** Who asks for an operation on changes, from where, and the claims that it must respect. */
import { join } from "node:path";
import { KiwiError } from "../core/errors.js";
import { keyOf, overlap } from "../core/keys.js";
import type { Claim } from "../core/model.js";
import { describeClaims } from "../core/refusals.js";
import type { Repository } from "../git/repository.js";
import type { Loss } from "../record/losses.js";
import { pathFrom } from "../workspace/stat.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Asker } from "./permission.js";
import { shellWord } from "./selection.js";

export interface ChangesContext {
  workspace: Workspace;
  caller: Asker;
  /** Those in the store. Working agents' lines are not in the way, since a replaced version is kept. */
  claims: { ofOthers(): Promise<Claim[]>; now(): number };
  /** Puts in the history that the caller took others' lines out of these files. */
  log(overwrites: { path: string; holder: string; detail: string; by_outside?: boolean }[]): Promise<unknown>;
  /** Decides between the workspace's repository and a submodule, where no path does. The default is the root. */
  folder?: string;
  /** The options that a command needs to reach this workspace as this caller, such as `--actor`, quoted for a shell. */
  words?: string[];
  env?: NodeJS.ProcessEnv;
}

/** A path as it must be typed in the caller's folder. */
export function wordFor(context: ChangesContext, { top }: Repository, path: string): string {
  const { workspace, folder = workspace.root } = context;
  return shellWord(pathFrom(folder, join(top, path)) || ".");
}

/** Puts in the history that these `holders` of each loss had lines taken out. */
export async function logOverwrites(
  context: ChangesContext,
  repository: Repository,
  losses: Loss[],
  holders: (authors: string[]) => string[],
  by_outside?: true,
): Promise<void> {
  const overwrites = losses.flatMap(({ path, authors, how }) =>
    holders(authors).map((holder) => ({
      path: inWorkspace(context, repository, path),
      holder,
      detail: how,
      by_outside,
    })),
  );
  if (overwrites.length > 0) await context.log(overwrites);
}

function inWorkspace(context: ChangesContext, { top }: Repository, path: string): string {
  return pathFrom(context.workspace.root, join(top, path));
}

/** Throws if a claim on one of these files `blocks`. */
export type ClaimCheck = (paths: string[], blocks: (claim: Claim, path: string) => boolean) => void;

/** Asks for all of others' claims in this copy, which is one small request however many files there are. */
export async function readClaims(context: ChangesContext, repository: Repository): Promise<ClaimCheck> {
  const { claims, workspace } = context;
  const others = await claims.ofOthers();
  return (paths, blocks) => {
    if (others.length === 0) return;
    const keys = paths.map((path) => workspace.fold(inWorkspace(context, repository, path)));
    const conflicts = others.filter((claim) => {
      const key = workspace.fold(keyOf(claim));
      return paths.some((path, index) => blocks(claim, path) && overlap(key, keys[index] ?? ""));
    });
    if (conflicts.length === 0) return;
    const detail = `${describeClaims(conflicts, claims.now())}. Nothing was changed`;
    throw new KiwiError("conflict", "already claimed", { detail, conflicts });
  };
}
