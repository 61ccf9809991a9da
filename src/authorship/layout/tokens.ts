/** Cuts a file into tokens, each in the one spelling that all its layouts share. It is a lexer, and parses nothing. */
import { isText } from "../lines.js";
import type { Language } from "./languages.js";

export interface Token {
  text: string;
  /** `nesting` begins each statement where indentation matters, and its text is the depth. */
  kind: "code" | "string" | "comment" | "nesting";
  /** A later line of a string or comment. */
  continues?: boolean;
  /** Its position in the list of lines. */
  line: number;
}

/** More would take a hook too long, so in such a file no change counts as layout. */
const MOST_BYTES = 2 * 1024 * 1024;
const BYTE_ORDER_MARK = /^\xef\xbb\xbf/;
const TAB_STOP = 8;
/** No string or comment may pass for code. */
const MARKS = { string: '"', comment: "\n" };

export function isOpening({ text, kind }: Token): boolean {
  return kind === "code" && (text === "(" || text === "[" || text === "{");
}

export function isClosing({ text, kind }: Token): boolean {
  return kind === "code" && (text === ")" || text === "]" || text === "}");
}

/** `undefined` if the file is too large. */
export function tokensOf(lines: string[], language: Language): Token[] | undefined {
  const source = lines.filter(isText).join("").replace(BYTE_ORDER_MARK, "");
  if (source.length > MOST_BYTES) return undefined;
  const tokens: Token[] = [];
  let line = lines.findIndex(isText);
  let lineEnd = source.indexOf("\n");
  for (const { 0: text, index, groups } of source.matchAll(language.token)) {
    for (; lineEnd < index; lineEnd = source.indexOf("\n", lineEnd + 1)) line++;
    if (!groups?.comment && !groups?.string) {
      tokens.push({ text: /^\d/.test(text) && language.hasBrackets ? text.toLowerCase() : text, kind: "code", line });
      continue;
    }
    const kind = groups.comment ? "comment" : "string";
    const spelt = kind === "comment" ? commentSpelling(text) : stringSpelling(text, language);
    // Each line of a long string or comment is a token, so that every line can be compared by itself.
    spelt
      .replace(/\r?\n$/, "")
      .split(/\r?\n/)
      .forEach((part, more) => {
        tokens.push({ text: MARKS[kind] + part, kind, line: line + more, continues: more > 0 });
      });
  }
  return language.nestsByIndent ? withNesting(tokens, lines) : tokens;
}

/** Spaces count only between words. A row of dashes, as in a table, has no length. */
function commentSpelling(text: string): string {
  return text
    .replace(/-{3,}/g, "---")
    .replace(/[ \t]+/g, " ")
    .replace(/(?<!\w) | (?!\w)/g, "");
}

function stringSpelling(text: string, language: Language): string {
  if (!language.swapsQuotes) return text;
  // What a template has in `${…}` is code.
  if (text.startsWith("`")) {
    return text.replace(/\$\{((?:[^{}\n]|\{[^{}\n]*\}){0,500})\}/g, (_, code) => {
      return `\${${tokensOf([`${code}\n`], language)
        ?.map((token) => token.text)
        .join(" ")}}`;
    });
  }
  const [, prefix = "", quotes] = /^([a-z]{0,2})('{3}|"{3}|['"])/i.exec(text) ?? [];
  if (!quotes) return text;
  const letters = [...prefix.toLowerCase().replace("u", "")].sort().join("");
  const content = text.slice(prefix.length + quotes.length, -quotes.length);
  const isRaw = letters.includes("r");
  return `${letters}"${isRaw ? content : content.replace(/(\\\\)|\\(['"])/g, "$1$2")}"`;
}

/** Puts its depth before each statement. A line that dedents to no earlier level gets a depth that matches none. */
function withNesting(tokens: Token[], lines: string[]): Token[] {
  const result: Token[] = [];
  const levels = [0];
  let brackets = 0;
  let previous: Token | undefined;
  for (const token of tokens) {
    const { line, kind } = token;
    const isSame = previous?.line === line;
    const goesOn = token.continues || previous?.text === "\\";
    if (brackets === 0 && kind !== "comment" && (isSame ? previous?.text === ";" : !goesOn)) {
      const width = isSame ? (levels.at(-1) ?? 0) : indentOf(lines[line] ?? "");
      const isDeeper = width > (levels.at(-1) ?? 0);
      while (width < (levels.at(-1) ?? 0)) levels.pop();
      if (isDeeper) levels.push(width);
      result.push({ text: width === levels.at(-1) ? `\t${levels.length}` : "\t?", kind: "nesting", line });
    }
    brackets = Math.max(0, brackets + Number(isOpening(token)) - Number(isClosing(token)));
    if (token.text !== "\\") result.push(token);
    previous = token;
  }
  return result;
}

export function indentOf(line: string): number {
  let width = 0;
  for (const character of line) {
    if (character !== " " && character !== "\t") break;
    width += character === " " ? 1 : TAB_STOP - (width % TAB_STOP);
  }
  return width;
}
