/** What a command reads on its standard input, and which files its redirects write. */

import type { Redirect, Redirection } from "unbash";
import type { Scope } from "./scope.js";
import type { Text } from "./text.js";
import { assignedValue, expandWord, hereText } from "./words.js";

const WRITES: Record<string, "replace" | "append" | "change"> = {
  ">": "replace",
  ">|": "replace",
  "&>": "replace",
  ">&": "replace",
  ">>": "append",
  "&>>": "append",
  "<>": "change",
};

/** Follows `run` with its redirects in place. Returns what is left of its output for a pipe. */
export function redirected(
  redirects: readonly Redirection[],
  scope: Scope,
  piped: Text | undefined,
  run: (input: Text | undefined) => Text | undefined,
): Text | undefined {
  const { forecast } = scope;
  const input = inputOf(redirects, scope, piped);
  const sinks = redirects.filter((node): node is Redirect => node.operator in WRITES);
  const targets = sinks.flatMap((node) => filesOf(node, scope).map((path) => ({ node, path })));
  for (const { node, path } of targets) if (WRITES[node.operator] === "replace") forecast.truncate(path);
  const output = run(input);
  const main = sinks.findLast(({ descriptor }) => !descriptor || ("value" in descriptor && descriptor.value === 1));
  for (const { node, path } of targets) {
    // PowerShell chooses the encoding and the line ends itself.
    const isExact = node === main && scope.dialect !== "powershell";
    forecast[WRITES[node.operator] ?? "change"](path, forecast.output(isExact ? output : undefined));
  }
  return main ? undefined : output;
}

function inputOf(redirects: readonly Redirection[], scope: Scope, piped: Text | undefined): Text | undefined {
  const source = redirects.findLast(({ operator, descriptor }) => operator.startsWith("<") && !descriptor);
  if (!source) return piped;
  if (source.type === "Redirect") {
    const [path] = filesOf(source, scope);
    scope.forecast.noteInput(path);
    return scope.forecast.contentOf(path).text;
  }
  const here = scope.subshell();
  if (source.type === "HereDoc") return () => hereText(source, here);
  const { target } = source;
  return target && (() => `${assignedValue(target, here)}\n`);
}

/** Where the target is several words, zsh opens them all and Bash none. */
function filesOf({ operator, target }: Redirect, scope: Scope): string[] {
  const words = target ? expandWord(target, scope) : [];
  const copiesDescriptor = operator.endsWith("&") && /^\d*-?$/.test(words[0] ?? "");
  if (copiesDescriptor || (words.length > 1 && scope.dialect === "bash")) return [];
  return words.flatMap((word) => scope.path(word) ?? []);
}
