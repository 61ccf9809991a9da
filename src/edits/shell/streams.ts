/** What a command reads on its standard input, and which files its redirects write. */
import type { Command, Redirect } from "unbash";
import type { Text } from "./forecast.js";
import type { Scope } from "./scope.js";
import { assignedValue, expandWord, hereText } from "./words.js";

const REPLACES: Record<string, boolean> = {
  ">": true,
  ">|": true,
  "&>": true,
  ">&": true,
  ">>": false,
  "&>>": false,
  "<>": false,
};

export function redirect(node: Redirect, scope: Scope): void {
  const whole = REPLACES[node.operator];
  if (whole !== undefined) scope.forecast.write(fileOf(node, scope), whole);
}

export function inputOf({ redirects }: Command, scope: Scope, piped: Text | undefined): Text | undefined {
  const source = redirects.findLast(({ operator, descriptor }) => operator.startsWith("<") && !descriptor);
  if (!source) return piped;
  if (source.type === "Redirect") return scope.forecast.textOf(fileOf(source, scope));
  const here = scope.subshell();
  if (source.type === "HereDoc") return () => hereText(source, here);
  const { target } = source;
  return target && (() => `${assignedValue(target, here)}\n`);
}

/** Notes what a redirect puts in its file, for a later command that reads it. Returns what is left for a pipe. */
export function deliver(output: Text | undefined, { redirects }: Command, scope: Scope): Text | undefined {
  const sink = redirects.findLast(({ operator, descriptor }) => operator in REPLACES && !descriptor);
  if (sink?.type !== "Redirect") return output;
  if (output && sink.operator === ">") scope.forecast.setText(fileOf(sink, scope), output);
  return undefined;
}

function fileOf({ operator, target }: Redirect, scope: Scope): string | undefined {
  const [file = "", ...others] = target ? expandWord(target, scope) : [];
  const copiesDescriptor = operator.endsWith("&") && /^\d*-?$/.test(file);
  return others.length === 0 && !copiesDescriptor ? scope.path(file) : undefined;
}
