/** `git stash`. All worktrees share one stash, so the entry that a command takes may be another's. */
import type { Options } from "../options.js";
import { arriveAt, reportMove } from "./checkout.js";
import { discard, isUnstaged, pathsOf, trackedChanges, withoutRepositories } from "./discards.js";
import type { RepositoryView } from "./repository.js";

export function stash(options: Options, repository: RepositoryView): void {
  const [action = "push", ...rest] = options.dashesAt === 0 ? ["push", ...options.operands] : options.operands;
  if (action === "push" || action === "save") push(options, action === "save" ? [] : rest, repository);
  else if (/^(?:pop|apply|drop|clear)$/.test(action)) take(action, rest[0], repository);
  else if (action === "branch") take(action, rest[1], repository, rest[0]);
}

function push(options: Options, operands: string[], repository: RepositoryView): void {
  const { state } = repository;
  const takesUntracked = options.has("u", "include-untracked", "a", "all");
  const isPartial = options.has("k", "keep-index", "S");
  let files: string[];
  if (takesUntracked || isPartial || operands.length > 0) {
    const flags = [takesUntracked ? "-uall" : "-uno", ...(options.has("a", "all") ? ["--ignored=matching"] : [])];
    const entries = withoutRepositories(repository.status(operands, flags), repository)
      .filter((entry) => !options.has("k", "keep-index") || isUnstaged(entry))
      .filter(({ code }) => !options.has("S") || code[0] !== " ");
    files = pathsOf(entries);
  } else files = trackedChanges(repository);
  discard("git stash", files, repository, { operands, stash: true });
  if (!isPartial) for (const file of files) state.cleaned.add(file);
  if (!isPartial && operands.length === 0) state.stagings = [];
  // With nothing to stash git makes no entry, and a later pop takes an older one.
  const hasWritten = repository.scope.forecast.effects.some(({ kind }) => kind === "write");
  if (files.length > 0 || hasWritten) state.newStashes.unshift(files);
}

function take(action: string, word: string | undefined, repository: RepositoryView, branch?: string): void {
  const { state, top } = repository;
  const command = `git stash ${action}`;
  const position = Number(
    /^(?:(?:refs\/)?stash@\{(?=\d+\}$))?(\d+)\}?$/.exec(word?.replace(/^stash$/, "0") ?? "0")?.[1],
  );
  const own = action === "clear" ? undefined : state.newStashes[position];
  if (own) {
    if (action !== "drop") for (const file of own) state.cleaned.delete(file);
    if (action !== "apply") state.newStashes.splice(position, 1);
    return;
  }
  state.stashes ??= repository.line(["rev-list", "--walk-reflogs", "refs/stash", "--"])?.match(/\w+/g) ?? [];
  const at = position - state.newStashes.length;
  let stashes: string[];
  if (action === "clear") stashes = state.stashes.splice(0);
  else if (Number.isNaN(at)) stashes = repository.commits(`${word}^!`);
  else stashes = action === "apply" ? state.stashes.slice(at, at + 1) : state.stashes.splice(at, 1);
  const [entry] = stashes;
  if (!entry) return;
  repository.report({ kind: "take-stash", top, command, stashes });
  if (action === "drop" || action === "clear") return;
  if (branch !== undefined) arriveAt({ revision: `${entry}^`, branch }, command, repository);
  // An entry's third parent, if it has one, holds the untracked files.
  const names = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id", "--root"];
  const files = [[`${entry}^`, entry], [`${entry}^3`]].flatMap((revisions) =>
    repository.paths([...names, ...revisions], [":/"]),
  );
  reportMove(command, files, repository);
}
