import { sep } from "node:path";
import { COMMIT, commit, noteStaging } from "./commit.js";
import { APPLY_VALUES, apply } from "./diffs.js";
import type { Text } from "./forecast.js";
import { type Options, readOptions, type Syntax } from "./options.js";
import type { Program } from "./programs.js";
import { type Change, Repository } from "./repository.js";
import { UNKNOWN } from "./scope.js";
import { move } from "./transfers.js";

const GLOBAL: Syntax = { values: "C c git-dir work-tree namespace config-env", ordered: true };
const LONG = { force: "f", "dry-run": "n", staged: "S", message: "m", source: "s", exclude: "e" };
/** Subcommands that print paths, with only such options as make them neither write nor run anything. */
const LISTING =
  /^(?:rev-parse\0--show-toplevel|ls-files|diff\0--name-only)(?:\0(?:[^-\0][^\0]*|-[-zmo]|--(?:cached|staged|modified|others|exclude-standard|relative|diff-filter=\w+)))*$/;

type Subcommand = (options: Options, repository: Repository, input: Text | undefined) => void;

/** Each subcommand with its options that take a value. */
const SUBCOMMANDS = new Map<string, [values: string, Subcommand]>([
  ["add", ["", add]],
  ["apply", [APPLY_VALUES, apply]],
  ["checkout", ["b B orphan", checkout]],
  ["clean", ["e", clean]],
  ["commit", ["", commit]],
  ["merge", ["m s X", integrate("merge")]],
  ["mv", ["", moveTracked]],
  ["pull", ["s X", integrate("pull")]],
  ["rebase", ["s X x onto", integrate("rebase")]],
  ["reset", ["", reset]],
  ["restore", ["s", restore]],
  ["rm", ["", removeTracked]],
  ["stash", ["m", stash]],
  ["switch", ["c C orphan", switchBranch]],
  ["worktree", ["", worktree]],
]);

export const git: Program = (args, outer, input) => {
  const global = readOptions(args, GLOBAL);
  const [name = "", ...rest] = global.operands;
  const [values, run] = SUBCOMMANDS.get(name) ?? [];
  outer.forecast.ranUnknownProgram = true;
  // To `commit`, `-n` is no dry run.
  const options = readOptions(rest, name === "commit" ? COMMIT : { values, long: LONG });
  const isListing = LISTING.test(global.operands.join("\0"));
  if (!run && !isListing) return;
  if (options.has("h", "help", name === "commit" ? "dry-run" : "n", "pathspec-from-file")) return;
  const scope = global.all("C").reduce((inner, folder) => inner.subshell(folder || "."), outer.subshell());
  // `-c` is never passed on: a setting can name a program, and nobody has approved this command yet.
  const passed = ["git-dir", "work-tree"].flatMap((key) => global.all(key).map((value) => `--${key}=${value}`));
  if (global.has("literal-pathspecs")) passed.push("--literal-pathspecs");
  const repository = new Repository(scope, passed);
  if (!run) return () => repository.output(global.operands) ?? UNKNOWN;
  noteStaging(name, options, repository);
  return run(options, repository, input);
};

const isUnstaged = ({ code }: Change): boolean => code[1] !== " ";
const pathsOf = (changes: Change[]): string[] => changes.map(({ path }) => path);

function discard(command: string, paths: string[], { scope }: Repository): void {
  if (paths.length > 0) scope.forecast.add({ kind: "discard", paths: [...new Set(paths)], command, byName: false });
}

function addedEarlier({ scope }: Repository): string[] {
  return scope.forecast.gitAdds.flatMap((list) => list());
}

function discardAll(command: string, repository: Repository): void {
  discard(command, [...pathsOf(repository.status([])), ...addedEarlier(repository)], repository);
}

function add(options: Options, repository: Repository): void {
  const pathspecs = options.operands.length === 0 && options.has("A", "all") ? [":/"] : options.operands;
  if (pathspecs.length === 0 || options.has("u", "update")) return;
  repository.scope.forecast.gitAdds.push(() => repository.files(pathspecs, ["--others", "--exclude-standard"]));
}

function reset(options: Options, repository: Repository): void {
  if (options.has("hard")) discardAll("git reset --hard", repository);
}

function integrate(name: string): Subcommand {
  return (options, repository) => {
    // Giving up on a rebase or on one of its commits is a hard reset. Giving up on a merge keeps other changes.
    const flag = (name === "rebase" ? ["autostash", "abort", "skip"] : ["autostash"]).find((each) => options.has(each));
    if (flag) discardAll(`git ${name} --${flag}`, repository);
  };
}

/** Without force, git itself refuses to remove a worktree that has changes. */
function worktree(options: Options, { scope }: Repository): void {
  const [action, folder] = options.operands;
  if (action !== "remove" || !options.has("f") || !scope.forecast.exists(scope.path(`${folder}/.git`))) return;
  const removed = new Repository(scope.subshell(folder), []);
  discard("git worktree remove", pathsOf(removed.status([], ["-uall"])), removed);
}

function switchBranch(options: Options, repository: Repository): void {
  if (options.has("f", "discard-changes")) discardAll("git switch --discard-changes", repository);
}

function checkout(options: Options, repository: Repository): void {
  const { operands, dashesAt } = options;
  const [first] = operands;
  const hasSource = dashesAt === undefined ? first !== undefined && repository.isRevision(first) : dashesAt > 0;
  const pathspecs = operands.slice(hasSource ? 1 : 0);
  // A lone word that is neither a revision nor a file may be a remote's branch.
  const namesBranch = (): boolean =>
    dashesAt === undefined && operands.length === 1 && repository.files(operands).length === 0;
  if (options.has("f") && (pathspecs.length === 0 || namesBranch())) {
    discardAll("git checkout --force", repository);
  } else if (pathspecs.length > 0) {
    const lost = repository.status(pathspecs).filter(hasSource ? ({ code }) => code[0] !== "A" : isUnstaged);
    discard("git checkout", pathsOf(lost), repository);
    if (hasSource) overwriteFrom(first, pathspecs, lost, repository);
  }
}

function restore(options: Options, repository: Repository): void {
  const { operands } = options;
  if (operands.length === 0 || (options.has("S") && !options.has("W", "worktree"))) return;
  const lost = repository.status(operands).filter((change) => options.has("s", "S") || isUnstaged(change));
  discard("git restore", pathsOf(lost), repository);
  overwriteFrom(options.last("s"), operands, lost, repository);
}

/** Taking files from another revision also replaces those that have no uncommitted changes. */
function overwriteFrom(
  revision: string | undefined,
  pathspecs: string[],
  lost: Change[],
  repository: Repository,
): void {
  if (!revision || revision === "HEAD") return;
  const reported = new Set(pathsOf(lost));
  for (const path of repository.differingFrom(revision, pathspecs)) {
    if (!reported.has(path)) repository.scope.forecast.write(path, true);
  }
}

function stash(options: Options, repository: Repository): void {
  const [action, ...rest] = options.dashesAt === 0 ? ["push", ...options.operands] : options.operands;
  if (action !== undefined && action !== "push" && action !== "save") return;
  const pathspecs = action === "save" ? [] : rest;
  const flags = [options.has("u", "include-untracked", "a", "all") ? "-uall" : "-uno"];
  if (options.has("a", "all")) flags.push("--ignored=matching");
  const changes = repository
    .status(pathspecs, flags)
    .filter((change) => !isNestedRepository(change))
    .filter((change) => (options.has("k", "keep-index") ? isUnstaged(change) : true))
    .filter(({ code }) => (options.has("S") ? code[0] !== " " : true));
  discard("git stash", [...pathsOf(changes), ...(pathspecs.length > 0 ? [] : addedEarlier(repository))], repository);
}

function clean(options: Options, repository: Repository): void {
  const entersFolders = options.has("d") || options.operands.length > 0;
  const pathspecs = options.operands.length > 0 ? options.operands : ["."];
  const flags = [entersFolders ? "-uall" : "-unormal", ...(options.has("x", "X") ? ["--ignored=matching"] : [])];
  const changes = repository.status(pathspecs, flags).filter(({ code }) => code === "??" || code === "!!");
  const excludes = options.has("X") ? [] : options.all("e").map((pattern) => `--exclude=${pattern}`);
  const spared = excludes.length > 0 ? repository.files(pathspecs, ["-o", "-i", "--directory", ...excludes]) : [];
  const closed = entersFolders || options.has("X") ? [] : pathsOf(changes.filter(({ isFolder }) => isFolder));
  const kept = new Set([...spared, ...closed]);
  const removed = changes
    .filter((change) => (entersFolders ? !isNestedRepository(change) || options.all("f").length > 1 : !change.isFolder))
    .filter(({ code, path }) => (options.has("X") ? code === "!!" : !isWithin(path, kept)));
  discard("git clean", pathsOf(removed), repository);
}

/** With every untracked file listed, git names a folder only where it is a repository of its own. */
function isNestedRepository({ code, isFolder }: Change): boolean {
  return code === "??" && isFolder;
}

function isWithin(path: string, places: Set<string>): boolean {
  for (let end = path.length; end > 0; end = path.lastIndexOf(sep, end - 1)) {
    if (places.has(path.slice(0, end))) return true;
  }
  return false;
}

function moveTracked({ operands }: Options, { scope }: Repository): void {
  move(["--", ...operands], scope);
}

function removeTracked(options: Options, repository: Repository): void {
  if (options.has("cached") || options.operands.length === 0) return;
  for (const path of repository.files(options.operands)) repository.scope.forecast.remove(path);
}
