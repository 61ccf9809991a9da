/** Follows a command line in the order that a shell would run it, taking every branch that may run. */

import { type AndOr, type Command, type For, forEachChild, type Pipeline, parse, type SyntaxNode } from "unbash";
import { assign, BUILTINS } from "./builtins.js";
import { outcomeOf } from "./conditions.js";
import type { Dialect } from "./dialect.js";
import type { Effect } from "./effects.js";
import { Forecast } from "./forecast.js";
import { interpreterOf } from "./inline-scripts.js";
import { LAUNCHERS } from "./launchers.js";
import { readOptions } from "./options.js";
import { fromPowerShell } from "./powershell.js";
import { PROGRAMS } from "./programs.js";
import { redirected } from "./redirects.js";
import { Scope } from "./scope.js";
import { EMPTY, read, type Text, UNKNOWN } from "./text.js";
import { assignedValue, expandWord, NO_MATCH } from "./words.js";
import { isWrapper, programName, unwrap } from "./wrappers.js";
import { fromZsh } from "./zsh.js";

const SHELL = /^(?:ba|da|z|k)?sh$/;
const POWERSHELL = /^(?:pwsh|powershell)$/;

export interface Shell {
  /** An absolute path. */
  cwd: string;
  env: NodeJS.ProcessEnv;
  dialect?: Dialect;
  /** Picks the Python and Node files that are read as inline scripts are. By default, only those that the command writes. */
  readsScript?(path: string): boolean;
}

/** Predicts what a shell command will do, without running it. It never throws: what cannot be understood yields nothing. */
export function shellEffects(
  command: string,
  { cwd, env, dialect = "bash", readsScript = () => false }: Shell,
): Effect[] {
  const forecast = new Forecast(cwd, env, readsScript);
  try {
    runScript(command, new Scope(forecast, cwd, dialect, runScript));
  } catch {
    // The work limit or the stack ran out. What was found up to there still holds.
  }
  // An effect that is repeated, as in a loop, counts once. Formatters also differ in what they cover.
  const keyed = forecast.effects.map(
    (effect, at) => [effect.kind === "format" ? at : JSON.stringify({ ...effect, copies: undefined }), effect] as const,
  );
  return [...new Map(keyed).values()];
}

/** This and the functions below return what the code prints, where that is known. */
function runScript(text: string, scope: Scope): Text | undefined {
  scope.forecast.spend(10 + text.length / 100);
  const bash = scope.dialect === "zsh" ? fromZsh(text) : scope.dialect === "powershell" ? fromPowerShell(text) : text;
  return visit(parse(bash), scope);
}

function visit(node: SyntaxNode, scope: Scope, input?: Text): Text | undefined {
  const { forecast } = scope;
  // The parser reads a substitution again at each level of nesting.
  forecast.spend(
    node.type.endsWith("Expansion") || node.type === "ProcessSubstitution" ? 1 + (node.end - node.pos) / 10 : 1,
  );
  let output: Text | undefined;
  if (node.type === "Command" && !node.name) forecast.inAssignment(() => runAssignments(node, scope));
  else if (node.type === "Command") output = forecast.inPipeline(() => runCommand(node, scope, input));
  else if (node.type === "Pipeline") output = forecast.inPipeline(() => runPipeline(node, scope));
  else if (node.type === "AndOr") runChain(node, scope);
  else if (node.type === "For") runLoop(node, scope);
  else if (node.type === "Function") scope.functions.set(node.name.value, node.body);
  else if (node.type === "Statement") {
    output = visit(node.command, node.background ? scope.subshell() : scope);
    scope.cwd = scope.cwdAfterFailure ?? scope.cwd;
    scope.cwdAfterFailure = undefined;
  } else if (node.type === "Redirected") {
    for (const child of node.redirects) visit(child, scope);
    forecast.inPipeline(() => redirected(node.redirects, scope, input, () => visit(node.command, scope)));
  } else output = visitChildren(node, scope);
  return output;
}

function visitChildren(node: SyntaxNode, scope: Scope): Text | undefined {
  if (node.type === "Select") scope.variables.set(node.name.value, UNKNOWN);
  const forks = /^(?:Subshell|Coproc|(?:Arithmetic)?CommandExpansion|ProcessSubstitution)$/.test(node.type);
  let output: Text | undefined;
  forEachChild(node, (child) => {
    if (node.type === "If" && child === node.then && outcomeOf(node.clause, scope) === false) return;
    if (isBranch(node, child)) scope.maybe((branch) => visit(child, branch));
    else output = visit(child, forks ? scope.subshell() : scope);
  });
  if (node.type === "CommandExpansion") scope.forecast.substitutions.set(node, output);
  return node.type === "Script" && node.commands.length === 1 ? output : undefined;
}

function isBranch(parent: SyntaxNode, child: SyntaxNode): boolean {
  if (parent.type === "If" || parent.type === "While") return child !== parent.clause;
  return parent.type === "Case" || parent.type === "Select" || parent.type === "ArithmeticFor";
}

/** Each stage has a process of its own, except in zsh the last. */
function runPipeline({ commands }: Pipeline, scope: Scope): Text | undefined {
  let output: Text | undefined;
  for (const stage of commands) {
    const staysHere = commands.length === 1 || (scope.dialect !== "bash" && stage === commands.at(-1));
    output = visit(stage, staysHere ? scope : scope.subshell(), output);
  }
  return output;
}

/** Commands are taken to succeed, so what follows `||` is a side branch. */
function runChain({ commands, operators }: AndOr, scope: Scope): void {
  let cwdBefore = scope.cwd;
  let known: boolean | undefined;
  for (const [index, command] of commands.entries()) {
    if (known === (operators[index - 1] === "||")) continue;
    if (operators[index - 1] === "||") scope.maybe((branch) => visit(command, branch), cwdBefore);
    else {
      cwdBefore = scope.cwd;
      visit(command, scope);
    }
    known = index === 0 ? outcomeOf(command, scope) : undefined;
  }
}

function runLoop({ name, wordlist, body }: For, scope: Scope): void {
  for (const word of wordlist ?? []) visit(word, scope);
  for (const value of wordlist?.flatMap((word) => expandWord(word, scope)) ?? [UNKNOWN]) {
    scope.variables.set(name.value, value);
    visit(body, scope);
  }
}

function runAssignments(command: Command, scope: Scope): void {
  forEachChild(command, (child) => visit(child, scope));
  for (const item of command.prefix) if (item.type === "Assignment") assign(item, scope);
  // For a redirect with no command, zsh runs `cat`.
  redirected(command.redirects, scope, undefined, (input) => (scope.dialect === "zsh" ? input : EMPTY));
}

function runCommand(command: Command, scope: Scope, piped: Text | undefined): Text | undefined {
  forEachChild(command, (child) => visit(child, scope));
  const words = command.name ? expandWord(command.name, scope) : [];
  const body = scope.functions.get(words[0] ?? "");
  const isFollowed = body !== undefined || isKnown(words[0] ?? "");
  for (const word of command.args) {
    if (word.type === "Assignment") {
      assign(word, scope);
      words.push(word.name);
    } else if (!isFollowed && /\$\(|`/.test(word.text)) words.push(UNKNOWN);
    else for (const field of expandWord(word, scope)) words.push(field);
  }
  if (words.includes(NO_MATCH)) return undefined;
  const environment = command.prefix
    .filter((item) => item.type === "Assignment")
    .map(({ name, value }) => `${name}=${value.type === "Word" ? assignedValue(value, scope) : UNKNOWN}`);
  return redirected(command.redirects, scope, piped, (input) => {
    const output = body ? callFunction(body, words, scope) : runProgram(words, environment, scope, input);
    if (!/^(?:echo|printf)$/.test(words[0] ?? "")) {
      for (const word of words.slice(1)) scope.forecast.noteInput(scope.path(word));
    }
    return output;
  });
}

/** For any other program, it is not worth asking what a substitution in its arguments prints. */
function isKnown(program: string): boolean {
  const name = programName(program);
  const tables = [BUILTINS, PROGRAMS, LAUNCHERS];
  return tables.some((table) => table.has(name)) || isWrapper(name) || SHELL.test(name) || name === "eval";
}

function runProgram(words: string[], environment: string[], outer: Scope, input?: Text): Text | undefined {
  const { program, name, args, scope, settings } = unwrap(words, outer, environment);
  const run = BUILTINS.get(name) ?? PROGRAMS.get(name);
  if (run) return run(args, scope, input) ?? undefined;
  const runFile = interpreterOf(name);
  if (runFile) return runFile([program, ...args], scope, input) ?? undefined;
  if (name === "eval") return runScript(args.join(" "), scope);
  if (SHELL.test(name)) return runShell(args, newShell(scope, name === "zsh" ? "zsh" : "bash", settings), input);
  const scriptAt = POWERSHELL.test(name) ? args.findIndex((arg) => /^-c(?:ommand)?$/i.test(arg)) + 1 : 0;
  if (scriptAt > 0) runScript(args.slice(scriptAt).join(" "), newShell(scope, "powershell", []));
  const launch = (line: string[]): void => {
    runProgram(line, settings, scope.subshell());
  };
  const output = LAUNCHERS.get(name)?.(args, scope, { knows: isKnown, launch }, input);
  scope.forecast.ranUnknownProgram = true;
  return output;
}

function newShell(parent: Scope, dialect: Dialect, environment: string[]): Scope {
  const scope = parent.subshell();
  scope.dialect = dialect;
  scope.functions.clear();
  for (const name of scope.variables.keys()) if (!scope.exported.has(name)) scope.variables.delete(name);
  for (const setting of environment) {
    const at = setting.indexOf("=");
    scope.variables.set(setting.slice(0, at), setting.slice(at + 1));
  }
  return scope;
}

function runShell(args: string[], scope: Scope, input?: Text): Text | undefined {
  const options = readOptions(args, { values: "o O rcfile init-file", ordered: true });
  const readsInput = !options.has("c") && (options.has("s") || options.operands.length === 0);
  const [script, ...parameters] = readsInput ? [read(input), UNKNOWN, ...options.operands] : options.operands;
  if (!(readsInput || options.has("c")) || options.has("n") || script === undefined) {
    scope.forecast.ranUnknownProgram = true;
    return undefined;
  }
  setParameters(parameters, scope);
  return runScript(script, scope);
}

/** A function may keep its variables local, so they are unknown afterwards. It is not followed into itself. */
function callFunction(body: SyntaxNode, words: string[], scope: Scope): undefined {
  scope.maybe((inner) => {
    inner.functions.delete(words[0] ?? "");
    setParameters(words, inner);
    visit(body, inner);
  });
}

function setParameters(values: string[], scope: Scope): void {
  for (let index = 0; index < 10; index++) scope.variables.set(String(index), values[index] ?? UNKNOWN);
}
