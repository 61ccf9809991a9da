/** Does to git's index what `git mv` does, for any number of moves in one step. */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { badInput } from "../../errors.js";
import { foldersAbove } from "../../rules/keys.js";
import { upwardsFrom } from "../../workspace/stat.js";
import type { ResolvedMove } from "./plan.js";

const SUBMODULE_MODE = "160000";
/** git tries every pathspec on every entry, and a command line has a limit. Past this, all entries are listed. */
const MOST_PATHSPEC_LENGTH = 4000;

/** Input for `git update-index --index-info`, to make the change and to take it back. */
export interface IndexChange {
  repository: string;
  forward: string;
  backward: string;
}

/** One change for each repository that tracks something which moves. Changes nothing yet. */
export function planIndexChanges(moves: ResolvedMove[]): IndexChange[] {
  const byRepository = new Map<string, Map<string, string | undefined>>();
  for (const { from, to } of moves) {
    const repository = repositoryOf(from.file);
    if (!repository) continue;
    const inside = (file: string): string => relative(repository, file).replaceAll(sep, "/");
    const renames = byRepository.get(repository) ?? new Map();
    renames.set(inside(from.file), repositoryOf(to.file) === repository ? inside(to.file) : undefined);
    byRepository.set(repository, renames);
  }
  return [...byRepository].map(([repository, renames]) => planIn(repository, renames)).filter(({ forward }) => forward);
}

export function updateIndex(repository: string, entries: string): void {
  git(repository, ["update-index", "-z", "--index-info"], entries);
  // Without this, git would take the moved files for changed until it next looks at them.
  spawnSync("git", ["update-index", "-q", "--refresh"], { cwd: repository, stdio: "ignore" });
}

function planIn(repository: string, renames: Map<string, string | undefined>): IndexChange {
  const before: string[] = [];
  const after: string[] = [];
  const sources = [...renames.keys()];
  const pathspecs = sources.join(" ").length < MOST_PATHSPEC_LENGTH ? sources : [];
  for (const entry of git(repository, ["--literal-pathspecs", "ls-files", "--stage", "-z", "--", ...pathspecs]).split(
    "\0",
  )) {
    const tab = entry.indexOf("\t");
    const path = entry.slice(tab + 1);
    const source = [path, ...foldersAbove(path)].find((candidate) => renames.has(candidate));
    if (source === undefined) continue;
    if (entry.startsWith(SUBMODULE_MODE)) throw badInput("cannot move", `${path} is a submodule: use git mv`);
    if (entry[tab - 1] !== "0") throw badInput("cannot move", `${path} has a merge conflict: resolve it first`);
    const destination = renames.get(source);
    before.push(entry);
    if (destination !== undefined) after.push(entry.slice(0, tab + 1) + destination + path.slice(source.length));
  }
  // Mode 0 removes an entry.
  const swap = (removed: string[], added: string[]): string =>
    [...removed.map((entry) => entry.replace(/^\d+/, "0")), ...added].map((entry) => `${entry}\0`).join("");
  return { repository, forward: swap(before, after), backward: swap(after, before) };
}

function repositoryOf(file: string): string | undefined {
  return [...upwardsFrom(dirname(file))].find((folder) => fs.existsSync(join(folder, ".git")));
}

function git(cwd: string, args: string[], input?: string): string {
  const { error, status, stdout, stderr } = spawnSync("git", args, {
    cwd,
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 31,
  });
  if (status !== 0) throw new Error(`git ${args[0]} failed: ${stderr?.trim().split("\n")[0] || error?.message}`);
  return stdout;
}
