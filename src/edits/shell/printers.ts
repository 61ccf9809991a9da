/** Programs that write no file, but whose output can name the files of a later command or be its patch. */
import { ask } from "./ask.js";
import { readOptions } from "./options.js";
import type { Program } from "./programs.js";
import { UNKNOWN } from "./scope.js";

/** The options of grep that are safe to run and mean the same everywhere. */
const GREP_OPTION =
  /^-(?:-|[rRlLiwxvEFGPIsZze]+|-(?:null|recursive|files-with-matches|(?:include|exclude|exclude-dir)(?:=.*)?))$/s;

export const echo: Program = (args) => () => (args[0]?.startsWith("-") ? UNKNOWN : `${args.join(" ")}\n`);

export const cat: Program = (args, scope, input) => {
  if (args.length === 0) return input;
  const texts = args.map((word) => scope.forecast.textOf(scope.path(word)));
  return () => {
    const whole = texts.map((text) => text()).join("");
    scope.forecast.spend(1 + whole.length / 1000);
    return whole;
  };
};

export const grep: Program = (args, scope, input) => {
  if (args.some((arg) => arg.startsWith("-") && !GREP_OPTION.test(arg))) return undefined;
  const options = readOptions(args, { values: "e include exclude exclude-dir" });
  const readsInput = options.operands.length <= (options.has("e") ? 0 : 1) && !options.has("r", "R", "recursive");
  if (!readsInput && !options.has("l", "L", "files-with-matches")) return undefined;
  const here = scope.subshell();
  return () => {
    const text = readsInput ? (input?.() ?? UNKNOWN) : "";
    // Status 2 tells of a file that could not be read. The others are still listed.
    return text.includes(UNKNOWN) ? UNKNOWN : (ask(here, ["grep", ...args], text)?.stdout ?? UNKNOWN);
  };
};
