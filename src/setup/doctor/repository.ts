/** Claims name paths and no repository, so two repositories on one server get in each other's way. */
import { performOnce, type ServerAddress } from "../../client/backend.js";
import { operation } from "../../client/operation.js";
import { isCommitId, repositoryAround } from "../../git/repository.js";
import { startGit, tryGit } from "../../git/run.js";
import type { Workspace } from "../../workspace/workspace.js";

export const repository = operation<unknown, { first_commits: string[] }>({
  route: "GET /api/kiwi/repository",
  summary: "Name the served repository by its first commits. There are none outside git or in a shallow clone",
  permission: "read",
  reply: (s) => s.object({ first_commits: s.array(s.string()) }),
  run: async (_, { workspace }) => ({ first_commits: await firstCommits(workspace.root) }),
});

/** True only if both histories are whole, and have no first commit in common. */
export async function servesAnotherRepository(workspace: Workspace, server: ServerAddress): Promise<boolean> {
  if (!server.url || (await firstCommits(workspace.root)).length === 0) return false;
  // An older server has no such route.
  const served = await performOnce(repository, {}, { workspace, server, caller: { actor: "doctor" } }).catch(() => {});
  const theirs = served?.first_commits.filter(isCommitId) ?? [];
  return theirs.length > 0 && theirs.every((id) => tryGit(workspace.root, ["cat-file", "-e", id]) === undefined);
}

async function firstCommits(root: string): Promise<string[]> {
  if (repositoryAround(root)?.top !== root) return [];
  if (tryGit(root, ["rev-parse", "--is-shallow-repository"])?.trim() !== "false") return [];
  const { stdout } = await startGit(root, ["rev-list", "--max-parents=0", "--branches", "--remotes"]);
  return String(stdout).split("\n").filter(isCommitId);
}
