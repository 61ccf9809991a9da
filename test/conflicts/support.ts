import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { everyConflict } from "../../src/conflicts/conflicts.js";
import { repositoryAround } from "../../src/git/repository.js";
import { cleanEnv, git, scratch } from "../support/scratch.js";

export const numbered = (count: number, name = "line") =>
  Array.from({ length: count }, (_, n) => `${name} ${n + 1}\n`).join("");

export function addWorktree(root: string, branch: string, start = "HEAD") {
  const top = join(scratch(), branch);
  git(root, "worktree", "add", "-q", "-b", branch, top, start);
  return top;
}

export function replace(top: string, path: string, old: string, fresh: string) {
  const text = fs.readFileSync(join(top, path), "utf8");
  if (!text.includes(old)) throw new Error(`${path} lacks ${old}`);
  fs.writeFileSync(join(top, path), text.replace(old, fresh));
}

export function commitAll(top: string, message = "work") {
  git(top, "add", "-A");
  git(top, "commit", "-q", "--allow-empty", "-m", message);
}

export const conflictsIn = (top: string, sides = false) =>
  everyConflict(repositoryAround(top)!, { env: cleanEnv(), sides });

/** Commits all that is in both, merges for real, and gives the files that git leaves unmerged. */
export function mergeForReal(ours: string, theirs: string) {
  for (const top of [ours, theirs]) commitAll(top);
  const other = git(theirs, "rev-parse", "HEAD").trim();
  const { status } = spawnSync("git", ["merge", "--no-commit", "--no-ff", other], { cwd: ours, env: cleanEnv() });
  const unmerged = git(ours, "diff", "--name-only", "--diff-filter=U", "-z").split("\0").filter(Boolean);
  return { isClean: status === 0, paths: [...new Set(unmerged.map((path) => path.replace(/~\w+$/, "")))].sort() };
}

/** Every file under these folders with its content, apart from kiwi's own. */
export function everyFile(...folders: string[]) {
  return folders.flatMap((folder) =>
    (fs.readdirSync(folder, { recursive: true }) as string[])
      .filter((name) => !/(^|[\\/])\.?kiwi([\\/]|$)/.test(name))
      .sort()
      .map((name) => {
        const file = join(folder, name);
        return [file, fs.lstatSync(file).isFile() ? fs.readFileSync(file, "base64") : ""];
      }),
  );
}
