import { pathFrom } from "../../workspace/stat.js";
import type { Options } from "../options.js";
import { UNKNOWN } from "../text.js";
import { unstage } from "./commit.js";
import { discard, discardAll, isUnstaged, pathsOf } from "./discards.js";
import type { RepositoryView, StatusEntry } from "./repository.js";
import { discardIfRecursing } from "./submodules.js";

interface Destination {
  revision: string;
  /** Absent where HEAD is detached. */
  branch?: string;
}

export function reportMove(command: string, paths: string[], repository: RepositoryView, branch?: string): void {
  if (paths.length === 0 && branch === undefined) return;
  repository.report({ kind: "move-head", top: repository.top, command, paths: [...new Set(paths)], branch });
}

export function reportDropped(command: string, commits: string[], repository: RepositoryView): void {
  if (commits.length > 0) repository.report({ kind: "drop-commits", top: repository.top, command, commits });
}

/** The files that a checkout of this revision writes or deletes. `filter` selects among them, as `--diff-filter`. */
export function filesDifferingAt(revision: string, repository: RepositoryView, filter = ""): string[] {
  const { head } = repository.state;
  if (revision === head) return [];
  const selection = filter ? [`--diff-filter=${filter}`] : [];
  const flags = ["-r", "-z", "--name-only", "--no-renames", "--ignore-submodules", ...selection];
  return repository.paths(["diff-tree", ...flags, "--end-of-options", head, revision], [":/"]);
}

export function switchBranch(options: Options, repository: RepositoryView): void {
  const [start] = options.operands;
  const force = options.has("f", "discard-changes") ? "git switch --discard-changes" : undefined;
  const orphan = options.last("orphan");
  if (orphan === undefined) {
    moveTo("git switch", options, start, options.last("c") ?? options.last("C"), force, repository);
    return;
  }
  reportMove("git switch", repository.files([":/"]), repository, orphan);
  Object.assign(repository.state, { head: UNKNOWN, branch: orphan });
}

export function checkout(options: Options, repository: RepositoryView): void {
  const { operands, dashesAt } = options;
  const [first] = operands;
  const created = options.last("b") ?? options.last("B") ?? options.last("orphan");
  const force = options.has("f") ? "git checkout --force" : undefined;
  const isLone = operands.length === 1 && dashesAt !== 0;
  // A lone word is a file only if it is no revision. One that is neither may be a remote's branch.
  const namesFile = (word: string): boolean =>
    dashesAt === undefined &&
    (/[*?:]/.test(word) || repository.files([word]).length > 0) &&
    !repository.isRevision(word);
  if (first === undefined || created !== undefined || (isLone && !namesFile(first))) {
    if (!options.has("p", "patch")) moveTo("git checkout", options, first, created, force, repository);
    return;
  }
  const hasSource = dashesAt === undefined ? !isLone && repository.isRevision(first) : dashesAt > 0;
  const pathspecs = operands.slice(hasSource ? 1 : 0);
  const lost = repository.status(pathspecs).filter(hasSource ? ({ code }) => code[0] !== "A" : isUnstaged);
  discardIfRecursing("git checkout", options, repository, pathspecs);
  restoreFiles("git checkout", pathspecs, hasSource ? first : undefined, lost, repository);
}

/** `force` is the command's name if it throws local changes away. */
function moveTo(
  command: string,
  options: Options,
  start: string | undefined,
  created: string | undefined,
  force: string | undefined,
  repository: RepositoryView,
): void {
  const { state } = repository;
  const found = start === undefined ? { revision: state.head, branch: state.branch } : locate(start, repository);
  if (force) discardAll(force, repository, found ? untrackedInTheWay(found.revision, repository) : []);
  if (force) discardIfRecursing(force, options, repository);
  if (!found) return;
  const tracked = options.has("t", "track") ? start?.replace(/^[^/]*\//, "") : undefined;
  const branch = options.has("d", "detach") ? undefined : (created ?? tracked ?? found.branch);
  if (created !== undefined && options.has("B", "C")) {
    reportDropped(command, repository.commits(`refs/heads/${created}`, `^${found.revision}`), repository);
  }
  arriveAt({ revision: found.revision, branch }, command, repository, start);
}

/** `shownAs` is how the command names the revision. */
export function arriveAt(
  { revision, branch }: Destination,
  command: string,
  repository: RepositoryView,
  shownAs = "HEAD",
): void {
  const { state } = repository;
  const leaves = branch !== state.branch;
  const name = (branch ?? shownAs).replaceAll(UNKNOWN, "…");
  reportMove(command, filesDifferingAt(revision, repository), repository, leaves ? name : undefined);
  if (state.branch !== undefined) state.branchTips.set(state.branch, state.head);
  if (revision !== state.head) state.newCommits = 0;
  Object.assign(state, { head: revision, branch });
  if (branch !== undefined) state.branchTips.set(branch, revision);
}

/** What a word means to `git switch`: a local branch, another revision, or a new branch for a remote's. */
export function locate(word: string, repository: RepositoryView): Destination | undefined {
  const { state } = repository;
  if (word === "HEAD" || word === state.branch) return { revision: state.head, branch: state.branch };
  const visited = word === "-" ? [...state.branchTips.keys()].findLast((name) => name !== state.branch) : word;
  const tip = visited && state.branchTips.get(visited);
  if (tip) return { revision: tip, branch: visited };
  const revision = repository.revision(word);
  const ref = repository.line(["rev-parse", "--verify", "-q", "--symbolic-full-name", "--end-of-options", revision]);
  if (ref !== undefined) return { revision, branch: /^refs\/heads\/(.+)/.exec(ref)?.[1] };
  const remote = repository.line(["for-each-ref", "--count=1", "--format=%(refname)", `refs/remotes/*/${word}`]);
  return remote ? { revision: remote, branch: word } : undefined;
}

export function reset(options: Options, repository: RepositoryView): void {
  const { operands, dashesAt } = options;
  const { state } = repository;
  const [first] = operands;
  const mode = ["hard", "keep", "merge", "soft", "mixed"].find((name) => options.has(name));
  const hasRevision =
    first !== undefined && (dashesAt === undefined ? mode !== undefined || repository.isRevision(first) : dashesAt > 0);
  const pathspecs = operands.slice(hasRevision ? 1 : 0);
  const revision = hasRevision && pathspecs.length === 0 ? repository.revision(first) : state.head;
  const command = mode ? `git reset --${mode}` : "git reset";
  const moves = hasRevision && pathspecs.length === 0 && first !== "HEAD";
  // After `git commit && git reset HEAD~`, the committed files have changes again.
  if (moves && state.newCommits > 0) state.cleaned.clear();
  if (mode === "hard") discardAll(command, repository, untrackedInTheWay(revision, repository));
  else if (mode !== "soft") unstage(pathspecs, repository);
  if (mode === "hard") discardIfRecursing(command, options, repository);
  if (!moves) return;
  if (mode === "hard" || mode === "keep" || mode === "merge") {
    reportMove(command, filesDifferingAt(revision, repository), repository);
  }
  if (revision !== state.head) reportDropped(command, repository.commits(state.head, `^${revision}`), repository);
  Object.assign(state, { head: revision, newCommits: 0 });
}

function untrackedInTheWay(revision: string, repository: RepositoryView): string[] {
  return filesDifferingAt(revision, repository, "A").filter((path) => repository.scope.forecast.exists(path));
}

export function restore(options: Options, repository: RepositoryView): void {
  const { operands } = options;
  if (operands.length === 0) return;
  if (options.has("S")) unstage(operands, repository);
  if (options.has("S") && !options.has("W", "worktree")) return;
  const lost = repository.status(operands).filter((entry) => options.has("s", "S") || isUnstaged(entry));
  discardIfRecursing("git restore", options, repository, operands);
  restoreFiles("git restore", operands, options.last("s"), lost, repository);
}

/** Taking files from another revision also replaces those that have no uncommitted changes. */
function restoreFiles(
  command: string,
  operands: string[],
  source: string | undefined,
  lost: StatusEntry[],
  repository: RepositoryView,
): void {
  const reported = new Set(pathsOf(lost));
  discard(command, [...reported], repository, { operands });
  if (!source || source === "HEAD") {
    for (const { code, path } of lost) if (code[0] === " ") repository.state.cleaned.add(path);
    return;
  }
  const revision = repository.revision(source);
  const differing = ["diff-index", "-z", "--cached", "--name-only", "--diff-filter=a", "--end-of-options", revision];
  for (const path of repository.paths(differing, operands)) {
    const blob = `${revision}:${pathFrom(repository.top, path)}`;
    const text = (): string | Buffer => repository.output(["cat-file", "blob", blob]) ?? UNKNOWN;
    if (!reported.has(path)) repository.scope.forecast.replace(path, { text });
  }
}
