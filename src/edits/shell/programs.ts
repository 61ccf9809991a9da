import { dirname } from "node:path";
import { patch } from "./diffs.js";
import { awk, interpreter, sed } from "./editors.js";
import type { Text } from "./forecast.js";
import { git } from "./git.js";
import { type Options, readOptions, type Syntax } from "./options.js";
import { cat, echo, grep } from "./printers.js";
import type { Scope } from "./scope.js";
import { copy, install, link, move } from "./transfers.js";

/** Records in the scope's forecast what a program does with these arguments, and returns what it prints if that is known. */
// biome-ignore lint/suspicious/noConfusingVoidType: most programs return nothing
export type Program = (args: string[], scope: Scope, input?: Text) => Text | void;

/** A program that treats each operand alike. */
function eachFile(syntax: Syntax, act: (word: string, options: Options, scope: Scope) => void): Program {
  return (args, scope) => {
    const options = readOptions(args, syntax);
    if (!options.has("help", "version")) for (const word of options.operands) act(word, options, scope);
  };
}

const rm = eachFile({}, (word, options, scope) => {
  const [path] = scope.paths([word]);
  if (options.has("r", "R", "recursive", "d", "dir") || !scope.forecast.isFolder(path, false)) {
    scope.forecast.remove(path);
  }
});

const tee = eachFile({}, (word, options, scope) => scope.forecast.write(scope.path(word), !options.has("a", "append")));

const truncate = eachFile({ values: "s size r reference" }, (word, _, scope) =>
  scope.forecast.write(scope.path(word), true),
);

const touch = eachFile({ values: "d date r reference t A" }, (word, options, scope) => {
  const path = scope.path(word);
  if (!options.has("c", "no-create") && !scope.forecast.exists(path)) scope.forecast.write(path, false);
});

const mkdir = eachFile({ values: "m mode" }, (word, _, scope) => {
  const { forecast } = scope;
  for (let path = scope.path(word); path && !forecast.exists(path) && !forecast.isFolder(path); path = dirname(path)) {
    forecast.newFolders.add(path);
  }
});

const dd: Program = (args, scope) => {
  const keepsSome = args.some((arg) => /^(?:conv=.*notrunc|o?seek=)/.test(arg));
  scope.forecast.write(scope.path(args.findLast((arg) => arg.startsWith("of="))?.slice(3)), !keepsSome);
};

/** A writer added here must also be known to `mayWrite`. */
export const PROGRAMS = new Map<string, Program>(
  Object.entries({
    awk,
    cat,
    cp: copy,
    dd,
    echo,
    gawk: awk,
    git,
    grep,
    gsed: sed,
    install,
    ln: link,
    mkdir,
    mv: move,
    patch,
    perl: interpreter({ values: "e E I", attached: "iCDFMmVx" }),
    rm,
    ruby: interpreter({ values: "e C E I r", attached: "iFKWx" }),
    sed,
    tee,
    touch,
    truncate,
    unlink: rm,
  }),
);
