import { resolve } from "node:path";
import { type Scope, UNKNOWN } from "./scope.js";

const TIMEOUT_MS = 2000;
const STEPS_PER_CALL = 5000;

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
      path: this.#absolute(entry.slice(3)),
      isFolder: entry.endsWith("/"),
    }));
  }

  files(pathspecs: string[], flags: string[] = []): string[] {
    return this.#list(["ls-files", "-z", "--full-name", ...flags], pathspecs).map((file) => this.#absolute(file));
  }

  /** The files of a revision that the index lacks or has otherwise. */
  differingFrom(revision: string, pathspecs: string[]): string[] {
    const args = ["diff-index", "-z", "--cached", "--name-only", "--diff-filter=a", "--end-of-options", revision];
    return this.#list(args, pathspecs).map((file) => this.#absolute(file));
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

  #absolute(file: string): string {
    this.#root ??= this.#ask(["rev-parse", "--show-toplevel"]).replace(/\n$/, "");
    return resolve(this.scope.cwd, this.#root, file);
  }

  #ask(args: string[]): string {
    if (this.scope.cwd === UNKNOWN) return "";
    const started = Date.now();
    const { status, stdout } = process
      .getBuiltinModule("node:child_process")
      .spawnSync("git", ["--no-optional-locks", "-c", "core.fsmonitor=", ...this.#options, ...args], {
        cwd: this.scope.cwd,
        encoding: "utf8",
        stdio: ["ignore", "pipe", "ignore"],
        timeout: TIMEOUT_MS,
        maxBuffer: 64 * 1024 * 1024,
        windowsHide: true,
      });
    // Slow answers use up the limit sooner, so that many of them cannot outlast a hook's time-out.
    this.scope.forecast.spend(Math.max(STEPS_PER_CALL, (Date.now() - started) * 100));
    return status === 0 ? stdout : "";
  }
}
