// A word is first turned into a pattern, in which quoted characters are percent-encoded so that braces, splitting
// and globs pass them by. They are decoded last.
import type { HereDoc, Word, WordPart } from "unbash";
import { type Scope, UNKNOWN } from "./scope.js";

const MAX_WORD_LENGTH = 100_000;

const encode = (character: string): string => `%${character.charCodeAt(0).toString(16).padStart(2, "0")}`;
const quote = (text: string): string => text.replace(/[%*?[\]{},\\~$ \t\n]/g, encode);
const unquote = (pattern: string): string =>
  pattern.replaceAll("%00", "").replace(/%(..)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));

/** Marks a pair of quotes, so that `""` stays an argument. */
const QUOTED = "%00";

/** The arguments that a word becomes. */
export function expandWord(word: Word, scope: Scope): string[] {
  const { patterns } = scope.forecast;
  const pattern = wordPattern(word, scope);
  const alternatives = patterns && pattern.includes("{") ? patterns.expandBraces(pattern) : [pattern];
  return alternatives
    .flatMap((alternative) => expandHome(alternative, scope).match(/[^ \t\n]+/g) ?? [])
    .flatMap((field) => {
      scope.forecast.spend(1 + field.length / 100);
      const matches = patterns && /[*?[]/.test(field) ? patterns.expandGlob(field, scope, unquote) : [];
      return matches.length > 0 ? matches : [unquote(field)];
    });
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
  return parts.map((part) => partPattern(part, scope, quoted)).join("");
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
  const output = forecast.followsSubstitutions ? forecast.substitutions.get(part)?.() : undefined;
  return output === undefined || output.length > MAX_WORD_LENGTH ? UNKNOWN : output.replace(/(?<!\n)\n+$/, "");
}

function variablePattern(name: string, scope: Scope, quoted: boolean): string {
  return valuePattern(scope.variable(name), scope, quoted);
}

/** Without quotes a value is split and globbed, but its braces and tilde mean nothing. */
function valuePattern(value: string, scope: Scope, quoted: boolean): string {
  scope.forecast.spend(value.length / 20);
  return quoted ? quote(value) : value.replace(/[%{},\\~$]/g, encode);
}
