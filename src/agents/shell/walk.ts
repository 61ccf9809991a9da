import { type AndOr, type Command, type For, forEachChild, parse, type Redirect, type SyntaxNode } from "unbash";
import { assign, BUILTINS } from "./builtins.js";
import { readOptions } from "./options.js";
import { PROGRAMS } from "./programs.js";
import { type Scope, UNKNOWN } from "./scope.js";
import { assignedValue, expandWord } from "./words.js";
import { unwrap } from "./wrappers.js";

const SHELL = /^(?:ba|da|z|k)?sh$/;
const REPLACES: Record<string, boolean> = {
  ">": true,
  ">|": true,
  "&>": true,
  ">&": true,
  ">>": false,
  "&>>": false,
  "<>": false,
};

export function runScript(text: string, scope: Scope): void {
  scope.forecast.spend(10 + text.length / 100);
  visit(parse(text), scope);
}

/** Follows the syntax tree in the order that a shell runs it, taking every branch. */
function visit(node: SyntaxNode, scope: Scope): void {
  // The parser reads a substitution again at each level of nesting.
  scope.forecast.spend(
    node.type.endsWith("Expansion") || node.type === "ProcessSubstitution" ? 1 + (node.end - node.pos) / 10 : 1,
  );
  if (node.type === "Command") runCommand(node, scope);
  else if (node.type === "AndOr") runChain(node, scope);
  else if (node.type === "For") runLoop(node, scope);
  else if (node.type === "Function") scope.functions.set(node.name.value, node.body);
  else if (node.type === "Statement") {
    visit(node.command, node.background ? scope.subshell() : scope);
    scope.cwd = scope.cwdAfterFailure ?? scope.cwd;
    scope.cwdAfterFailure = undefined;
  } else if (node.type === "Redirected") {
    for (const child of [...node.redirects, node.command]) visit(child, scope);
  } else {
    if (node.type === "Redirect") redirect(node, scope);
    if (node.type === "Select") scope.variables.set(node.name.value, UNKNOWN);
    forEachChild(node, (child) => {
      if (forks(node)) visit(child, scope.subshell());
      else if (isBranch(node, child)) scope.maybe((branch) => visit(child, branch));
      else visit(child, scope);
    });
  }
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

function redirect({ operator, target }: Redirect, scope: Scope): void {
  const whole = REPLACES[operator];
  if (whole === undefined || !target) return;
  const [file = "", ...others] = expandWord(target, scope);
  const copiesDescriptor = operator === ">&" && /^\d*-?$/.test(file);
  if (others.length === 0 && !copiesDescriptor) scope.forecast.write(scope.path(file), whole);
}

function runCommand(command: Command, scope: Scope): void {
  forEachChild(command, (child) => visit(child, scope));
  const assignments = command.prefix.filter((item) => item.type === "Assignment");
  if (!command.name) {
    for (const assignment of assignments) assign(assignment, scope);
    return;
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
  else runProgram(words, environment, scope);
}

function runProgram(words: string[], environment: string[], outer: Scope): void {
  const { name, args, scope, settings } = unwrap(words, outer);
  const run = BUILTINS.get(name) ?? PROGRAMS.get(name);
  if (run) run(args, scope);
  else if (name === "eval") runScript(args.join(" "), scope);
  else if (SHELL.test(name)) runShell(args, [...environment, ...settings], scope);
  else scope.forecast.ranUnknownProgram = true;
}

function runShell(args: string[], environment: string[], parent: Scope): void {
  const options = readOptions(args, { values: "o O rcfile init-file", ordered: true });
  const [script, ...parameters] = options.operands;
  if (!options.has("c") || script === undefined) {
    parent.forecast.ranUnknownProgram = true;
    return;
  }
  const scope = parent.subshell();
  scope.functions.clear();
  for (const name of scope.variables.keys()) if (!scope.exported.has(name)) scope.variables.delete(name);
  for (const setting of environment) {
    const at = setting.indexOf("=");
    scope.variables.set(setting.slice(0, at), setting.slice(at + 1));
  }
  setParameters(parameters, scope);
  runScript(script, scope);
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
