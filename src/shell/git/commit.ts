/** Which files a `git commit` takes along, given what earlier parts of the command stage and write. */
import { sep } from "node:path";
import { ignoredAmong } from "../../git/ignored.js";
import { repositoryAround } from "../../git/repository.js";
import { stagedFiles } from "../../git/staged.js";
import { isWithin } from "../../workspace/stat.js";
import type { Effect } from "../effects.js";
import type { Options, Syntax } from "../options.js";
import { move } from "../transfers.js";
import { discard } from "./discards.js";
import { isWithinAny, type RepositoryView } from "./repository.js";

export const COMMIT: Syntax = {
  values: "m F C c t author date fixup squash cleanup trailer",
  attached: "Su",
  long: { message: "m", file: "F", "reuse-message": "C", "reedit-message": "c", template: "t", all: "a", include: "i" },
};

export function commit(options: Options, repository: RepositoryView): void {
  const { operands } = options;
  const { state, top } = repository;
  // Named paths are committed alone, whatever else is staged.
  const takesIndex = options.has("i") || (operands.length === 0 && !options.has("o", "only"));
  const files = new Map(takesIndex ? stagedNow(repository).map((file) => [file, "index"]) : []);
  const named = new Set(operands.flatMap((word) => repository.pathOf(word) ?? []));
  for (const { takes, list } of state.stagings) {
    for (const file of list()) {
      if (takes === "nothing") files.delete(file);
      else if (takesIndex || isWithinAny(file, named)) files.set(file, takes);
    }
  }
  if (options.has("a") || operands.length > 0) {
    const { effects } = repository.scope.forecast;
    for (const file of changedFiles(repository, operands, false, effects)) files.set(file, "tree");
  }
  const paths = [...files.keys()];
  repository.report({ kind: "commit", top, paths, fromIndex: paths.filter((path) => files.get(path) === "index") });

  if (options.has("amend") && state.newCommits === 0) {
    const commits = repository.commits(`${state.head}^!`);
    if (commits.length > 0) repository.report({ kind: "drop-commits", top, command: "git commit --amend", commits });
    state.head += "^";
  }
  if (!options.has("amend") || state.newCommits === 0) state.newCommits++;
  for (const [file, takes] of files) if (takes === "tree") state.cleaned.add(file);
  if (takesIndex) Object.assign(state, { hasCommitted: true, stagings: [] });
}

export function add(options: Options, repository: RepositoryView): void {
  const { operands } = options;
  if (options.has("N", "intent-to-add") || (operands.length === 0 && !options.has("A", "all", "u", "update"))) return;
  const { effects } = repository.scope.forecast;
  const count = effects.length;
  const list = (): string[] => changedFiles(repository, operands, !options.has("u", "update"), effects.slice(0, count));
  repository.state.stagings.push({ takes: "tree", list });
}

export function unstage(pathspecs: string[], repository: RepositoryView): void {
  const list = (): string[] => changedFiles(repository, pathspecs, true, repository.scope.forecast.effects);
  repository.state.stagings.push({ takes: "nothing", list });
}

export function moveTracked({ operands }: Options, repository: RepositoryView): void {
  const { effects } = repository.scope.forecast;
  const count = effects.length;
  move(["--", ...operands], repository.scope);
  const ends = effects.slice(count).flatMap((effect) => (effect.kind === "write" ? [effect.from, effect.path] : []));
  // The staged content moves, and changes that are not staged stay so.
  const list = (): string[] => ends.flatMap((path) => (path && repository.pathOf(path)) || []);
  repository.state.stagings.push({ takes: "index", list });
}

export function removeTracked(options: Options, repository: RepositoryView): void {
  const { operands } = options;
  if (operands.length === 0) return;
  const list = (): string[] => repository.files(operands);
  if (options.has("cached")) {
    repository.state.stagings.push({ takes: "index", list });
    return;
  }
  if (options.has("f") && options.has("r")) {
    const lost = repository.status(operands).map(({ path }) => path);
    discard("git rm", lost, repository, { operands });
  }
  const files = list();
  for (const path of files) repository.scope.forecast.remove(path);
  repository.state.stagings.push({ takes: "tree", list: () => files });
}

/** The files within these pathspecs that differ from HEAD once the `earlier` effects have happened. */
function changedFiles(
  repository: RepositoryView,
  pathspecs: string[],
  untracked: boolean,
  earlier: Effect[],
): string[] {
  const changed = repository.status(pathspecs, [untracked ? "-uall" : "-uno"]).map(({ path }) => path);
  const isWanted = matcherFor(pathspecs, repository);
  const written = new Map<string, boolean>();
  for (const effect of earlier) {
    if (effect.kind !== "write" && effect.kind !== "remove") continue;
    const path = repository.pathOf(effect.path);
    if (path?.startsWith(repository.top + sep)) written.set(path, effect.kind === "write");
  }
  if (written.size === 0) return changed;
  const tracked = repository.files([...written.keys()].map((path) => `:(literal)${path}`));
  const made = untracked ? [...written].flatMap(([path, exists]) => (exists ? path : [])) : [];
  const location = repositoryAround(repository.top);
  const ignored = location ? ignoredAmong(location, made, repository.scope.forecast.env) : new Set();
  return [...changed, ...[...tracked, ...made.filter((path) => !ignored.has(path))].filter(isWanted)];
}

/** Git cannot match a pathspec against files that are not there yet. This knows names, folders, `*` and exclusions. */
function matcherFor(pathspecs: string[], repository: RepositoryView): (path: string) => boolean {
  const EXCLUSION = /^:(?:[!^]|\(exclude\))/;
  const matches = (pathspec: string, path: string): boolean => {
    const [start = "", ...pieces] = (repository.pathOf(pathspec.replace(EXCLUSION, "")) ?? "\0").split("*");
    if (pieces.length === 0) return isWithin(path, start);
    return path.startsWith(start) && path.endsWith(pieces.at(-1) ?? "");
  };
  const wanted = pathspecs.filter((pathspec) => !EXCLUSION.test(pathspec));
  const excluded = pathspecs.filter((pathspec) => EXCLUSION.test(pathspec));
  return (path) => {
    repository.scope.forecast.spend(pathspecs.length);
    const isWanted = wanted.length === 0 || wanted.some((pathspec) => matches(pathspec, path));
    return isWanted && !excluded.some((pathspec) => matches(pathspec, path));
  };
}

function stagedNow({ scope, state, top }: RepositoryView): string[] {
  if (state.hasCommitted) return [];
  try {
    return (
      scope.forecast.ask([top], ({ env }) => stagedFiles(top, env))?.filter((file) => !state.cleaned.has(file)) ?? []
    );
  } catch {
    // Git cannot read the repository, so the commit will fail too.
    return [];
  }
}
