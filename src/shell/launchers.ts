/** `find` and `xargs`, which run another program on a list of files. */

import { readOptions } from "./options.js";
import { outputOf } from "./printers.js";
import { onlyReads } from "./readers.js";
import type { Scope } from "./scope.js";
import { read, type Text, UNKNOWN } from "./text.js";

interface Launching {
  /** Whether anything can be foreseen of this program. */
  knows(program: string): boolean;
  launch(words: string[]): void;
}

/** It hands each command line that the program will run to the shell, and returns what the program prints. */
type Launcher = (args: string[], scope: Scope, shell: Launching, input?: Text) => Text | undefined;

/** The parts of a find expression that only look. With any other, such as `-fprint`, find is not asked. */
const FIND_FLAG = /^(?:[!()]|-(?:not|o|or|a|and|prune|empty|depth))$/;
const FIND_TEST = /^-(?:i?name|i?path|i?wholename|i?regex|type|maxdepth|mindepth|newer|mtime|mmin|size)$/;

const find: Launcher = (args, scope, shell) => {
  const firstTest = args.findIndex((arg) => /^(?:-|[!(]$)/.test(arg));
  const query = firstTest < 0 ? [...args] : args.slice(0, firstTest);
  const acts = args.includes("-delete") || args.includes("-exec");
  let command: string[] | undefined;
  for (let at = query.length; at < args.length; at++) {
    const arg = args[at] ?? "";
    if (FIND_TEST.test(arg)) query.push(arg, args[++at] ?? "");
    else if (FIND_FLAG.test(arg)) query.push(arg);
    // With `-delete` or `-exec`, `-print` becomes a test that is always true, so that only their files are listed.
    else if (/^-print0?$/.test(arg)) query.push(...(acts ? ["-name", "*"] : [arg]));
    else if (arg === "-delete" && !command) {
      // It deletes a folder only if that is empty, so it loses no more than rm without -r.
      command = ["rm", "--", "{}"];
      query.push("-depth", "-print0");
    } else if (arg === "-exec" && !command) {
      const end = args.findIndex((word, i) => i > at && (word === ";" || (word === "+" && args[i - 1] === "{}")));
      if (end < 0) return undefined;
      command = args.slice(at + 1, end);
      query.push("-print0");
      at = end;
    } else return undefined;
  }
  const output = outputOf("find", query, scope);
  if (!command) return output;
  for (const file of mayWrite(command, shell) ? output().split("\0").slice(0, -1) : []) {
    scope.forecast.listedWords.add(file);
    shell.launch(filledIn(command, "{}", file));
  }
  return undefined;
};

const xargs: Launcher = (args, scope, shell, input) => {
  const options = readOptions(args, {
    values: "a d E I J L n P s",
    attached: "eil",
    long: { null: "0", "arg-file": "a", delimiter: "d", "max-args": "n", "max-procs": "P", replace: "i" },
    ordered: true,
  });
  const command = options.operands;
  if (options.has("a", "E", "e", "J", "L", "l") || !mayWrite(command, shell)) return undefined;
  const placeholder = options.has("i") ? options.last("i") || "{}" : options.last("I");
  const delimiter = options.has("0") ? "\0" : options.last("d")?.replace("\\n", "\n");
  const text = read(input);
  // Without a delimiter xargs reads quotes, in a way of its own.
  const isPlain = delimiter !== undefined || !/["'\\]/.test(text);
  const items = isPlain ? text.split(delimiter ?? (placeholder ? /\n[ \t]*/ : /[ \t\n]/)).filter(Boolean) : [UNKNOWN];
  const perRun = placeholder ? 1 : Math.max(Number(options.last("n")) || items.length, 1);
  for (let at = 0; at < items.length; at += perRun) {
    const batch = items.slice(at, at + perRun);
    for (const item of batch) scope.forecast.listedWords.add(item);
    shell.launch(placeholder ? filledIn(command, placeholder, batch.join("")) : [...command, ...batch]);
  }
  return undefined;
};

/** The files are listed only for a program that may write them. */
function mayWrite([program = "", ...args]: string[], shell: Launching): boolean {
  return shell.knows(program) && !onlyReads(program, args, true);
}

function filledIn(command: string[], placeholder: string, file: string): string[] {
  return command.map((word) => word.replaceAll(placeholder, () => file));
}

export const LAUNCHERS = new Map(Object.entries({ find, xargs }));
