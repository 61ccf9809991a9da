/** `git apply` and `patch`. Git names the files for both, since it knows the quoting of names, renames and binary files. */

import { basename } from "node:path";
import { applyPatch, parsePatch, reversePatch } from "diff";
import { entriesOf, tryGit } from "../../git/run.js";
import { type Options, readOptions } from "../options.js";
import type { Program, Scope } from "../scope.js";
import { read, type Text, UNKNOWN } from "../text.js";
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
    for (const name of filesIn(diff, flags, scope)) {
      patchFile(repository.top ? repository.absolute(name) : name, diff, options, scope);
    }
  }
}

export const patch: Program = (args, outer, input) => {
  const options = readOptions(args, {
    values: "p i d o r z B D F V Y",
    long: { strip: "p", input: "i", directory: "d", output: "o" },
  });
  if (options.has("dry-run", "C", "check", "help", "version")) return;
  const scope = outer.subshell(options.last("d"));
  const [named, source = options.last("i")] = options.operands;
  const diff = source === undefined ? input : scope.forecast.contentOf(scope.path(source)).text;
  const output = options.last("o");
  if (output !== undefined) return scope.forecast.replace(output === "-" ? undefined : scope.path(output));
  if (named !== undefined) return patchFile(named, diff, options, scope);
  const strip = options.last("p");
  // Outside a repository, git takes names from the current folder, as patch does.
  for (const name of filesIn(diff, [`-p${strip ?? 0}`], scope, ["--git-dir=/dev/null"])) {
    patchFile(strip === undefined ? basename(name) : name, diff, options, scope);
  }
};

/** The result is unknown unless the diff's hunks for this file apply as they are. */
function patchFile(word: string, diff: Text | undefined, options: Options, scope: Scope): void {
  const path = scope.path(word);
  if (!path) return;
  const { text: before } = scope.forecast.contentOf(path);
  scope.forecast.patch(path, () => {
    const [text, old] = [read(diff), read(before)];
    if (text.includes(UNKNOWN) || old.includes(UNKNOWN)) return UNKNOWN;
    const all = parsePatch(text);
    const names = (name = ""): boolean => path.replaceAll("\\", "/").endsWith(`/${name.replace(/^[ab]\//, "")}`);
    const [part, ...others] = all.length === 1 ? all : all.filter(({ newFileName }) => names(newFileName));
    if (!part?.hunks.length || others.length > 0 || part.isRename) return UNKNOWN;
    const patched = applyPatch(old, options.has("R", "reverse") ? reversePatch(part) : part);
    return patched === false ? UNKNOWN : patched;
  });
}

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
