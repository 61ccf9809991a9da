/** After a tool has changed files, tells its agent and the other side's of a conflict with another worktree. */
import { type Repository, worktreesOf } from "../git/repository.js";
import { findOverlaps } from "./overlaps.js";
import { type Options, type Side, sidesOf, withBases } from "./pairs.js";

const GIT_TIMEOUT_MS = 3000;

/** It is only advice, so it never fails: `kiwi conflicts` shows whatever stops it. */
export async function announceConflicts(
  repository: Repository,
  actor: string,
  paths: string[],
  env?: NodeJS.ProcessEnv,
): Promise<void> {
  if (paths.length === 0) return;
  const options: Options = { env, timeout: GIT_TIMEOUT_MS };
  try {
    const sides = sidesOf(worktreesOf(repository));
    const here = sides.find(({ worktree }) => worktree.gitFolder === repository.gitFolder);
    if (!here) return;
    const couples = sides.filter((side) => side !== here).map((side): [Side, Side] => [here, side]);
    const overlaps = findOverlaps(withBases(repository.top, couples, options), paths, options);
    if (overlaps.length > 0) (await import("./announce.js")).announce(overlaps, { actor, paths, sides }, options);
  } catch {}
}
