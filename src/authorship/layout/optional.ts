/** The punctuation that a formatter may add or drop without changing what the code means. Where in doubt, it is needed. */
import type { Language } from "./languages.js";
import { isClosing, isOpening, type Token } from "./tokens.js";

/** How tightly each operator binds, as far as the common languages agree. */
const LEVELS = [",", "= := => yield lambda for", "? : if else", "|| or ??", "&& and", "not"]
  .concat("== != === !== < > <= >= in is instanceof as", "+ -", "* / %", "! await typeof void new ...")
  .flatMap((operators, index) => operators.split(" ").map((operator) => [operator, index + 1] as const));
const PRECEDENCE = new Map(LEVELS);
const [COMMA, CONDITION, TIGHTEST] = [1, 3, 99];
/** Languages rank these differently, so parentheses next to or around them are needed. */
const DISPUTED = new Set(["&", "|", "^", "~", "**", "++", "--", "@", "->"]);
/** Before a parenthesis, these words are no function's name. */
const KEYWORDS = new Set("return import assert del with while elif except raise throw case async of from".split(" "));
const ACCESS = new Set([".", "(", "[", "::"]);

interface Bracket {
  position: number;
  /** The loosest operator directly inside it. */
  loosest: number;
  commas: number;
}

export function optionalTokens(all: Token[], language: Language): Set<Token> {
  const optional = new Set<Token>();
  const tokens = language.hasBrackets ? all.filter(({ kind }) => kind !== "comment") : [];
  const open: Bracket[] = [];
  tokens.forEach((token, position) => {
    const [inner, previous] = [open.at(-1), tokens[position - 1]];
    if (isOpening(token)) open.push({ position, loosest: TIGHTEST, commas: 0 });
    else if (isClosing(token) && inner) {
      open.pop();
      for (const each of optionalIn(tokens, inner, position, open.length === 0, language)) optional.add(each);
    } else if (token.text === ";") {
      if (language.optionalSemicolons && tokens[inner?.position ?? -1]?.text !== "(") optional.add(token);
      else if (inner) inner.loosest = 0;
    } else if (token.text === "|" && language.swapsQuotes && /^(?:[=:(<,]|as|extends)$/.test(previous?.text ?? "")) {
      // A union type gets a leading bar when it is wrapped.
      optional.add(token);
    } else if (token.text === "," && tokens[position + 1]?.text === ">") optional.add(token);
    else if (inner && token.text === ",") inner.commas++;
    else if (inner) {
      const level = DISPUTED.has(token.text) ? CONDITION : (PRECEDENCE.get(token.text) ?? TIGHTEST);
      inner.loosest = Math.min(inner.loosest, level);
    }
  });
  return optional;
}

/** Of a pair of brackets: the last comma inside it, and the pair itself. */
function optionalIn(tokens: Token[], bracket: Bracket, end: number, isOutermost: boolean, language: Language): Token[] {
  const [before, opening] = [tokens[bracket.position - 1], tokens[bracket.position]];
  const [last, closing, after] = [tokens[end - 1], tokens[end], tokens[end + 1]];
  if (!opening || !closing || !last || last === opening) return [];
  const isApplied = before !== undefined && isOperand(before);
  const isGroup = opening.text === "(" && !isApplied;
  const endsInComma = last.text === ",";
  // In Python, `(a,)` and `x[a,]` are tuples.
  const makesTuple =
    language.nestsByIndent && (isGroup ? before?.text !== "import" : isApplied && opening.text === "[");
  if (endsInComma && bracket.commas === 1 && makesTuple) return [];
  const comma = endsInComma ? [last] : [];
  if (!isGroup) return comma;

  const isList = bracket.commas > comma.length;
  const loosest = isList ? COMMA : bracket.loosest;
  const [left, right] = [bindingOf(before), ACCESS.has(after?.text ?? "") ? TIGHTEST : bindingOf(after)];
  const standsAlone = left <= CONDITION && right <= CONDITION;
  const isBareList = standsAlone ? before?.text !== "," && after?.text !== "," : before?.text === "for";
  // Of two operators that bind alike, the left one goes first, except in a condition.
  const outranksRight = loosest > right || (loosest === right && loosest > CONDITION);
  const isNeedless = isList
    ? language.nestsByIndent && isOutermost && isBareList
    : loosest === TIGHTEST || (outranksRight && (loosest > left || standsAlone));
  return isNeedless ? [...comma, opening, closing] : comma;
}

function isOperand(token: Token): boolean {
  if (token.kind !== "code") return token.kind === "string";
  const isWord = /^[\w$\x80-\xff]/.test(token.text) && !KEYWORDS.has(token.text) && !PRECEDENCE.has(token.text);
  return isWord || isClosing(token) || token.text === ".";
}

function bindingOf(token: Token | undefined): number {
  return DISPUTED.has(token?.text ?? "") ? TIGHTEST : (PRECEDENCE.get(token?.text ?? "") ?? 0);
}
