import { join } from "node:path";
import type { SyntaxNode } from "unbash";
import { upwardsFrom } from "../workspace/stat.js";
import { type Dialect, resolveWord } from "./dialect.js";
import type { Forecast } from "./forecast.js";

/** Stands in a word for text that only running the command would tell. The rest of the word stays usable. */
export const UNKNOWN = "\uffff";

/** The state of one shell process. */
export class Scope {
  readonly forecast: Forecast;
  cwd: string;
  dialect: Dialect;
  /** What goes before a program's name to start it as this command does, such as `npx ` or `.venv/bin/`. */
  runner = "";
  /** Where the shell really is after a `cd` that will fail, once the `&&` chain behind it is over. */
  cwdAfterFailure: string | undefined;
  pushedFolders: string[] = [];
  variables = new Map<string, string>();
  exported = new Set<string>();
  functions = new Map<string, SyntaxNode>();

  constructor(forecast: Forecast, cwd: string, dialect: Dialect) {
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
    const value = this.variables.get(name);
    return value ?? (name === "HOME" ? process.getBuiltinModule("node:os").homedir() : UNKNOWN);
  }

  subshell(folder?: string): Scope {
    this.forecast.spend((this.variables.size + this.functions.size + this.pushedFolders.length) / 10);
    const copy = new Scope(
      this.forecast,
      folder === undefined ? this.cwd : (this.path(folder) ?? UNKNOWN),
      this.dialect,
    );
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
