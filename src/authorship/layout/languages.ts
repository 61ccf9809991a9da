/** How each kind of file is cut into tokens, and which of its punctuation a formatter may add or drop. */

export interface Language {
  /** Matches one token. A group named `comment` or `string` says that it is one. */
  token: RegExp;
  /** Indentation decides what belongs to what. */
  nestsByIndent?: true;
  /** `'a'` and `"a"` mean the same. */
  swapsQuotes?: true;
  optionalSemicolons?: true;
  /** Brackets come in pairs, and a last comma or needless parentheses mean nothing. */
  hasBrackets?: true;
  /** There is a comma between any two items, and none after the last. */
  strictCommas?: true;
}

const SLASH_COMMENT = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/;
const HASH_COMMENT = /#.*/;
const QUOTED = /"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'/;
const TRIPLE_QUOTED = /"""[\s\S]*?(?:(?<!\\)"""|$)|'''[\s\S]*?(?:(?<!\\)'''|$)/;
const TEMPLATE = /`[^`\\]*(?:\\[\s\S][^`\\]*)*`/;
/** One whose `${…}` may hold another. */
const NESTED_TEMPLATE = /`(?:[^`\\$]|\\[\s\S]|\$(?!\{)|\$\{(?:[^{}`]|`[^`]*`|\{[^{}`]*\})*\}){0,5000}`/;
const STRING_PREFIX = /(?:\b[rbufRBUF]{1,2})?/;
const REGEX = /(?<=(?:[(,=:[!&|?{;]|\breturn|=>)\s{0,80})\/(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}\]|[^/\\[\n]){1,500}\//;
/** Where `'` also starts a lifetime or a label, it quotes one character only. */
const STRING_OR_CHARACTER = /"[^"\\]*(?:\\[\s\S][^"\\]*)*"|'(?:\\.[^'\n]{0,9}|[^'\\\n]|[\x80-\xff]{2,4})'/;
const WORD_OR_OPERATOR = /[\w$\x80-\xff]+|[=!]==?|[<>:]=|[=-]>|&&|\|\||\?\?|\+\+|--|\*\*|::|\.\.\.|[^ \t\r\n]/;

function tokenPattern(comment: RegExp, strings: RegExp[], other = WORD_OR_OPERATOR): RegExp {
  const string = strings.map(({ source }) => source).join("|");
  // An escaped quote opens no string. Otherwise an unclosed one would be read again from each such quote inside it.
  return new RegExp(`(?<comment>${comment.source})|(?<!\\\\)(?<string>${string})|${other.source}`, "g");
}

const SCRIPT: Language = {
  token: tokenPattern(SLASH_COMMENT, [QUOTED, NESTED_TEMPLATE, TEMPLATE, REGEX]),
  swapsQuotes: true,
  optionalSemicolons: true,
  hasBrackets: true,
};
const PYTHON: Language = {
  token: tokenPattern(HASH_COMMENT, [
    new RegExp(`${STRING_PREFIX.source}(?:${TRIPLE_QUOTED.source}|${QUOTED.source})`),
  ]),
  nestsByIndent: true,
  swapsQuotes: true,
  optionalSemicolons: true,
  hasBrackets: true,
};
const GO: Language = {
  token: tokenPattern(SLASH_COMMENT, [QUOTED, /`[^`]*`/]),
  optionalSemicolons: true,
  hasBrackets: true,
};
const BRACED: Language = {
  token: tokenPattern(SLASH_COMMENT, [TRIPLE_QUOTED, STRING_OR_CHARACTER]),
  hasBrackets: true,
};
const HASH_COMMENTED: Language = { token: tokenPattern(HASH_COMMENT, [TRIPLE_QUOTED, QUOTED]), hasBrackets: true };
const CSS: Language = {
  // `a .b` and `a.b` select different things, so only some punctuation ends a word.
  token: tokenPattern(/\/\*[\s\S]*?(?:\*\/|$)/, [QUOTED], /(?:(?<=\s):+)?[^\s"'{}();:,>]+|\S/),
  swapsQuotes: true,
  optionalSemicolons: true,
  hasBrackets: true,
};
const YAML: Language = {
  // A block scalar is a string, with the line that begins it. So is a plain value, spaces and all.
  token: tokenPattern(
    HASH_COMMENT,
    [/(?<=^|\n)(?<indent> *)\S.* [|>][-+\d]*[ \r]*\n(?:\k<indent> .*\r?\n|\r?\n)*/, QUOTED],
    /[-:](?=\s)|[[\]{},]|(?=\S)(?:(?!:\s|[ \t\]}]{1,80}(?:#|\r?\n)|[\]}]).)+(?<! )|\S/,
  ),
  nestsByIndent: true,
  swapsQuotes: true,
};
/** A table's cells may be padded anew. Any other line of Markdown is one token. */
const MARKDOWN: Language = {
  token:
    /(?<string>(?<=^|\n)(?<fence>```|~~~)[\s\S]*?(?:\n\k<fence>|$))|(?<comment>(?<=^|\n)\|[^\n]*)|(?<=^|\n)[^\n]*[^ \t\r\n]/g,
};
/** In a file of an unknown kind, only blank lines and the ends of lines are layout. */
const TEXT: Language = { token: /(?<=^|\n)[^\n]*[^ \t\r\n]/g };

const EXTENSIONS: [Language, string][] = [
  [SCRIPT, "js jsx mjs cjs ts tsx mts cts"],
  [PYTHON, "py pyi bzl"],
  [GO, "go"],
  [BRACED, "c h cc cpp cxx hpp m mm cs java kt kts scala swift rs zig proto"],
  [{ ...BRACED, strictCommas: true }, "json jsonc"],
  [{ ...HASH_COMMENTED, token: tokenPattern(SLASH_COMMENT, [TRIPLE_QUOTED, QUOTED]) }, "dart php groovy"],
  [HASH_COMMENTED, "toml tf graphql"],
  [CSS, "css scss less"],
  [YAML, "yml yaml"],
  [MARKDOWN, "md mdx markdown"],
];

export function languageOf(path: string): Language {
  const extension = /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "";
  return EXTENSIONS.find(([, extensions]) => extensions.split(" ").includes(extension))?.[0] ?? TEXT;
}
