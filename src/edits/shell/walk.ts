import { type AndOr, type Command, type For, forEachChild, parse, type SyntaxNode } from "unbash";
import { assign, BUILTINS } from "./builtins.js";
import type { Text } from "./forecast.js";
import { LAUNCHERS } from "./launchers.js";
import { readOptions } from "./options.js";
import { PROGRAMS } from "./programs.js";
import { type Scope, UNKNOWN } from "./scope.js";
import { deliver, inputOf, redirect } from "./streams.js";
import { assignedValue, expandWord } from "./words.js";
import { unwrap } from "./wrappers.js";

const SHELL = /^(?:ba|da|z|k)?sh$/;

/** This and the functions below return what the code prints, where that is known. */
export function runScript(text: string, scope: Scope): Text | undefined {
  scope.forecast.spend(10 + text.length / 100);
  return visit(parse(text), scope);
}

/** Follows the syntax tree in the order that a shell runs it, taking every branch. */
function visit(node: SyntaxNode, scope: Scope, input?: Text): Text | undefined {
  // The parser reads a substitution again at each level of nesting.
  scope.forecast.spend(
    node.type.endsWith("Expansion") || node.type === "ProcessSubstitution" ? 1 + (node.end - node.pos) / 10 : 1,
  );
  let output: Text | undefined;
  if (node.type === "Command") output = runCommand(node, scope, input);
  else if (node.type === "AndOr") runChain(node, scope);
  else if (node.type === "For") runLoop(node, scope);
  else if (node.type === "Function") scope.functions.set(node.name.value, node.body);
  else if (node.type === "Statement") {
    output = visit(node.command, node.background ? scope.subshell() : scope);
    scope.cwd = scope.cwdAfterFailure ?? scope.cwd;
    scope.cwdAfterFailure = undefined;
  } else if (node.type === "Redirected") {
    for (const child of [...node.redirects, node.command]) visit(child, scope);
  } else if (node.type === "Pipeline") {
    for (const stage of node.commands) output = visit(stage, forks(node) ? scope.subshell() : scope, output);
  } else output = visitChildren(node, scope);
  return output;
}

function visitChildren(node: SyntaxNode, scope: Scope): Text | undefined {
  if (node.type === "Redirect") redirect(node, scope);
  if (node.type === "Select") scope.variables.set(node.name.value, UNKNOWN);
  let output: Text | undefined;
  forEachChild(node, (child) => {
    if (isBranch(node, child)) scope.maybe((branch) => visit(child, branch));
    else output = visit(child, forks(node) ? scope.subshell() : scope);
  });
  if (node.type === "CommandExpansion") scope.forecast.substitutions.set(node, output);
  return node.type === "Script" && node.commands.length === 1 ? output : undefined;
}

function forks(node: SyntaxNode): boolean {
  if (node.type === "Pipeline") return node.commands.length > 1;
  return /^(?:Subshell|Coproc|(?:Arithmetic)?CommandExpansion|ProcessSubstitution)$/.test(node.type);
}

function isBranch(parent: SyntaxNode, child: SyntaxNode): boolean {
  if (parent.type === "If" || parent.type === "While") return child !== parent.clause;
  return parent.type === "Case" || parent.type === "Select" || parent.type === "ArithmeticFor";
}

/** Commands are taken to succeed, so what follows `||` is a side branch. */
function runChain({ commands, operators }: AndOr, scope: Scope): void {
  let cwdBefore = scope.cwd;
  for (const [index, command] of commands.entries()) {
    if (operators[index - 1] === "||") scope.maybe((branch) => visit(command, branch), cwdBefore);
    else {
      cwdBefore = scope.cwd;
      visit(command, scope);
    }
  }
}

function runLoop({ name, wordlist, body }: For, scope: Scope): void {
  for (const word of wordlist ?? []) visit(word, scope);
  for (const value of wordlist?.flatMap((word) => expandWord(word, scope)) ?? [UNKNOWN]) {
    scope.variables.set(name.value, value);
    visit(body, scope);
  }
}

function runCommand(command: Command, scope: Scope, piped: Text | undefined): Text | undefined {
  forEachChild(command, (child) => visit(child, scope));
  const assignments = command.prefix.filter((item) => item.type === "Assignment");
  if (!command.name) {
    for (const assignment of assignments) assign(assignment, scope);
    return undefined;
  }
  const words = [command.name, ...command.args].flatMap((word) => {
    if (word.type === "Word") return expandWord(word, scope);
    assign(word, scope);
    return [word.name];
  });
  const environment = assignments.map(
    ({ name, value }) => `${name}=${value.type === "Word" ? assignedValue(value, scope) : UNKNOWN}`,
  );
  const body = scope.functions.get(words[0] ?? "");
  if (body) callFunction(body, words, scope);
  else return deliver(runProgram(words, environment, scope, inputOf(command, scope, piped)), command, scope);
  return undefined;
}

function runProgram(words: string[], environment: string[], outer: Scope, input?: Text): Text | undefined {
  const { name, args, scope, settings } = unwrap(words, outer);
  const run = BUILTINS.get(name) ?? PROGRAMS.get(name);
  if (run) return run(args, scope, input) ?? undefined;
  if (name === "eval") return runScript(args.join(" "), scope);
  if (SHELL.test(name)) return runShell(args, [...environment, ...settings], scope, input);
  const launch = (line: string[]): void => void runProgram(line, [...environment, ...settings], scope.subshell());
  const output = LAUNCHERS.get(name)?.(args, scope, launch, input);
  scope.forecast.ranUnknownProgram = true;
  return output;
}

function runShell(args: string[], environment: string[], parent: Scope, input?: Text): Text | undefined {
  const options = readOptions(args, { values: "o O rcfile init-file", ordered: true });
  const readsInput = !options.has("c") && (options.has("s") || options.operands.length === 0);
  const [script, ...parameters] = readsInput ? [input?.() ?? UNKNOWN, UNKNOWN, ...options.operands] : options.operands;
  if (!(readsInput || options.has("c")) || options.has("n") || script === undefined) {
    parent.forecast.ranUnknownProgram = true;
    return undefined;
  }
  const scope = parent.subshell();
  scope.functions.clear();
  for (const name of scope.variables.keys()) if (!scope.exported.has(name)) scope.variables.delete(name);
  for (const setting of environment) {
    const at = setting.indexOf("=");
    scope.variables.set(setting.slice(0, at), setting.slice(at + 1));
  }
  setParameters(parameters, scope);
  return runScript(script, scope);
}

/** A function may keep its variables local, so they are unknown afterwards. It is not followed into itself. */
function callFunction(body: SyntaxNode, words: string[], scope: Scope): void {
  scope.maybe((inner) => {
    inner.functions.delete(words[0] ?? "");
    setParameters(words, inner);
    visit(body, inner);
  });
}

function setParameters(values: string[], scope: Scope): void {
  for (let index = 0; index < 10; index++) scope.variables.set(String(index), values[index] ?? UNKNOWN);
}
