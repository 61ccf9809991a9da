/** Finds the commit at which `git pull --rebase` would end. It changes only the fetched refs. */
import fs from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { badInput, KiwiError } from "../../core/errors.js";
import { branchOf, headOf, type Repository } from "../../git/repository.js";
import { entriesOf, type GitResult, git, gitFailure, startGit, tryGit } from "../../git/run.js";
import { groupBy } from "../../maps.js";
import { keepMakers, makersOf } from "../../sessions/makers.js";
import { readText, statOf } from "../../workspace/stat.js";
import type { PullOptions } from "../api.js";
import type { CommitContext } from "../commit/context.js";
import { listWithAuthors } from "../selection.js";
import type { GitContext } from "../share-tree.js";

/** No file is checked out but those that say how to merge. No hook runs, and no other ref moves. */
const IN_SCRATCH = [
  `core.hooksPath=${devNull}`,
  "core.sparseCheckout=true",
  "core.sparseCheckoutCone=false",
  "core.fsmonitor=",
  "core.splitIndex=false",
  "index.sparse=false",
  "submodule.recurse=false",
  "rebase.updateRefs=false",
  "rebase.autoSquash=false",
  "rerere.enabled=false",
  "maintenance.auto=false",
  "gc.auto=0",
].flatMap((setting) => ["-c", setting]);

export interface Upstream {
  commit: string;
  /** Where the branch forked from upstream as that was before the fetch. It matters after a forced push. */
  forkPoint?: string;
}

export async function fetchUpstream(
  context: Repository & GitContext,
  { remote, branch }: PullOptions,
): Promise<Upstream> {
  const { top, options } = context;
  const words = [remote, branch].filter((word) => word !== undefined);
  if (
    words.some((word) => typeof word !== "string" || !/^[^-\0][^\0]*$/.test(word)) ||
    (branch && !remote) ||
    branch?.includes(":")
  )
    throw badInput("invalid remote or branch", "give a remote, and perhaps one of its branches");
  const tracking =
    branch === undefined ? "@{upstream}" : `refs/remotes/${remote}/${branch.replace(/^(?:refs\/)?heads\//, "")}`;
  const forkPoint = tryGit(top, ["merge-base", "--fork-point", tracking, "HEAD"], options)?.trim();
  const args = ["fetch", "--quiet", ...words];
  const result = await startGit(top, args, { ...options, writes: true });
  if (result.status !== 0)
    throw new KiwiError("unavailable", "cannot fetch", { detail: gitFailure(args, result).message });
  const fetched = [...(readText(join(context.gitFolder, "FETCH_HEAD")) ?? "").matchAll(/^(\w+)\t\t/gm)];
  if (fetched.length === 1)
    return { commit: git(top, ["rev-parse", `${fetched[0]?.[1]}^{commit}`], options).trim(), forkPoint };
  const lacks = `${branchOf(context) ?? "a detached HEAD"} has ${fetched.length > 0 ? "several upstream branches" : "no upstream branch there"}`;
  throw badInput("nothing to pull from", `${lacks}. Name one: kiwi pull REMOTE BRANCH`);
}

/** Upstream's commit, with any local commits rebased on it. */
export async function rebasedOn(context: CommitContext, { commit, forkPoint }: Upstream): Promise<string> {
  const { top, options } = context;
  const head = headOf(context);
  const isAncestor = (older: string, newer: string): boolean =>
    tryGit(top, ["merge-base", "--is-ancestor", older, newer], options) !== undefined;
  if (!head || isAncestor(head, commit)) return commit;
  // As in git, a fork point counts only if it is later than the last commit that both sides have.
  const since = forkPoint && !isAncestor(forkPoint, commit) ? forkPoint : commit;
  const hasMerges = (): boolean => git(top, ["rev-list", "-1", "--merges", `${commit}..${head}`], options) !== "";
  if (since === commit && isAncestor(commit, head) && !hasMerges()) return head;

  const run = scratchCopy(context, head);
  const ask = async (...args: string[]): Promise<string> => {
    const result = await run(args);
    if (result.status !== 0) throw gitFailure(args, result);
    return result.stdout.toString();
  };
  await ask("update-ref", "--no-deref", "HEAD", head);
  await ask("read-tree", "-m", "-u", "HEAD");
  const args = ["rebase", "--merge", "--no-autostash", "--onto", commit, since];
  const result = await run(args);
  if (result.status === 0) {
    const tip = (await ask("rev-parse", "HEAD")).trim();
    keepMakers(context, rewritten(context, `${since}..${head}`, `${commit}..${tip}`));
    return tip;
  }
  const paths = new Set(entriesOf(await ask("ls-files", "-z", "--unmerged")).map((line) => line.replace(/^.*?\t/, "")));
  if (paths.size === 0) throw gitFailure(args, result);
  const [id = "", name = "", subject] = (
    await ask("log", "-1", "--format=%H%n%an%n%s", "--no-show-signature", "REBASE_HEAD")
  ).split("\n");
  const makers = makersOf(context, [id]).map(({ actor }) => actor);
  const files = [...paths].map((path) => ({ path, authors: makers.length > 0 ? makers : [name] }));
  throw new KiwiError("conflict", "a local commit conflicts with upstream", {
    detail: `${id.slice(0, 7)} (${subject}), in ${listWithAuthors(files)}. Nothing was changed. Once everyone has committed, resolve it with git pull --rebase`,
    files,
  });
}

/** Each rebased commit's new id, by its old one. A rebase keeps the author, date and subject, and may drop commits. */
function rewritten({ top, options }: GitContext, before: string, after: string): Map<string, string> {
  const list = (range: string): Map<string, { id: string; key: string }[]> => {
    const args = ["log", "-z", "--no-show-signature", "--topo-order", "--format=%H %at %ae %s", range];
    const commits = entriesOf(git(top, args, options)).map((line) => ({
      id: line.slice(0, line.indexOf(" ")),
      key: line.slice(line.indexOf(" ")),
    }));
    return groupBy(commits, ({ key }) => key);
  };
  const made = list(after);
  return new Map(
    [...list(before)].flatMap(([key, old]) => {
      const alike = made.get(key) ?? [];
      return alike.length === old.length ? old.map(({ id }, at) => [id, alike[at]?.id ?? id] as const) : [];
    }),
  );
}

/** Runs git in a worktree that the repository does not list, so that a kill leaves nothing to prune. */
function scratchCopy(
  { scratch, gitFolder, commonFolder, options }: CommitContext,
  head: string,
): (args: string[]) => Promise<GitResult> {
  const [folder, top] = [join(scratch, "git"), join(scratch, "files")];
  const hasReftable = statOf(join(commonFolder, "reftable"));
  for (const each of [top, join(folder, "info"), ...(hasReftable ? [join(folder, "reftable")] : [])])
    fs.mkdirSync(each, { recursive: true });
  fs.writeFileSync(join(folder, "commondir"), `${commonFolder}\n`);
  fs.writeFileSync(join(folder, "HEAD"), hasReftable ? "ref: refs/heads/.invalid\n" : `${head}\n`);
  fs.writeFileSync(join(folder, "info", "sparse-checkout"), ".gitattributes\n");
  // A worktree may have its own name and signing key.
  const settings = readText(join(gitFolder, "config.worktree"));
  if (settings) fs.writeFileSync(join(folder, "config.worktree"), settings);
  const extraEnv = { GIT_DIR: folder, GIT_WORK_TREE: top, GIT_LFS_SKIP_SMUDGE: "1", GIT_EDITOR: ":" };
  return (args) => startGit(top, [...IN_SCRATCH, ...args], { ...options, extraEnv, writes: true });
}
