// A word is first turned into a pattern, in which quoted characters are percent-encoded so that braces, splitting
// and globs pass them by. They are decoded last.

import type { HereDoc, Word, WordPart } from "unbash";
import { expandBraces, expandGlob } from "./patterns.js";
import type { Scope } from "./scope.js";
import { read, UNKNOWN } from "./text.js";

const MAX_WORD_LENGTH = 100_000;

const encode = (character: string): string => `%${character.charCodeAt(0).toString(16).padStart(2, "0")}`;
const quote = (text: string): string => text.replace(/[%*?[\]{},\\~$ \t\n]/g, encode);
const unquote = (pattern: string): string =>
  pattern.replaceAll("%00", "").replace(/%(..)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));

/** Marks a pair of quotes, so that `""` stays an argument. */
const QUOTED = "%00";

/** Stands for a glob that matches nothing, which makes zsh give up on the command. */
export const NO_MATCH = `${UNKNOWN}no match`;

/** The arguments that a word becomes. */
export function expandWord(word: Word, scope: Scope): string[] {
  const { forecast, dialect } = scope;
  const pattern = wordPattern(word, scope);
  const isListing = word.parts?.length === 1 && word.parts[0]?.type === "CommandExpansion";
  const words: string[] = [];
  let lacksMatch = false;
  for (const alternative of pattern.includes("{") ? expandBraces(pattern) : [pattern]) {
    for (const field of expandHome(alternative, scope).match(/[^ \t\n]+/g) ?? []) {
      forecast.spend(1 + field.length / 100);
      const isGlob = /[*?]|\[[^\]]{1,255}\]/.test(field) && !field.includes(UNKNOWN);
      const matches = isGlob ? expandGlob(field, scope, unquote) : [];
      if (isGlob && matches.length === 0 && dialect === "zsh") lacksMatch = true;
      else if (matches.length === 0) words.push(unquote(field));
      for (const match of matches) words.push(match);
      for (const match of isListing ? [unquote(field)] : matches) forecast.listedWords.add(match);
    }
  }
  return lacksMatch && words.length === 0 ? [NO_MATCH] : words;
}

/** The value that a word gives to a variable: no braces, splitting or globs. */
export function assignedValue(word: Word, scope: Scope): string {
  return unquote(expandHome(wordPattern(word, scope), scope));
}

export function hereText({ operator, delimiter, body }: HereDoc, scope: Scope): string {
  const unescaped = (): string => body.text.replace(/\\\n|\\([$`\\])/g, "$1");
  const expanded = (): string => (body.parts ? unquote(partsPattern(body.parts, scope, true)) : unescaped());
  const text = delimiter?.quoted ? body.text : expanded();
  return operator === "<<-" ? text.replace(/^\t+/gm, "") : text;
}

function wordPattern(word: Word, scope: Scope): string {
  const pattern = word.parts ? partsPattern(word.parts, scope, false) : barePattern(word.text);
  scope.forecast.spend(pattern.length / 100);
  return pattern.length > MAX_WORD_LENGTH ? UNKNOWN : pattern;
}

function expandHome(pattern: string, scope: Scope): string {
  return pattern.replace(
    /^(of=)?~([^/]*)/,
    (_, key = "", user) => key + (user ? UNKNOWN : quote(scope.variable("HOME"))),
  );
}

function barePattern(text: string): string {
  return text.replace(/\\(.)|%/gs, (all, escaped?: string) => (escaped === "\n" ? "" : quote(escaped ?? all)));
}

function partsPattern(parts: readonly WordPart[], scope: Scope, quoted: boolean): string {
  // In zsh, `$file:r` is the name without its extension.
  const isModified = (at: number): boolean =>
    scope.dialect === "zsh" &&
    parts[at]?.type === "SimpleExpansion" &&
    /^(?::[a-zA-Z]|\[)/.test(parts[at + 1]?.text ?? "");
  return parts.map((part, at) => (isModified(at) ? UNKNOWN : partPattern(part, scope, quoted))).join("");
}

function partPattern(part: WordPart, scope: Scope, quoted: boolean): string {
  switch (part.type) {
    case "Literal":
      return quoted ? quote(part.value) : barePattern(part.text);
    case "SingleQuoted":
    case "AnsiCQuoted":
      return QUOTED + quote(part.value);
    case "DoubleQuoted":
    case "LocaleString":
      return QUOTED + partsPattern(part.parts, scope, true);
    case "Glob":
      return part.parts ? `[${partsPattern(part.parts, scope, false)}]` : part.text;
    case "BraceExpansion":
      return part.parts ? `{${partsPattern(part.parts, scope, false)}}` : barePattern(part.text);
    case "SimpleExpansion":
      return variablePattern(part.text.slice(1), scope, quoted);
    case "ParameterExpansion":
      return part.prefix || part.index || part.operation ? UNKNOWN : variablePattern(part.parameter, scope, quoted);
    case "CommandExpansion":
      if (part.text === "$(pwd)") return variablePattern("PWD", scope, quoted);
      return valuePattern(printedBy(part, scope), scope, quoted);
    default:
      return UNKNOWN;
  }
}

function printedBy(part: WordPart, { forecast }: Scope): string {
  const output = forecast.followsSubstitutions ? read(forecast.substitutions.get(part)) : UNKNOWN;
  return output.length > MAX_WORD_LENGTH ? UNKNOWN : output.replace(/(?<!\n)\n+$/, "");
}

/** Zsh neither splits nor globs a variable's value. */
function variablePattern(name: string, scope: Scope, quoted: boolean): string {
  return valuePattern(scope.variable(name), scope, quoted || scope.dialect === "zsh");
}

/** Without quotes a value is split and globbed, but its braces and tilde mean nothing. */
function valuePattern(value: string, scope: Scope, quoted: boolean): string {
  scope.forecast.spend(value.length / 20);
  return quoted ? quote(value) : value.replace(/[%{},\\~$]/g, encode);
}
