import { isAbsolute, resolve } from "node:path";
import type { SyntaxNode } from "unbash";
import type { Forecast } from "./forecast.js";

/** Stands in a word for text that only running the command would tell. The rest of the word stays usable. */
export const UNKNOWN = "\uffff";

/** The state of one shell process. */
export class Scope {
  readonly forecast: Forecast;
  cwd: string;
  /** Where the shell really is after a `cd` that will fail, once the `&&` chain behind it is over. */
  cwdAfterFailure: string | undefined;
  pushedFolders: string[] = [];
  variables = new Map<string, string>();
  exported = new Set<string>();
  functions = new Map<string, SyntaxNode>();

  constructor(forecast: Forecast, cwd: string) {
    this.forecast = forecast;
    this.cwd = cwd;
  }

  /** The absolute path that a word names, if that can be known. */
  path(word: string | undefined): string | undefined {
    if (!word || word.includes(UNKNOWN) || word.includes("\0")) return undefined;
    if (this.cwd === UNKNOWN && !isAbsolute(word)) return undefined;
    return resolve(this.cwd, word);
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
    const copy = new Scope(this.forecast, folder === undefined ? this.cwd : (this.path(folder) ?? UNKNOWN));
    copy.pushedFolders = [...this.pushedFolders];
    copy.variables = new Map(this.variables);
    copy.exported = new Set(this.exported);
    copy.functions = new Map(this.functions);
    return copy;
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
