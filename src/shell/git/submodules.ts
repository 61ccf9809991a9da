/** Git commands that reach into submodules. */
import { hasSubmodules, submodulesOf, submodulesWithWork } from "../../git/submodules.js";
import { type Options, readOptions } from "../options.js";
import { discard, discardAll, pathsOf } from "./discards.js";
import { RepositoryView } from "./repository.js";

interface Reach {
  /** Without any, every submodule is meant. */
  pathspecs?: string[];
  recursive: boolean;
  /** Also those that have no uncommitted work. */
  all?: boolean;
}

/** For a command that throws changes away, and does so in submodules too if an option or a setting says so. */
export function discardIfRecursing(
  command: string,
  options: Options,
  repository: RepositoryView,
  pathspecs?: string[],
): void {
  if (!hasSubmodules(repository.top) || options.has("no-recurse-submodules")) return;
  const choice = options.last("recurse-submodules") ?? repository.setting("submodule.recurse") ?? "false";
  if (/^(?:false|no|off|0)$/i.test(choice)) return;
  for (const inner of reached(repository, { pathspecs, recursive: true })) discardAll(command, inner);
}

/** `git submodule`. Without force, git itself refuses to update or remove one in a way that loses changes. */
export function submodule({ operands }: Options, repository: RepositoryView): void {
  const [action, ...args] = operands;
  const syntax = { values: "j jobs depth reference filter", long: { force: "f" }, ordered: action === "foreach" };
  const options = readOptions(args, syntax);
  const [pathspecs, recursive] = [options.operands, options.has("recursive")];
  if (action === "foreach") {
    const [script = "", ...words] = options.operands;
    for (const { scope } of reached(repository, { recursive, all: true })) scope.runInSh(script, words);
  } else if (action === "update" && options.has("f") && !options.has("merge", "rebase")) {
    for (const inner of reached(repository, { pathspecs, recursive }))
      discardAll("git submodule update --force", inner);
  } else if (action === "deinit" && options.has("f") && (pathspecs.length > 0 || options.has("all"))) {
    for (const inner of reached(repository, { pathspecs, recursive: true })) {
      discard("git submodule deinit", pathsOf(inner.status([], ["-uall"])), inner);
    }
  }
}

/** Submodules with uncommitted work come first, in case the work limit ends the reading. */
function* reached(outer: RepositoryView, { pathspecs = [], recursive, all }: Reach): Generator<RepositoryView> {
  if (!hasSubmodules(outer.top)) return;
  const { scope, top } = outer;
  const found = scope.forecast.ask([top], ({ env }) => [
    ...submodulesWithWork(top, env),
    ...(all ? submodulesOf(top, env) : []),
  ]);
  const named = found?.length && pathspecs.length > 0 ? new Set(outer.files(pathspecs)) : undefined;
  for (const folder of new Set(found)) {
    if (named && !named.has(folder)) continue;
    const inner = new RepositoryView(scope.subshell(folder));
    yield inner;
    if (recursive) yield* reached(inner, { recursive, all });
  }
}
