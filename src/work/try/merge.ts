/** `kiwi try --merge`: merges branches into a tree, each with the uncommitted work of the worktree that has it. */
import { sidesOf, uncommittedPaths } from "../../conflicts/pairs.js";
import { Trial } from "../../conflicts/trial.js";
import { badInput, KiwiError } from "../../core/errors.js";
import { branchOf, type Repository, worktreesOf } from "../../git/repository.js";
import { tryGit } from "../../git/run.js";
import { listOf } from "../selection.js";
import { differences } from "../share-tree.js";
import type { PrivateFolder } from "./folder.js";

export function mergeBranches(
  repository: Repository,
  { scratch, checkout }: PrivateFolder,
  start: { head: string | undefined; tree: string },
  branches: string[],
): string {
  const { head } = start;
  if (!head) throw badInput("cannot merge", "this branch has no commit yet");
  const options = { env: checkout.options.env, fetches: true };
  const here = { worktree: { ...repository, missing: false }, head, merging: [] };
  const trial = new Trial(scratch, here, options);
  const others = sidesOf(worktreesOf(repository)).filter(({ worktree }) => worktree.gitFolder !== repository.gitFolder);
  let { tree } = start;
  let parents = [head];
  for (const branch of branches) {
    const side = others.find(({ worktree }) => branchOf(worktree) === branch.replace(/^(?:refs\/)?heads\//, ""));
    const theirs = side
      ? trial.snapshots([{ side, paths: uncommittedPaths(side.worktree, options) }])[0]
      : tryGit(
          repository.top,
          ["rev-parse", "--verify", "-q", "--end-of-options", `${branch}^{commit}`],
          options,
        )?.trim();
    if (!theirs) throw new KiwiError("not_found", "branch not found", { detail: `there is no branch ${branch}` });
    const [ours = ""] = trial.commits([{ parents, changes: [`M 040000 ${tree} ""`] }]);
    trial.prepare(
      here,
      differences(checkout, ours, theirs).map(({ path }) => path),
    );
    const [merge] = trial.merge([[ours, theirs]]);
    const paths = merge?.conflicts.map(({ path }) => path) ?? [];
    if (!merge || paths.length > 0) {
      throw new KiwiError("conflict", `${branch} does not merge`, {
        detail: `it conflicts in ${listOf(paths)}. The command was not run`,
      });
    }
    [tree, parents] = [merge.tree, [ours, theirs]];
  }
  return tree;
}
