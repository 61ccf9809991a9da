import { resolve, sep } from "node:path";
import { branchOf, type Repository, repositoryAround, worktreesOf } from "../../git/repository.js";
import { entriesOf, runGit } from "../../git/run.js";
import { realPath, realPathKeepingLink } from "../../workspace/stat.js";
import type { Effect } from "../effects.js";
import type { Forecast } from "../forecast.js";
import type { Options } from "../options.js";
import type { Scope } from "../scope.js";
import { type Text, UNKNOWN } from "../text.js";

export type Subcommand = (options: Options, repository: RepositoryView, input: Text | undefined) => void;

/** One entry of `git status`: its two-letter code, such as ` M`, `??` or `!!`, and its absolute path. */
export interface StatusEntry {
  code: string;
  path: string;
  isFolder: boolean;
}

/** What the git commands earlier in the command have done to a repository. Git's own answers do not show it yet. */
interface GitState {
  /** The revision that HEAD will be at, not counting `newCommits`. */
  head: string;
  branch: string | undefined;
  /** How many commits the command has made on top of `head`. Infinite if that cannot be told. */
  newCommits: number;
  /** Files whose changes are gone by now: committed, stashed or discarded. */
  cleaned: Set<string>;
  /** What was staged before the command has been committed. */
  hasCommitted: boolean;
  /** What is staged and unstaged, in order. Git is asked only if a later command needs the files. */
  stagings: { takes: "tree" | "index" | "nothing"; list: () => string[] }[];
  /** The branches that the command has been on, and the revisions that they are at. */
  branchTips: Map<string, string>;
  /** The files of each stash entry that the command has made, newest first. */
  newStashes: string[][];
  /** The commit ids of the older entries that are left, once they have been read. */
  stashes?: string[];
}

/** For each command that is being read, by each repository's top folder. */
const STATES = new WeakMap<Forecast, Map<string, GitState>>();

/** Read-only questions to the repository that a git command acts on. When git fails, the answer is empty. */
export class RepositoryView {
  readonly scope: Scope;
  readonly top: string;
  readonly state: GitState;
  /** The aliases that have been expanded, since one may name itself. */
  readonly aliases = new Set<string>();
  readonly #location: Repository | undefined;
  readonly #options: string[];
  readonly #overrides: string[];
  #settings: Map<string, string> | undefined;

  /** `options` are passed on to git. `overrides`, from `-c`, never are: a setting can name a program to run. */
  constructor(scope: Scope, options: string[] = [], overrides: string[] = []) {
    this.scope = scope;
    this.#options = options;
    this.#overrides = overrides;
    const isThere = scope.cwd !== UNKNOWN && scope.forecast.exists(scope.cwd);
    const isPlaced = options.some((option) => option.includes("="));
    this.#location = isThere && !isPlaced ? repositoryAround(realPath(scope.cwd)) : undefined;
    const top = isPlaced ? this.line(["rev-parse", "--show-toplevel"]) : this.#location?.top;
    this.top = top ? resolve(top) : "";
    const states = STATES.get(scope.forecast) ?? new Map<string, GitState>();
    this.state = states.get(this.top) ?? {
      head: "HEAD",
      branch: this.#location && branchOf(this.#location),
      newCommits: 0,
      cleaned: new Set(),
      hasCommitted: false,
      stagings: [],
      branchTips: new Map(),
      newStashes: [],
    };
    STATES.set(scope.forecast, states.set(this.top, this.state));
  }

  report(effect: Effect): void {
    this.scope.forecast.effects.push(effect);
  }

  status(pathspecs: string[], flags: string[] = ["-uno"]): StatusEntry[] {
    const { cleaned, hasCommitted } = this.state;
    return this.#list(["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules", ...flags], pathspecs)
      .map((entry) => ({ code: entry.slice(0, 2), path: this.absolute(entry.slice(3)), isFolder: entry.endsWith("/") }))
      .filter(({ code, path }) => !cleaned.has(path) && !(hasCommitted && code[1] === " "));
  }

  files(pathspecs: string[], flags: string[] = []): string[] {
    return this.paths(["ls-files", "-z", "--full-name", ...flags], pathspecs);
  }

  /** The files that a command lists from the top folder, given `-z`. */
  paths(args: string[], pathspecs: string[] = []): string[] {
    return this.#list(args, pathspecs).flatMap((file) => (file ? this.absolute(file) : []));
  }

  /** The commits that `rev-list` gives for these revisions. */
  commits(...revisions: string[]): string[] {
    return this.line(["rev-list", "--end-of-options", ...revisions, "--"])?.match(/\w+/g) ?? [];
  }

  /** Translates a revision for git as it is now: after `git commit`, the word `HEAD~1` means the present `HEAD`. */
  revision(word: string): string {
    const { head, branch, newCommits, branchTips } = this.state;
    if (word === "-") return [...branchTips].findLast(([name]) => name !== branch)?.[1] ?? "@{-1}";
    if (/^@\{u/.test(word)) return (branch ?? "") + word;
    const [, steps] = /^(?:HEAD|@)((?:\^|~\d*)*)$/.exec(word) ?? [];
    if (steps === undefined) return word === branch ? head : (branchTips.get(word) ?? word);
    const back = [...steps.matchAll(/[\^~](\d*)/g)].reduce((sum, [, count]) => sum + Number(count || 1), 0);
    return back > newCommits ? `${head}~${back - newCommits}` : head;
  }

  isRevision(word: string): boolean {
    return (
      word === "-" || this.line(["rev-parse", "--verify", "-q", "--end-of-options", `${word}^{tree}`]) !== undefined
    );
  }

  /** The value of an alias, or of a setting that concerns stashing, rebasing or submodules. The name is in lower case. */
  setting(name: string): string | undefined {
    if (!this.#settings) {
      const entries = entriesOf(
        this.line(["config", "-z", "--get-regexp", "^alias\\.|\\.(autostash|rebase|recurse)$"]),
      );
      const pairs = [...entries, ...this.#overrides.map((pair) => pair.replace("=", "\n"))].map((pair) => {
        const [key = "", ...value] = pair.split("\n");
        return [key.toLowerCase(), value.length > 0 ? value.join("\n") : "true"] as const;
      });
      this.#settings = new Map(pairs);
    }
    return this.#settings.get(name);
  }

  linkedWorktrees(): string[] {
    return this.#location ? worktreesOf(this.#location).flatMap(({ top, name }) => (name ? top : [])) : [];
  }

  absolute(file: string): string {
    return resolve(this.top, file);
  }

  /** The path that a word names, spelled as git does: with no links in its folders. */
  pathOf(word: string): string | undefined {
    const path = word.startsWith(":/") ? this.absolute(word.slice(2)) : this.scope.path(word);
    if (path === undefined) return undefined;
    return path === this.scope.cwd ? realPath(path) : realPathKeepingLink(path);
  }

  /** What a git command that only reads prints, or `undefined` if it fails. */
  output(args: string[]): Buffer | undefined {
    const { scope } = this;
    const all = [...this.#options, ...args];
    const result = scope.forecast.ask([scope.cwd, ...all], (how) => runGit(scope.cwd, all, how));
    return result?.status === 0 ? result.stdout : undefined;
  }

  line(args: string[]): string | undefined {
    return this.output(args)?.toString().replace(/\n$/, "");
  }

  #list(args: string[], pathspecs: string[]): string[] {
    const known = pathspecs.filter((pathspec) => !pathspec.includes(UNKNOWN));
    if (known.length === 0 && pathspecs.length > 0) return [];
    return entriesOf(this.output([...args, "--", ...known])?.toString());
  }
}

export function isWithinAny(path: string, folders: ReadonlySet<string>): boolean {
  for (let end = path.length; end > 0; end = path.lastIndexOf(sep, end - 1)) {
    if (folders.has(path.slice(0, end))) return true;
  }
  return false;
}
