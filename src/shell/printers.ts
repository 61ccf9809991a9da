/** Programs that write no file, but whose output can become one, name the files of a later command or be its script. */

import { spawnToEnd } from "../workspace/spawn.js";
import { readOptions } from "./options.js";
import type { Program, Scope } from "./scope.js";
import { read, type Text, UNKNOWN } from "./text.js";

/** The options of grep that are safe to run and mean the same everywhere. */
const GREP_OPTION =
  /^-(?:-|[rRlLiwxvEFGPIsZze]+|-(?:null|recursive|files-with-matches|(?:include|exclude|exclude-dir)(?:=.*)?))$/s;
const ESCAPES: Record<string, string> = { "\\n": "\n", "\\r": "\r", "\\t": "\t", "\\\\": "\\", "%%": "%" };

export const echo: Program = (args, { dialect }) => {
  const flags = /^-[ne]+$/.test(args[0] ?? "") ? (args[0] ?? "") : "";
  const words = args.slice(flags ? 1 : 0);
  if (/^-[neE]*$/.test(words[0] ?? "")) return undefined;
  // Without `-e`, it depends on the shell and its settings what a backslash means.
  const escapes = flags.includes("e") || dialect === "zsh";
  const line = words.join(" ").replace(/\\.?/gs, (sequence) => (escapes && ESCAPES[sequence]) || UNKNOWN);
  return () => (flags.includes("n") ? line : `${line}\n`);
};

export const printf: Program = ([format = "", ...values], scope) => {
  if (format === "-v") scope.variables.set(values[0] ?? "", UNKNOWN);
  if (format.startsWith("-")) return undefined;
  return () => {
    let output = "";
    let used = 0;
    // The format is used again while there are values left.
    do {
      scope.forecast.spend(format.length / 100);
      output += format.replace(/[\\%].?/gs, (code) =>
        code === "%s" ? (values[used++] ?? "") : (ESCAPES[code] ?? UNKNOWN),
      );
    } while (used > 0 && used < values.length);
    return output;
  };
};

export const cat: Program = (args, scope, input) => {
  const texts = args.map((word) => (word === "-" ? input : scope.forecast.contentOf(scope.path(word)).text));
  if (texts.length < 2) return args.length === 0 ? input : texts[0];
  return () => {
    const parts = texts.map((text) => text?.() ?? UNKNOWN);
    scope.forecast.spend(parts.reduce((steps, part) => steps + part.length / 1000, 1));
    const isKnown = parts.every((part) => typeof part !== "string" || !part.includes(UNKNOWN));
    return isKnown ? Buffer.concat(parts.map((part) => Buffer.from(part))) : parts.join("");
  };
};

export const grep: Program = (args, scope, input) => {
  if (args.some((arg) => arg.startsWith("-") && !GREP_OPTION.test(arg))) return undefined;
  const options = readOptions(args, { values: "e include exclude exclude-dir" });
  const readsInput = options.operands.length <= (options.has("e") ? 0 : 1) && !options.has("r", "R", "recursive");
  if (!readsInput && !options.has("l", "L", "files-with-matches")) return undefined;
  return outputOf("grep", args, scope, readsInput ? () => read(input) : undefined);
};

export const ls: Program = (args, scope) =>
  args.every((arg) => /^(?:[^-]|-[1aAd]+$)/.test(arg)) ? outputOf("ls", args, scope) : undefined;

/**
 * What a program prints, found by running it without a shell. Nobody has approved the command yet, so the caller must
 * be sure that with these arguments the program only reads.
 */
export function outputOf(program: string, args: string[], outer: Scope, text?: Text): () => string {
  const scope = outer.subshell();
  return () => {
    const input = text ? read(text) : "";
    if (input.includes(UNKNOWN)) return UNKNOWN;
    const result = scope.forecast.ask([scope.cwd, ...args], (how) =>
      spawnToEnd(program, args, { ...how, cwd: scope.cwd, input, maxBuffer: 64 * 1024 * 1024 }),
    );
    // A status other than 0 may only tell of one file that could not be read. The others are still listed.
    return typeof result?.status === "number" ? result.stdout.toString() : UNKNOWN;
  };
}
