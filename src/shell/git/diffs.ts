/** `git apply` and `patch`. Git reads the diff for both, since it knows the quoting of names, renames and binary files. */

import { basename } from "node:path";
import { entriesOf, tryGit } from "../../git/run.js";
import { type Options, readOptions } from "../options.js";
import type { Program, Scope } from "../scope.js";
import { read, type Text } from "../text.js";
import type { RepositoryView } from "./repository.js";

export const APPLY_VALUES = "p C directory include exclude whitespace";

export function apply(options: Options, repository: RepositoryView, input: Text | undefined): void {
  const onlyLooks = options.has("check", "stat", "numstat", "summary") && !options.has("apply");
  if (onlyLooks || options.has("cached")) return;
  const { scope } = repository;
  const flags = [
    ...options.all("p").map((count) => `-p${count}`),
    ...["directory", "include", "exclude"].flatMap((name) => options.all(name).map((value) => `--${name}=${value}`)),
    ...(options.has("recount") ? ["--recount"] : []),
  ];
  for (const word of options.operands.length > 0 ? options.operands : ["-"]) {
    const diff = word === "-" ? input : scope.forecast.contentOf(scope.path(word)).text;
    for (const name of filesIn(diff, flags, scope))
      scope.forecast.change(scope.path(repository.top ? repository.absolute(name) : name));
  }
}

export const patch: Program = (args, outer, input) => {
  const options = readOptions(args, {
    values: "p i d o r z B D F V Y",
    long: { strip: "p", input: "i", directory: "d", output: "o" },
  });
  if (options.has("dry-run", "C", "check", "help", "version")) return;
  const scope = outer.subshell(options.last("d"));
  const named = options.last("o") ?? options.operands[0];
  if (named !== undefined)
    return scope.forecast[options.has("o") ? "replace" : "change"](named === "-" ? undefined : scope.path(named));
  const diff = options.has("i") ? scope.forecast.contentOf(scope.path(options.last("i"))).text : input;
  const strip = options.last("p");
  // Outside a repository, git takes names from the current folder, as patch does.
  for (const name of filesIn(diff, [`-p${strip ?? 0}`], scope, ["--git-dir=/dev/null"])) {
    scope.forecast.change(scope.path(strip === undefined ? basename(name) : name));
  }
};

function filesIn(diff: Text | undefined, flags: string[], scope: Scope, global: string[] = []): string[] {
  const text = diff && read(diff);
  if (!text) return [];
  // Git names only where a file ends up, so a rename takes a second look from the other end.
  return (/^rename from /m.test(text) ? [[], ["-R"]] : [[]]).flatMap((direction) => {
    const args = [...global, "apply", "--numstat", "-z", ...flags, ...direction];
    const answer = scope.forecast.ask([scope.cwd, ...args], (how) => tryGit(scope.cwd, args, { ...how, input: text }));
    return entriesOf(answer).map((entry) => entry.replace(/^\S+\t\S+\t/, ""));
  });
}
