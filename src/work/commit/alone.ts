/** `kiwi commit --alone`: the hooks before a commit run in a private folder that has only the commit's tree. */
import { KiwiError } from "../../core/errors.js";
import { entriesOf, git, gitBytes } from "../../git/run.js";
import { listOf } from "../selection.js";
import { type Filling, type FolderOptions, withPrivateFolder } from "../try/folder.js";
import type { CommitContext } from "./context.js";
import type { GitCommit } from "./git-commit.js";

export interface RanAlone {
  message: string;
  /** What the hooks staged, as a formatter does. It has yet to reach the checkout. */
  patch: Buffer;
  paths: string[];
}

export function runHooksAlone(
  context: CommitContext,
  commit: GitCommit,
  request: Pick<Filling, "tree" | "differing"> & FolderOptions & { draft: Buffer },
): Promise<RanAlone> {
  const { tree, draft } = request;
  return withPrivateFolder(context, request, async (folder) => {
    const { warnings, explainFailure } = await folder.fill({ ...request, hooks: commit.hooksFolder });
    const { top } = folder;
    const env = folder.environment();
    const namesFrom = (args: string[]): string[] => entriesOf(git(top, [...args, "--name-only", "-z"], { env }));
    const place = { top, env, hooksFolder: folder.redirect.path(commit.hooksFolder) ?? commit.hooksFolder };
    const prepared = await commit.prepare(tree, draft, place).catch((error) => {
      if (!(error instanceof KiwiError) || error.code !== "conflict") throw error;
      const changed = namesFrom(["diff", tree]);
      const notes = [
        error.facts.detail,
        ...explainFailure(),
        ...warnings,
        changed.length > 0 && `its changes to ${listOf(changed)} stayed in the private folder. Make them here`,
      ];
      throw new KiwiError("conflict", error.summary, { detail: notes.filter(Boolean).join("; ") });
    });
    folder.slot.renew();
    folder.slot.lost.throwIfAborted();
    const compare = ["diff-tree", "-r", "--no-renames", tree, prepared.tree];
    // With little context, it also applies close to another's lines.
    const patch = gitBytes(top, [...compare, "--binary", "-U1"], { env });
    return { message: prepared.message, patch, paths: patch.length > 0 ? namesFrom(compare) : [] };
  });
}
