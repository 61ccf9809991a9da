/** Reads a git command line, and hands it to the code for its subcommand. */

import { readOptions, type Syntax } from "../options.js";
import type { Program } from "../scope.js";
import { type Text, UNKNOWN } from "../text.js";
import { checkout, reset, restore, switchBranch } from "./checkout.js";
import { add, COMMIT, commit, moveTracked, removeTracked } from "./commit.js";
import { APPLY_VALUES, apply } from "./diffs.js";
import { clean, worktree } from "./discards.js";
import { merge, pick, pull, rebase } from "./merges.js";
import { RepositoryView, type Subcommand } from "./repository.js";
import { stash } from "./stash.js";
import { submodule } from "./submodules.js";

const GLOBAL: Syntax = { values: "C c git-dir work-tree namespace config-env", ordered: true };
const LONG = { force: "f", staged: "S", message: "m", source: "s", exclude: "e" };
const MERGING: Syntax = {
  values: "m F s X x onto depth",
  attached: "S",
  long: { strategy: "s", "strategy-option": "X", exec: "x", mainline: "m", message: "m", rebase: "r" },
};
/** Subcommands that print paths, with only such options as make them neither write nor run anything. */
const LISTING =
  /^(?:ls-files|diff\0--name-only)(?:\0(?:[^-\0][^\0]*|--|-[zmoic]+|--(?:cached|ignored|directory|staged|modified|others|exclude-standard|relative|diff-filter=\w+)))*$/;
/** Common subcommands that change no file, and that no alias can replace. */
const OTHERS =
  /^(?:|blame|branch|cat-file|clone|config|diff|fetch|grep|init|log|ls-files|push|remote|rev-parse|show|status|tag)$/;

/** For each subcommand, the options that change what is foreseen. Git rejects a start that also fits another. */
const ABBREVIATED: Record<string, string> = {
  add: "all update intent-to-add dry-run",
  apply: "check stat numstat summary apply cached reverse recount directory include exclude",
  checkout: "force orphan detach track patch",
  clean: "force dry-run exclude",
  commit: "all amend include only message file dry-run",
  merge: "abort continue quit autostash no-autostash ff-only",
  pull: "rebase no-rebase autostash no-autostash ff-only",
  rebase: "abort skip continue quit onto interactive autosquash autostash no-autostash",
  reset: "hard keep merge soft mixed",
  restore: "staged worktree source",
  rm: "cached force dry-run",
  stash: "include-untracked all keep-index staged message",
  switch: "force force-create create discard-changes detach orphan",
  worktree: "force",
};

/** For most subcommands, `-n` is a dry run. */
const taking = (values = ""): Syntax => ({ values, long: { ...LONG, n: "dry-run" } });

const SUBCOMMANDS = new Map<string, [Syntax, Subcommand]>([
  ["add", [taking(), add]],
  ["apply", [taking(APPLY_VALUES), apply]],
  ["checkout", [taking("b B orphan"), checkout]],
  ["cherry-pick", [{ ...MERGING, values: "m X" }, pick("cherry-pick")]],
  ["clean", [taking("e"), clean]],
  ["commit", [COMMIT, commit]],
  ["merge", [MERGING, merge]],
  ["mv", [taking(), moveTracked]],
  ["pull", [MERGING, pull]],
  ["rebase", [{ ...MERGING, values: "s X x onto" }, rebase]],
  ["reset", [taking(), reset]],
  ["restore", [taking("s"), restore]],
  ["revert", [{ ...MERGING, values: "m X" }, pick("revert")]],
  ["rm", [taking(), removeTracked]],
  ["stash", [taking("m"), stash]],
  ["submodule", [{ ordered: true }, submodule]],
  ["switch", [{ values: "c C orphan", long: { force: "f", create: "c", "force-create": "C" } }, switchBranch]],
  ["worktree", [taking(), worktree]],
]);

export const git: Program = (args, outer, input) => {
  const global = readOptions(args, GLOBAL);
  const [name = "", ...rest] = global.operands;
  outer.forecast.ranUnknownProgram = true;
  const scope = global.all("C").reduce((inner, folder) => inner.subshell(folder || "."), outer.subshell());
  const passed = ["git-dir", "work-tree"].flatMap((key) => global.all(key).map((value) => `--${key}=${value}`));
  if (global.has("literal-pathspecs")) passed.push("--literal-pathspecs");
  const repository = new RepositoryView(scope, passed, global.all("c"));
  // Outside a repository, `git apply` still works.
  if (!repository.top && name !== "apply") return undefined;
  return runSubcommand(name, rest, repository, input);
};

function runSubcommand(name: string, args: string[], repository: RepositoryView, input?: Text): Text | undefined {
  if (OTHERS.test(name)) return printedBy(name, args, repository);
  const known = SUBCOMMANDS.get(name);
  if (!known) return runAlias(name, args, repository, input);
  const [syntax, run] = known;
  const options = readOptions(args, { ...syntax, abbreviated: ABBREVIATED[name] });
  const isDry = options.has("dry-run") || (syntax.long?.n !== undefined && options.has("n"));
  if (!isDry && !options.has("h", "help", "pathspec-from-file")) run(options, repository, input);
  return undefined;
}

function printedBy(name: string, args: string[], repository: RepositoryView): Text | undefined {
  const line = [name, ...args].join("\0");
  if (line === "rev-parse\0--show-toplevel") return () => `${repository.top}\n`;
  if (LISTING.test(line)) {
    // Unless it is told not to, `git diff` rewrites the index.
    return () => repository.output(["-c", "diff.autoRefreshIndex=false", name, ...args]) ?? UNKNOWN;
  }
  const [, revision, file] = /^(?:show|cat-file\0(?:-p|blob))\0((?!-)[^\0:]*):([^\0]+)$/.exec(line) ?? [];
  if (file === undefined) return undefined;
  const source = revision && repository.revision(revision);
  return () => repository.output(["cat-file", "blob", `${source}:${file}`]) ?? UNKNOWN;
}

function runAlias(name: string, args: string[], repository: RepositoryView, input?: Text): Text | undefined {
  const alias = repository.setting(`alias.${name.toLowerCase()}`);
  if (alias === undefined || repository.aliases.has(name)) return undefined;
  repository.aliases.add(name);
  if (alias.startsWith("!")) return repository.scope.runInSh(alias.slice(1), args, repository.top);
  const words = alias.match(/(?:[^\s'"]|'[^']*'|"[^"]*")+/g) ?? [];
  const [target = "", ...given] = words.map((word) => word.replace(/['"]/g, ""));
  return runSubcommand(target, [...given, ...args], repository, input);
}
