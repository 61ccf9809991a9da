import { readOptions, type Syntax } from "./options.js";
import type { Program, Scope } from "./scope.js";

const SED: Syntax = {
  values: "e f line-length",
  attached: "iI",
  long: { expression: "e", file: "f", "in-place": "i" },
};
const AWK: Syntax = { values: "e f i v F", long: { source: "e", file: "f", include: "i", assign: "v" }, ordered: true };

const SED_PATTERN = String.raw`/(?:[^/\\\n]|\\.)*/I?`;
const SED_PART = String.raw`(?:(?!\k<end>)[^\\]|\\.)*\k<end>`;
const SED_MATCHED = `${SED_PATTERN}(?:,${SED_PATTERN})?`;
/** The sed commands that change only what they match: a substitution, an insertion, or `d` and `c` behind a pattern. */
const SELECTIVE_SED = new RegExp(
  [
    String.raw`(?:${SED_MATCHED} *!? *)?[sy](?<end>[^\\\n])${SED_PART}${SED_PART}[gpiImM\d]*`,
    String.raw`(?:${SED_MATCHED} *[aic]|\$ *a)(?:[^\\\n]|\\.)*`,
    `${SED_MATCHED} *[d{]`,
    String.raw`[;}\s]`,
  ].join("|"),
  "gsy",
);
const LONGEST_SCRIPT = 100_000;

export const sed: Program = (args, scope) => {
  // BSD sed takes the backup suffix as an argument of its own. No script is empty or looks like a suffix.
  const suffixAt = args.findIndex(
    (arg, at) => /^(?:\.[\w.~-]+)?$/.test(arg) && /^-[Enr]*[iI]$/.test(args[at - 1] ?? ""),
  );
  const isBsd = suffixAt > 0 && suffixAt < args.length - 1 && !scope.forecast.exists(scope.path(args[suffixAt]));
  const options = readOptions(isBsd ? args.toSpliced(suffixAt, 1) : args, SED);
  if (!options.has("i", "I")) return;
  const files = options.operands.slice(options.has("e", "f") ? 0 : 1);
  const script = options.has("e") ? options.all("e").join("\n") : (options.operands[0] ?? "");
  const isPlain = !options.has("n", "quiet", "silent", "f") && script.length < LONGEST_SCRIPT;
  const selective = isPlain && script.replace(SELECTIVE_SED, "") === "";
  editInPlace(files, { backup: isBsd ? args[suffixAt] : options.last("i"), selective }, scope);
};

export const awk: Program = (args, scope) => {
  const options = readOptions(args, AWK);
  if (!options.all("i").some((library) => /^inplace(?:\.awk)?$/.test(library))) return;
  const files = options.operands.slice(options.has("e", "f") ? 0 : 1).filter((word) => !/^\w+=/.test(word));
  const script = options.has("f") ? "" : (options.last("e") ?? options.operands[0] ?? "");
  const printsAll = /(?:\}\s*1|(?:^|\})\s*\{(?:[^{}]*;)?\s*print;?\s*\})\s*$/.test(script);
  editInPlace(files, { selective: printsAll && !/\bF?NR\b|\bexit\b/.test(script) }, scope);
};

/** Perl and Ruby, whose first operand is the script unless `-e` gives one. */
export function interpreter(syntax: Syntax): Program {
  return (args, scope) => {
    const options = readOptions(args, { ...syntax, ordered: true });
    // `-p` prints every line, and `$.` is the line's number.
    const code = [...options.all("e"), ...options.all("E")].join("\n");
    const selective = options.has("p") && code !== "" && !/(?<!\\)\$\.|\d ?\.\. ?\d/.test(code);
    const files = options.operands.slice(code ? 0 : 1);
    if (options.has("i")) editInPlace(files, { backup: options.last("i"), selective }, scope);
    else scope.forecast.ranUnknownProgram = true;
  };
}

/** `backup` is the suffix of a copy that is kept of each file. */
function editInPlace(
  files: string[],
  { backup, selective }: { backup?: string; selective: boolean },
  scope: Scope,
): void {
  for (const path of scope.paths(files)) {
    const before = scope.forecast.contentOf(path);
    scope.forecast.change(path, { selective });
    if (backup && !backup.includes("*")) scope.forecast.replace(scope.path(path + backup), before);
  }
}
