/** Works out which files a `git commit` will take along. */
import { stagedFiles } from "../../git/staged.js";
import type { Options, Syntax } from "./options.js";
import type { Repository } from "./repository.js";
import { UNKNOWN } from "./scope.js";

export const COMMIT: Syntax = {
  values: "m F C c t author date fixup squash cleanup trailer",
  long: { message: "m", file: "F", "reuse-message": "C", "reedit-message": "c", template: "t", all: "a", include: "i" },
};

export function commit(options: Options, repository: Repository): void {
  const { operands } = options;
  const { forecast } = repository.scope;
  // Named paths are committed alone, whatever else is staged.
  const takesIndex = operands.length === 0 || options.has("i");
  const files = new Set(takesIndex ? stagedNow(repository) : []);
  for (const { stages, list } of takesIndex ? forecast.stagings : []) {
    for (const file of list()) files[stages ? "add" : "delete"](file);
  }
  if (options.has("a")) for (const file of unstaged(repository, [], "-uno")) files.add(file);
  if (operands.length > 0) for (const { path } of repository.status(operands)) files.add(path);
  if (files.size > 0) forecast.add({ kind: "commit", top: repository.absolute(""), paths: [...files], fromIndex: [] });
}

/** Remembers what another git command does to the index, for a commit later in the line. */
export function noteStaging(name: string, options: Options, repository: Repository): void {
  const { stagings } = repository.scope.forecast;
  const { operands } = options;
  if (name === "add" && (operands.length > 0 || options.has("A", "all", "u", "update"))) {
    const untracked = options.has("u", "update") ? "-uno" : "-uall";
    stagings.push({ stages: true, list: () => unstaged(repository, operands, untracked) });
  } else if ((name === "reset" && !options.has("soft")) || (name === "restore" && options.has("S"))) {
    const list = (): string[] => {
      const [first] = operands;
      const pathspecs = name === "reset" && first && repository.isRevision(first) ? operands.slice(1) : operands;
      return repository.status(pathspecs, ["-uall"]).map(({ path }) => path);
    };
    stagings.push({ stages: false, list });
  }
}

function unstaged(repository: Repository, pathspecs: string[], untracked: string): string[] {
  return repository.status(pathspecs, [untracked]).flatMap(({ code, path }) => (code[1] === " " ? [] : path));
}

function stagedNow({ scope }: Repository): string[] {
  try {
    return scope.cwd === UNKNOWN ? [] : stagedFiles(scope.cwd);
  } catch {
    // There is no repository yet.
    return [];
  }
}
