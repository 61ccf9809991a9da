import { dirname } from "node:path";
import { awk, interpreter, sed } from "./editors.js";
import { FORMATTER_NAMES, formatter } from "./formatters.js";
import { patch } from "./git/diffs.js";
import { git } from "./git/git.js";
import { node, python } from "./inline-scripts.js";
import { type Options, readOptions, type Syntax } from "./options.js";
import { MANAGER_NAMES, packageManager } from "./packages.js";
import { cat, echo, grep, ls, printf } from "./printers.js";
import type { Program, Scope } from "./scope.js";
import { EMPTY } from "./text.js";
import { copy, install, link, move, rsync } from "./transfers.js";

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

const tee: Program = (args, scope, input) => {
  const { forecast } = scope;
  const options = readOptions(args);
  for (const word of options.has("help", "version") ? [] : options.operands) {
    forecast[options.has("a", "append") ? "append" : "replace"](scope.path(word), forecast.output(input));
  }
  return input;
};

const truncate = eachFile({ values: "s r reference", long: { size: "s" } }, (word, options, scope) =>
  scope.forecast.replace(scope.path(word), { text: options.last("s") === "0" ? EMPTY : undefined }),
);

const touch = eachFile({ values: "d date r reference t A" }, (word, options, scope) => {
  const path = scope.path(word);
  if (!options.has("c", "no-create") && !scope.forecast.exists(path)) scope.forecast.append(path);
});

const mkdir = eachFile({ values: "m mode" }, (word, _, scope) => {
  const { forecast } = scope;
  for (let path = scope.path(word); path && !forecast.exists(path) && !forecast.isFolder(path); path = dirname(path)) {
    forecast.newFolders.add(path);
  }
});

const dd: Program = (args, scope) => {
  const keepsSome = args.some((arg) => /^(?:conv=.*notrunc|o?seek=)/.test(arg));
  scope.forecast[keepsSome ? "change" : "replace"](scope.path(args.findLast((arg) => arg.startsWith("of="))?.slice(3)));
};

/** A program that writes the file which one of its options names. `sort -o a a` keeps the lines of `a`. */
function writesTo(letter: string, syntax: Syntax): Program {
  return (args, scope) => {
    const options = readOptions(args, syntax);
    for (const word of options.has("output-dir") ? [] : options.all(letter)) {
      if (word !== "-") scope.forecast[options.operands.includes(word) ? "change" : "replace"](scope.path(word));
    }
  };
}

/** A formatter, a package manager, or both, as `go` and `cargo` are. */
function projectTool(name: string): Program {
  return (args, scope) => {
    packageManager(name)(args, scope);
    formatter(name)(args, scope);
  };
}

export const PROGRAMS = new Map<string, Program>(
  Object.entries<Program>({
    ...Object.fromEntries([...FORMATTER_NAMES, ...MANAGER_NAMES].map((name) => [name, projectTool(name)])),
    ":": () => EMPTY,
    awk,
    cat,
    cp: copy,
    curl: writesTo("o", { values: "o A b c C d D e E F H K m P Q r t T u U w x X y Y z", long: { output: "o" } }),
    dd,
    echo,
    gawk: awk,
    git,
    grep,
    gsed: sed,
    install,
    ln: link,
    ls,
    mkdir,
    mv: move,
    node,
    patch,
    perl: interpreter({ values: "e E I", attached: "iCDFMmVx" }),
    printf,
    python,
    rm,
    rsync,
    ruby: interpreter({ values: "e C E I r", attached: "iFKWx" }),
    sed,
    sort: writesTo("o", { values: "o k S t T", long: { output: "o" } }),
    sponge: tee,
    tee,
    tsx: node,
    touch,
    true: () => EMPTY,
    truncate,
    unlink: rm,
    wget: writesTo("O", { values: "O a A B D e i I l o P Q R t T U w X", long: { "output-document": "O" } }),
  }),
);
