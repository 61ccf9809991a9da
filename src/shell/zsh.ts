/**
 * Rewrites the syntax that only zsh has, so that the Bash parser can read it. Where zsh gives common syntax another
 * meaning, as with `**` or an unquoted variable, the code that expands words asks for the scope's dialect.
 */
import { UNKNOWN } from "./scope.js";

/** Comes between a glob and its qualifiers, in which `d` stands for zsh's `/`. */
export const QUALIFIERS = "\ufffe";

const TOKENS = new RegExp(
  [
    // Text that stays as it is: a heredoc after its first line, quotes, an escape and a comment.
    /(?<opening>(?<!<)<<-? *['"\\]?(?<end>\w+)['"]?)(?<line>[^\n]*)(?<body>.*?(?:\n\t*\k<end>(?=\n|$)|$))/,
    /'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*"|\\.|(?<!\S)#[^\n]*|&&/,
    /(?<redirect>&?>>?&?(?=[!|])|>>&)[!|]?/,
    /(?<disown>&[!|])/,
    /(?:(?<=[\w*?./\]])|(?<=\w )(?=\([\w.|-]+\)[\w.*/]))\((?<group>[^()\s]+)\)(?=(?<after>[^\s;&|)]?))/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gs",
);

export function fromZsh(script: string): string {
  return script.replace(TOKENS, (token: string, ...rest: unknown[]) => {
    const { opening, line = "", body, redirect, disown, group, after } = rest.at(-1) as Partial<Record<string, string>>;
    if (opening) return opening + fromZsh(line) + body;
    if (redirect) return `${redirect.replace(">>&", "&>>")} `;
    if (disown) return "& ";
    if (group === undefined) return token;
    if (/^[./ND]+$/.test(group) && !after) return QUALIFIERS + group.replace("/", "d");
    return /^[\w.*-]+(?:\|[\w.*-]+)+$/.test(group) ? `{${group.replaceAll("|", ",")}}` : UNKNOWN;
  });
}
