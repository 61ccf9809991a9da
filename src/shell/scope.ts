import { join } from "node:path";
import type { SyntaxNode } from "unbash";
import { quoteWord } from "../core/quoting.js";
import { upwardsFrom } from "../workspace/stat.js";
import { type Dialect, resolveWord } from "./dialect.js";
import type { Forecast } from "./forecast.js";
import { type Text, UNKNOWN } from "./text.js";

/** Records in the scope's forecast what a program does with these arguments, and returns what it prints if that is known. */
// biome-ignore lint/suspicious/noConfusingVoidType: most programs return nothing
export type Program = (args: string[], scope: Scope, input?: Text) => Text | void;

type Interpreter = (script: string, scope: Scope) => Text | undefined;

/** The state of one shell process. */
export class Scope {
  readonly forecast: Forecast;
  cwd: string;
  dialect: Dialect;
  /** What goes before a program's name to start it as this command does, such as `npx ` or `.venv/bin/`. */
  runner = "";
  /** In `cd missing && a; b`, the folder in which `b` runs. */
  cwdAfterFailure: string | undefined;
  pushedFolders: string[] = [];
  variables = new Map<string, string>();
  exported = new Set<string>();
  functions = new Map<string, SyntaxNode>();
  readonly #interpret: Interpreter;

  constructor(forecast: Forecast, cwd: string, dialect: Dialect, interpret: Interpreter) {
    this.#interpret = interpret;
    this.forecast = forecast;
    this.dialect = dialect;
    this.cwd = cwd;
  }

  /** The absolute path that a word names, if that can be known. */
  path(word: string | undefined): string | undefined {
    if (!word || word.includes(UNKNOWN) || word.includes("\0")) return undefined;
    if (this.cwd !== UNKNOWN) return resolveWord(this.cwd, word, this.dialect);
    return /^(?:[a-z]:)?[\\/]/i.test(word) ? resolveWord(this.forecast.startFolder, word, this.dialect) : undefined;
  }

  /** The file of this name in the working folder or above it, within the repository. */
  nearest(name: string): string | undefined {
    for (const folder of this.cwd === UNKNOWN ? [] : upwardsFrom(this.cwd)) {
      if (this.forecast.exists(join(folder, name))) return join(folder, name);
      if (this.forecast.exists(join(folder, ".git"))) break;
    }
    return undefined;
  }

  /** The paths of files that must exist already. A glob that matched nothing names none. */
  paths(words: string[]): string[] {
    return words.flatMap((word) => {
      const path = this.path(word);
      return path && (!/[*?]/.test(word) || this.forecast.exists(path)) ? [path] : [];
    });
  }

  variable(name: string): string {
    if (name === "PWD") return this.cwd;
    const { HOME, USERPROFILE } = this.forecast.env;
    return this.variables.get(name) ?? (name === "HOME" ? (HOME ?? USERPROFILE) : undefined) ?? UNKNOWN;
  }

  /** Follows a script that a program hands to `sh`, such as a git alias or one from `package.json`. */
  runInSh(script: string, args: string[], folder?: string): Text | undefined {
    const shell = this.subshell(folder);
    shell.dialect = "bash";
    return this.#interpret([script, ...args.map(quoteWord)].join(" "), shell);
  }

  subshell(folder?: string): Scope {
    this.forecast.spend((this.variables.size + this.functions.size + this.pushedFolders.length) / 10);
    const cwd = folder === undefined ? this.cwd : (this.path(folder) ?? UNKNOWN);
    const copy = new Scope(this.forecast, cwd, this.dialect, this.#interpret);
    copy.runner = this.runner;
    copy.pushedFolders = [...this.pushedFolders];
    copy.variables = new Map(this.variables);
    copy.exported = new Set(this.exported);
    copy.functions = new Map(this.functions);
    return copy;
  }

  through(runner: string): Scope {
    const inner = this.subshell();
    inner.runner = runner;
    return inner;
  }

  /** Follows code that may or may not run. Whatever it would change is unknown afterwards. */
  maybe(run: (branch: Scope) => void, cwd: string = this.cwd): void {
    const branch = this.subshell();
    branch.cwd = cwd;
    run(branch);
    if (branch.cwd !== cwd) this.cwd = UNKNOWN;
    for (const [name, value] of branch.variables) {
      if (this.variables.get(name) !== value) this.variables.set(name, UNKNOWN);
    }
  }
}
