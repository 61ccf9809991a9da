/** Git commands that bring other commits' changes in. A real merge would write objects, so trees are only compared. */
import { entriesOf } from "../../git/run.js";
import type { Options } from "../options.js";
import { arriveAt, filesDifferingAt, locate, reportDropped, reportMove } from "./checkout.js";
import { discard, discardAll, pathsOf, trackedChanges } from "./discards.js";
import type { RepositoryView, Subcommand } from "./repository.js";

const NAMES = ["-z", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules"];

export function merge(options: Options, repository: RepositoryView): void {
  if (resumes("git merge", options, repository)) return;
  autostash("git merge", options, ["merge.autostash"], repository);
  const sources = options.operands.length > 0 ? options.operands : ["@{upstream}"];
  for (const source of sources) mergeFrom(repository.revision(source), "git merge", options, repository);
}

/** The remote is taken to be as it was at the last fetch. */
export function pull(options: Options, repository: RepositoryView): void {
  const [remote, ref] = options.operands;
  const branch = ref?.replace(/^\+|:.*/g, "");
  const source = !branch
    ? repository.revision("@{upstream}")
    : remote === "."
      ? branch
      : `refs/remotes/${remote}/${branch}`;
  const settings = [`branch.${repository.state.branch?.toLowerCase()}.rebase`, "pull.rebase"];
  const rebases = options.has("r")
    ? options.last("r") !== "false"
    : !options.has("no-rebase") && isSet(settings, repository);
  autostash("git pull", options, ["pull.autostash", rebases ? "rebase.autostash" : "merge.autostash"], repository);
  if (rebases && !options.has("ff-only")) replay(source, source, false, "git pull --rebase", repository);
  else mergeFrom(source, "git pull", options, repository);
}

export function rebase(options: Options, repository: RepositoryView): void {
  // Giving up on a rebase or on one of its commits is a hard reset.
  const givesUp = ["abort", "skip"].find((flag) => options.has(flag));
  if (givesUp) discardAll(`git rebase --${givesUp}`, repository);
  if (givesUp === "abort") reportMove("git rebase --abort", filesDifferingAt("ORIG_HEAD", repository), repository);
  if (givesUp || options.has("continue", "quit", "edit-todo", "show-current-patch", "root")) return;
  autostash("git rebase", options, ["rebase.autostash"], repository);
  const [word = "@{upstream}", branch] = options.operands;
  const [upstream, onto] = [repository.revision(word), repository.revision(options.last("onto") ?? word)];
  const destination = branch === undefined ? undefined : locate(branch, repository);
  if (destination) arriveAt(destination, "git rebase", repository, branch);
  replay(upstream, onto, options.has("i", "interactive", "autosquash"), "git rebase", repository);
}

export function pick(name: "cherry-pick" | "revert"): Subcommand {
  return (options, repository) => {
    const command = `git ${name}`;
    if (resumes(command, options, repository) || options.operands.length === 0) return;
    const revisions = options.operands.map((word) => repository.revision(word));
    const show = ["log", "--no-walk", "--format=", "--no-show-signature", "--root", "-m", "--first-parent", ...NAMES];
    const changed = repository.paths([...show, "--end-of-options", ...revisions]);
    const [only = ""] = revisions;
    const isSingle = revisions.length === 1 && !only.includes("..");
    const paths = isSingle ? rewrittenBy(changed, name === "revert" ? `${only}^` : only, repository) : changed;
    reportMove(command, paths, repository);
    if (!options.has("n", "no-commit")) repository.state.newCommits += isSingle ? 1 : Number.POSITIVE_INFINITY;
  };
}

/** Giving up on a merge or a pick puts back the files that it staged, and keeps other changes. */
function resumes(command: string, options: Options, repository: RepositoryView): boolean {
  const givesUp = ["abort", "skip"].find((flag) => options.has(flag));
  const staged = givesUp ? repository.status([]).filter(({ code }) => code[0] !== " ") : [];
  discard(`${command} --${givesUp}`, pathsOf(staged), repository);
  return options.has("abort", "skip", "continue", "quit");
}

function autostash(command: string, options: Options, settings: string[], repository: RepositoryView): void {
  if (options.has("no-autostash") || !(options.has("autostash") || isSet(settings, repository))) return;
  discard(`${command} --autostash`, trackedChanges(repository), repository, { stash: true });
}

/** Whether the first of these settings that has a value is on. */
function isSet(names: string[], repository: RepositoryView): boolean {
  const value = names.map((name) => repository.setting(name)).find((each) => each !== undefined);
  return value !== undefined && !/^(?:false|no|off|0|)$/i.test(value);
}

function mergeFrom(source: string, command: string, options: Options, repository: RepositoryView): void {
  const { state } = repository;
  if (options.last("s") === "ours" || (options.has("ff-only") && !isAncestor(state.head, source, repository))) return;
  const changed = repository.paths(["diff", ...NAMES, "--end-of-options", `${state.head}...${source}`]);
  reportMove(command, rewrittenBy(changed, source, repository), repository);
  if (changed.length > 0) state.newCommits = Number.POSITIVE_INFINITY;
}

/**
 * The files here that are rewritten when the other side's `changed` files are merged in. A file that both sides have
 * alike is not, and one that was renamed here is rewritten under its new name.
 */
function rewrittenBy(changed: string[], source: string, repository: RepositoryView): string[] {
  if (changed.length === 0) return [];
  const theirs = new Set(changed);
  const compare = ["diff-tree", "-r", "-z", "--name-status", "-M", "--end-of-options", repository.state.head, source];
  const fields = entriesOf(repository.output([...compare, "--", ":/"])?.toString());
  const paths: string[] = [];
  for (let at = 0; at < fields.length; ) {
    const isRename = fields[at++]?.startsWith("R");
    const here = repository.absolute(fields[at++] ?? "");
    const there = isRename ? repository.absolute(fields[at++] ?? "") : here;
    if (theirs.has(here) || theirs.has(there)) paths.push(here);
    if (theirs.has(here) && theirs.has(there)) paths.push(there);
  }
  return paths;
}

/** A rebase checks out `onto` and replays what `upstream` lacks, so it rewrites the files of both sides. */
function replay(
  upstream: string,
  onto: string,
  mayDropAny: boolean,
  command: string,
  repository: RepositoryView,
): void {
  const { state } = repository;
  if (!mayDropAny && onto === upstream && isAncestor(onto, state.head, repository)) return;
  reportMove(command, filesDifferingAt(onto, repository), repository);
  if (mayDropAny || onto !== upstream) {
    const replayed = new Set(mayDropAny ? [] : repository.commits(state.head, `^${upstream}`));
    const leaving = repository.commits(state.head, `^${onto}`);
    reportDropped(
      command,
      leaving.filter((commit) => !replayed.has(commit)),
      repository,
    );
  }
  state.newCommits = Number.POSITIVE_INFINITY;
}

function isAncestor(ancestor: string, revision: string, repository: RepositoryView): boolean {
  return repository.output(["merge-base", "--is-ancestor", "--end-of-options", ancestor, revision]) !== undefined;
}
