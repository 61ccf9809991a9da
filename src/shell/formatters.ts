/** Common formatters and fixers. What is missing here is seen after the command, so any doubt counts as no write. */

import { dirname, extname, sep } from "node:path";
import picomatch from "picomatch/posix.js";
import { quoteWord } from "../core/quoting.js";
import { pathFrom } from "../workspace/stat.js";
import { readOptions } from "./options.js";
import type { Program, Scope } from "./scope.js";

interface Formatter {
  /** Of the files that it takes from a folder. */
  extensions: string;
  /** It writes only with one of these options. */
  needs?: string;
  /** Options with which it writes nothing, besides `NEVER_WRITES`. */
  unless?: string;
  /** Options that take a value. */
  values?: string;
  /** What it takes when it is given no path: the working folder, or the folder of the nearest file of this name. */
  otherwise?: "." | "Cargo.toml";
  /** The command that takes single files, if that is another. Empty if there is none. */
  forFiles?: string;
}

const NEVER_WRITES = "check diff help h version stdin stdin-filename stdin-filepath stdin-file-path".split(" ");
/** With these it takes only some of a folder's files. */
const SELECTS = "exclude extend-exclude ignore-path ignore-pattern skip ext staged changed".split(" ");

const SCRIPTS = "js jsx mjs cjs ts tsx mts cts";
const BIOME: Formatter = {
  extensions: `${SCRIPTS} json jsonc css`,
  needs: "write fix apply apply-unsafe",
  values: "config-path",
  otherwise: ".",
};
const PYTHON = "py pyi";
const RUFF: Formatter = { extensions: PYTHON, values: "config select ignore line-length exclude", otherwise: "." };
const GOFMT: Formatter = { extensions: "go", needs: "w", values: "r" };
const CARGO: Formatter = { extensions: "rs", unless: "p package manifest-path", otherwise: "Cargo.toml", forFiles: "" };

const FORMATTERS: Record<string, Formatter> = {
  prettier: {
    extensions: `${SCRIPTS} json jsonc json5 css scss less html vue md mdx yaml yml graphql`,
    needs: "write w",
    values:
      "config ignore-path log-level parser plugin print-width tab-width trailing-comma end-of-line arrow-parens prose-wrap",
  },
  eslint: { extensions: SCRIPTS, needs: "fix", values: "c config ext f format rule ignore-pattern", otherwise: "." },
  oxlint: { extensions: SCRIPTS, needs: "fix", values: "c config", otherwise: "." },
  stylelint: { extensions: "css", needs: "fix", values: "c config" },
  "biome check": BIOME,
  "biome format": BIOME,
  "biome lint": BIOME,
  "deno fmt": { extensions: `${SCRIPTS} json jsonc md`, values: "c config", otherwise: "." },
  black: { extensions: PYTHON, unless: "c code", values: "l line-length t config exclude extend-exclude" },
  isort: { extensions: PYTHON, unless: "c check-only d stdout", values: "profile skip sp settings-path" },
  autopep8: { extensions: PYTHON, needs: "i in-place" },
  yapf: { extensions: PYTHON, needs: "i in-place" },
  "ruff format": RUFF,
  "ruff check": { ...RUFF, needs: "fix fix-only" },
  gofmt: GOFMT,
  gofumpt: GOFMT,
  goimports: GOFMT,
  "go fmt": { extensions: "go", unless: "n", otherwise: ".", forFiles: "gofmt -w" },
  rustfmt: { extensions: "rs", unless: "emit", values: "edition config config-path" },
  "cargo fmt": { ...CARGO, forFiles: "rustfmt" },
  "cargo fix": CARGO,
  "cargo clippy": { ...CARGO, needs: "fix" },
};

export const FORMATTER_NAMES = Object.keys(FORMATTERS).map((key) => key.split(" ")[0] ?? key);

export function formatter(program: string): Program {
  return (allArgs, scope) => {
    const name = `${program} ${allArgs[0]}` in FORMATTERS ? `${program} ${allArgs[0]}` : program;
    const args = allArgs.slice(name === program ? 0 : 1);
    const known = FORMATTERS[name];
    scope.forecast.ranUnknownProgram = true;
    if (!known) return;
    // Cargo hands what follows `--` to the tool, as in `cargo fmt -- --check`.
    const options = readOptions(program === "cargo" ? args.filter((arg) => arg !== "--") : args, known);
    const { needs, unless = "", otherwise, forFiles } = known;
    if (needs && !options.has(...needs.split(" "))) return;
    // Prettier writes even with `--check`.
    if (options.has(...NEVER_WRITES.slice(program === "prettier" ? 1 : 0), ...unless.split(" "))) return;
    const operands = program === "cargo" ? [] : options.operands;
    const start = otherwise === "Cargo.toml" ? scope.nearest(otherwise) : undefined;
    const targets = operands.length > 0 ? operands : otherwise === "." ? ["."] : start ? [dirname(start)] : [];
    const command = scope.runner + [name, ...args.filter((arg) => !operands.includes(arg)).map(quoteWord)].join(" ");
    const narrower = forFiles === "" ? undefined : `${forFiles ?? command} FILE...`;
    const isSelective = options.has(...SELECTS) || operands.some((word) => word.startsWith("!"));
    for (const word of targets) {
      const target = targetOf(word, known, program === "go", scope);
      if (!target || (target.isFolder && isSelective)) continue;
      const { path, covers, isFolder } = target;
      const isNarrowest = !isFolder && targets.length === 1;
      scope.forecast.effects.push({
        kind: "format",
        path,
        covers,
        command,
        narrower: isNarrowest ? undefined : narrower,
      });
    }
  };
}

interface Target {
  path: string;
  isFolder: boolean;
  covers(file: string): boolean;
}

/** A file, a folder, or a glob that the formatter expands itself. To Go, `.` is one folder and `./...` all below it. */
function targetOf(word: string, { extensions }: Formatter, isGo: boolean, scope: Scope): Target | undefined {
  const { forecast } = scope;
  const named = scope.path(word);
  if (!named) return undefined;
  if (!forecast.isFolder(named) && (forecast.exists(named) || forecast.isWritten(named))) {
    return { path: named, isFolder: false, covers: (file) => file === named };
  }
  const pattern = isGo ? (word.endsWith("...") ? `${word.slice(0, -3)}**` : `${word}/*`) : word;
  const { base, glob } = isGo || !forecast.isFolder(named) ? picomatch.scan(pattern) : { base: word, glob: "**" };
  const path = scope.path(base || ".");
  if (!path || !glob || glob.length > 200 || !forecast.isFolder(path)) return undefined;
  const matches = picomatch(glob, { dot: true, ignore: "**/node_modules/**" });
  const covers = (file: string): boolean =>
    file.startsWith(path + sep) &&
    extensions.split(" ").includes(extname(file).slice(1)) &&
    matches(pathFrom(path, file));
  return { path, isFolder: true, covers };
}
