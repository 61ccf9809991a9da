/** The one condition that is worked out: that a file is there, as in `[ -f .env ] || cp .env.example .env`. */
import type { SyntaxNode } from "unbash";
import { statOf } from "../workspace/stat.js";
import type { Scope } from "./scope.js";
import { expandWord } from "./words.js";

/** Whether the test succeeds. `undefined` for anything else, and for a missing file, which an earlier program may make. */
export function outcomeOf(node: SyntaxNode | undefined, scope: Scope): boolean | undefined {
  switch (node?.type) {
    case "CompoundList":
      return outcomeOf(node.commands.at(-1), scope);
    case "Statement":
      return node.background ? undefined : outcomeOf(node.command, scope);
    case "TestCommand":
      return outcomeOf(node.expression, scope);
    case "TestNot":
      return negated(outcomeOf(node.operand, scope), node.negations.length);
    case "TestUnary":
      return isThere([node.operator, ...expandWord(node.operand, scope)], scope);
    case "Command": {
      if (node.name?.text !== "[" && node.name?.text !== "test") return undefined;
      const words = node.args.flatMap((word) => (word.type === "Word" ? expandWord(word, scope) : []));
      if (node.name.text === "[" && words.pop() !== "]") return undefined;
      const negations = Number(words[0] === "!");
      return negated(isThere(words.slice(negations), scope), negations);
    }
    default:
      return undefined;
  }
}

function isThere([operator, name, ...rest]: string[], scope: Scope): true | undefined {
  const path = (operator === "-f" || operator === "-e") && rest.length === 0 ? scope.path(name) : undefined;
  const mayBeGone = scope.forecast.effects.some(({ kind }) => kind !== "write");
  return path && !mayBeGone && statOf(path)?.isFile() ? true : undefined;
}

function negated(outcome: boolean | undefined, times: number): boolean | undefined {
  return outcome === undefined || times % 2 === 0 ? outcome : !outcome;
}
