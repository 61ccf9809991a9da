/**
 * Rewrites the syntax that only zsh has, so that the Bash parser can read it. Where zsh gives common syntax another
 * meaning, as with `**` or an unquoted variable, the code that expands words asks for the scope's dialect.
 */
import { UNKNOWN } from "./text.js";

const TOKENS = new RegExp(
  [
    // Text that stays as it is: a heredoc after its first line, quotes, an escape and a comment.
    /(?<opening>(?<!<)<<-? *['"\\]?(?<end>\w+)['"]?)(?<line>[^\n]*)(?<body>.*?(?:\n\t*\k<end>(?=\n|$)|$))/,
    /'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*"|\\.|(?<!\S)#[^\n]*|&&/,
    /(?<redirect>&?>>?&?(?=[!|])|>>&)[!|]?/,
    /(?<disown>&[!|])/,
    // A glob's qualifiers or alternatives, as in `*(.)` and `src/(a|b).ts`. Which files they pick is left unknown.
    /(?<=[\w*?./\]])\((?<group>[^()\s]+)\)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gs",
);

export function fromZsh(script: string): string {
  return script.replace(TOKENS, (token: string, ...rest: unknown[]) => {
    const { opening, line = "", body, redirect, disown, group } = rest.at(-1) as Partial<Record<string, string>>;
    if (opening) return opening + fromZsh(line) + body;
    if (redirect) return `${redirect.replace(">>&", "&>>")} `;
    if (disown) return "& ";
    return group === undefined ? token : UNKNOWN;
  });
}
