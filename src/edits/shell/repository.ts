import { resolve } from "node:path";
import { ask } from "./ask.js";
import { type Scope, UNKNOWN } from "./scope.js";

/** One entry of `git status`: its two-letter code, such as ` M`, `??` or `!!`, and its absolute path. */
export interface Change {
  code: string;
  path: string;
  isFolder: boolean;
}

/** Read-only questions to the repository that a git command acts on. When git fails, the answer is empty. */
export class Repository {
  readonly scope: Scope;
  readonly #options: string[];
  #root: string | undefined;

  constructor(scope: Scope, options: string[]) {
    this.scope = scope;
    this.#options = options;
  }

  status(pathspecs: string[], flags: string[] = ["-uno"]): Change[] {
    const args = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules", ...flags];
    return this.#list(args, pathspecs).map((entry) => ({
      code: entry.slice(0, 2),
      path: this.absolute(entry.slice(3)),
      isFolder: entry.endsWith("/"),
    }));
  }

  files(pathspecs: string[], flags: string[] = []): string[] {
    return this.#list(["ls-files", "-z", "--full-name", ...flags], pathspecs).map((file) => this.absolute(file));
  }

  /** The files of a revision that the index lacks or has otherwise. */
  differingFrom(revision: string, pathspecs: string[]): string[] {
    const args = ["diff-index", "-z", "--cached", "--name-only", "--diff-filter=a", "--end-of-options", revision];
    return this.#list(args, pathspecs).map((file) => this.absolute(file));
  }

  isRevision(word: string): boolean {
    return word === "-" || this.#ask(["rev-parse", "--verify", "-q", "--end-of-options", `${word}^{tree}`]) !== "";
  }

  #list(args: string[], pathspecs: string[]): string[] {
    const known = pathspecs.filter((pathspec) => !pathspec.includes(UNKNOWN));
    if (known.length === 0 && pathspecs.length > 0) return [];
    return this.#ask([...args, "--", ...known])
      .split("\0")
      .slice(0, -1);
  }

  absolute(file: string): string {
    this.#root ??= this.#ask(["rev-parse", "--show-toplevel"]).replace(/\n$/, "");
    return resolve(this.scope.cwd, this.#root, file);
  }

  /** What a git command that only reads prints, or `undefined` if it fails. */
  output(args: string[]): string | undefined {
    const answer = ask(this.scope, ["git", "--no-optional-locks", "-c", "core.fsmonitor=", ...this.#options, ...args]);
    return answer?.status === 0 ? answer.stdout : undefined;
  }

  #ask(args: string[]): string {
    return this.output(args) ?? "";
  }
}
