import type { Assignment } from "unbash";
import { readOptions } from "./options.js";
import type { Program, Scope } from "./scope.js";
import { UNKNOWN } from "./text.js";
import { assignedValue } from "./words.js";

/** The shell's own commands that change what later words mean. */
export const BUILTINS = new Map<string, Program>(
  Object.entries<Program>({
    cd: (args, scope) => changeFolder(readOptions(args).operands[0] ?? scope.variable("HOME"), scope),
    pushd: ([folder = UNKNOWN], scope) => {
      scope.pushedFolders.push(scope.cwd);
      changeFolder(/^[+-]/.test(folder) ? UNKNOWN : folder, scope);
    },
    popd: (args, scope) => changeFolder((args.length === 0 && scope.pushedFolders.pop()) || UNKNOWN, scope),
    export: (names, scope) => {
      for (const name of names) scope.exported.add(name);
    },
    read: forget,
    unset: forget,
    mapfile: forget,
    readarray: forget,
    shift: (_, scope) => forget([..."123456789"], scope),
    set: (_, scope) => forget([..."123456789"], scope),
  }),
);

export function assign({ name, value, append, index }: Assignment, scope: Scope): void {
  const text = value.type === "Word" && !index ? assignedValue(value, scope) : UNKNOWN;
  scope.variables.set(name, append ? scope.variable(name) + text : text);
}

function forget(names: string[], scope: Scope): void {
  for (const name of names) scope.variables.set(name, UNKNOWN);
}

function changeFolder(word: string, scope: Scope): void {
  const folder = scope.path(word === "-" ? scope.variable("OLDPWD") : word);
  const fails = folder && !scope.forecast.ranUnknownProgram && !scope.forecast.isFolder(folder);
  if (fails) scope.cwdAfterFailure ??= scope.cwd;
  scope.variables.set("OLDPWD", scope.cwd);
  scope.cwd = folder ?? UNKNOWN;
}
