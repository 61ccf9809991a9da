/**
 * Python and Node scripts that plainly open a named file for writing. The name is a
 * string, or a variable that was last set to one. A name that is worked out is not followed.
 */

import { readOptions, type Syntax } from "./options.js";
import type { Program, Scope } from "./scope.js";
import { read, type Text, UNKNOWN } from "./text.js";

interface Language extends Syntax {
  /** Matches each comment, and each string as its first group. */
  tokens: RegExp;
  /** Calls that write `file`, in code whose strings are replaced by `"0"`, `"1"` and so on. */
  writes: RegExp[];
  /** Calls that read `file`, in the same code. */
  reads: RegExp[];
}

const MAX_SCRIPT_LENGTH = 1_000_000;
const FILE = String.raw`(?<file>"\d+"|(?<![\w.])\w+)`;
const PATH = String.raw`(?:(?:pathlib\.)?Path\(\s*)?${FILE}\s*\)?`;
const MODE = String.raw`(?:mode\s*=\s*)?(?<mode>"\d+")`;

const SPLITS_LINES = /\b(?:readlines|splitlines|split|enumerate)\(|\blist\(\s*(?:open\(|\w+\))/;
/** As in `lines[3]`, `lines[:10]`, `lines.splice(3, 1)` and `if number == 3`. */
const PICKS_BY_NUMBER =
  /\w\[\s*:?-?\d|\)\[\s*(?::|\d+:)|\.(?:insert|pop|splice|slice)\(\s*\d|\b(?:i|n|idx|index|number|lineno)\s*[=!<>]=*\s*[1-9]/;

export const python = interpreter({
  values: "c m W X",
  tokens: /#.*|((?:\b[rbfu]{1,2})?(?:"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'))/g,
  writes: [
    new RegExp(String.raw`(?<![\w.])(?:io\.)?open\(\s*${PATH}\s*,\s*${MODE}`, "g"),
    new RegExp(String.raw`(?<![/+]\s*)${PATH}\.(?:write_(?:text|bytes)\(|open\(\s*${MODE}\s*(?:\)|,\s*\w+=))`, "g"),
  ],
  reads: [
    new RegExp(String.raw`(?<![\w.])(?:io\.)?open\(\s*${PATH}\s*(?:,\s*${MODE}|\)|,\s*\w+\s*=)`, "g"),
    new RegExp(String.raw`(?<![/+]\s*)${PATH}\.(?:read_(?:text|bytes)\(|open\(\))`, "g"),
  ],
});

export const node = interpreter({
  values: "c r require import input-type",
  long: { eval: "c", print: "c" },
  tokens: /\/\/.*|\/\*[\s\S]*?\*\/|(`(?:[^`\\]|\\[\s\S])*`|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')/g,
  writes: [new RegExp(String.raw`\b(?:write|(?<append>append))File(?:Sync)?\(\s*${FILE}\s*,`, "g")],
  reads: [new RegExp(String.raw`\b(?:readFile(?:Sync)?|require)\(\s*${FILE}\s*[,)]`, "g")],
});

/** For a script that is run by its own name, as in `./fix.py`. */
export function interpreterOf(file: string): Program | undefined {
  return file.endsWith(".py") ? python : /\.[cm]?js$/.test(file) ? node : undefined;
}

function interpreter(language: Language): Program {
  return (args, scope, input) => {
    scope.forecast.ranUnknownProgram = true;
    const script = scriptOf(args, language, scope, input);
    if (script.length > MAX_SCRIPT_LENGTH) return;
    const strings: string[] = [];
    const code = script.replace(language.tokens, (_, text?: string) => (text ? `"${strings.push(text) - 1}"` : ""));
    if (code.includes("chdir")) return;
    const callsOf = (calls: RegExp[], usualMode: string): { path: string | undefined; mode: string }[] =>
      calls
        .flatMap((call) => [...code.matchAll(call)])
        .map(({ groups = {}, index }) => {
          scope.forecast.spend(1 + index / 1000);
          const mode = groups.append ? "a" : groups.mode ? textOf(groups.mode, "", strings) : usualMode;
          return { path: scope.path(textOf(groups.file, code.slice(0, index), strings)), mode };
        });
    const readFiles = new Set(callsOf(language.reads, "r").flatMap(({ path, mode }) => (mode[0] === "r" ? path : [])));
    const mayRead = /read|load|\bopen\([^,()]*\)|"\d+"\s*\)\s*as\b.*\bopen|require\(\s*\w/i.test(code);
    const byNumber = SPLITS_LINES.test(code) && PICKS_BY_NUMBER.test(code);
    for (const { path, mode } of callsOf(language.writes, "w")) {
      if (/^a[bt+]*$/.test(mode)) scope.forecast.append(path);
      else if (/^[wx][bt+]*$/.test(mode) && !mayRead && !/flag|\bfor\b/.test(code)) scope.forecast.replace(path);
      else if (/^(?:[wx][bt+]*|r[bt]?\+[bt]?)$/.test(mode)) {
        scope.forecast.change(path, { selective: readFiles.has(path) && !byNumber });
      }
    }
  };
}

/** The script, if it is an argument, the input, or a file that is to be read. */
function scriptOf(args: string[], language: Language, scope: Scope, input: Text | undefined): string {
  const spelled = args.map((arg) => (language.long && /^-(?:e|p|pe)$/.test(arg) ? "-c" : arg));
  const options = readOptions(spelled, { ...language, ordered: true });
  const [file = "-"] = options.operands;
  if (options.has("c", "m")) return options.last("c") ?? "";
  if (file === "-") return read(input);
  const { forecast } = scope;
  const path = scope.path(file);
  return path && (forecast.isWritten(path) || forecast.readsScript(path)) ? read(forecast.contentOf(path).text) : "";
}

/** The text of a string, or of the one that a variable was last given in the code before. */
function textOf(expression: string | undefined, before: string, strings: string[]): string {
  let literal = expression;
  if (expression && !expression.startsWith('"')) {
    const bindings = new RegExp(
      String.raw`(?<![\w.])${expression}\s*(?:[+/]?=(?![=>])\s*([^;\n]*)|=>)|\b(?:for|def|function|lambda|as)\b[^:{\n]{0,200}\b${expression}\b`,
      "g",
    );
    const last = [...before.matchAll(bindings)].at(-1);
    const isPlain = last && !/^\w+\s*[+/]=/.test(last[0]);
    literal = isPlain
      ? /^(?:(?:pathlib\.)?Path\(\s*)?("\d+")\s*\)?\s*(?:$|,\s*\w+\s*=)/.exec(last[1] ?? "")?.[1]
      : undefined;
  }
  const text = literal && strings[Number(literal.slice(1, -1))];
  return /^r?(['"`])([^\\{'"`]+)\1$/.exec(text ?? "")?.[2] ?? UNKNOWN;
}
