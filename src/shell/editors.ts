import { readOptions, type Syntax } from "./options.js";
import type { Program, Scope } from "./scope.js";

const SED: Syntax = {
  values: "e f line-length",
  attached: "iI",
  long: { expression: "e", file: "f", "in-place": "i" },
};
const AWK: Syntax = { values: "e f i v F", long: { source: "e", file: "f", include: "i", assign: "v" }, ordered: true };

export const sed: Program = (args, scope) => {
  // BSD sed takes the backup suffix as an argument of its own. No script is empty or looks like a suffix.
  const suffixAt = args.findIndex(
    (arg, at) => /^(?:\.[\w.~-]+)?$/.test(arg) && /^-[Enr]*[iI]$/.test(args[at - 1] ?? ""),
  );
  const isBsd = suffixAt > 0 && suffixAt < args.length - 1 && !scope.forecast.exists(scope.path(args[suffixAt]));
  const options = readOptions(isBsd ? args.toSpliced(suffixAt, 1) : args, SED);
  if (!options.has("i", "I")) return;
  const files = options.operands.slice(options.has("e", "f") ? 0 : 1);
  editInPlace(files, isBsd ? args[suffixAt] : options.last("i"), scope);
};

export const awk: Program = (args, scope) => {
  const options = readOptions(args, AWK);
  if (!options.all("i").some((library) => /^inplace(?:\.awk)?$/.test(library))) return;
  const files = options.operands.slice(options.has("e", "f") ? 0 : 1).filter((word) => !/^\w+=/.test(word));
  editInPlace(files, undefined, scope);
};

/** Perl and Ruby, whose first operand is the script unless `-e` gives one. */
export function interpreter(syntax: Syntax): Program {
  return (args, scope) => {
    const options = readOptions(args, { ...syntax, ordered: true });
    if (options.has("i")) editInPlace(options.operands.slice(options.has("e", "E") ? 0 : 1), options.last("i"), scope);
    else scope.forecast.ranUnknownProgram = true;
  };
}

function editInPlace(files: string[], backupSuffix: string | undefined, scope: Scope): void {
  for (const path of scope.paths(files)) {
    const before = scope.forecast.contentOf(path);
    scope.forecast.change(path);
    if (backupSuffix && !backupSuffix.includes("*")) scope.forecast.replace(scope.path(path + backupSuffix), before);
  }
}
