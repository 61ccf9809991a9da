/** Pairs of worktrees of which kiwi cannot tell whether they conflict, and why. */
import { basename, join } from "node:path";
import { badInput } from "../core/errors.js";
import { branchOf, type Repository, type Worktree } from "../git/repository.js";
import { git } from "../git/run.js";
import type { UncomparedPair } from "../work/api.js";
import { readText } from "../workspace/stat.js";
import { labelOf, type Options, type Side } from "./pairs.js";

export function uncompared([a, b]: [Side, Side], reason: string): UncomparedPair {
  return { branches: [labelOf(a), labelOf(b)], worktrees: [a.worktree.name ?? null, b.worktree.name ?? null], reason };
}

export function cannotTell({ branches, reason }: UncomparedPair): string {
  return `cannot tell whether ${branches.join(" and ")} conflict: ${reason}`;
}

/** Where history is cut off above the commits that two sides share, their real merge base may lie behind the cut. */
export function checkHistory({ top, commonFolder }: Repository, couples: [Side, Side][], options: Options): void {
  const cuts = new Set(readText(join(commonFolder, "shallow"))?.match(/\w+/g));
  if (cuts.size === 0) return;
  for (const [a, b] of couples.filter(([a, b]) => a.head !== b.head)) {
    const own = git(top, ["rev-list", "--left-right", `${a.head}...${b.head}`, "--"], options).match(/[<>]\w+/g) ?? [];
    const haveParted = new Set(own.map((line) => line[0])).size === 2;
    if (haveParted && own.some((line) => cuts.has(line.slice(1)))) {
      throw badInput("this shallow clone lacks the history in which they parted", "git fetch --unshallow gets it");
    }
  }
}

/** After `git init --separate-git-dir`, nothing leads from a linked worktree to the main checkout. */
export function withHiddenMain(worktrees: Worktree[], sides: Side[], options: Options): UncomparedPair[] {
  const folder = worktrees[0]?.commonFolder;
  if (!folder || worktrees.some(({ name }) => name === undefined)) return [];
  if (git(folder, ["--git-dir=.", "rev-parse", "--is-bare-repository"], options).trim() === "true") return [];
  const main = branchOf({ top: folder, gitFolder: folder, commonFolder: folder }) ?? `${basename(folder)} (detached)`;
  return sides.map((side) => ({
    branches: [labelOf(side), main],
    worktrees: [side.worktree.name ?? null, null],
    reason: "git does not record where the main checkout is: run kiwi conflicts there",
  }));
}
