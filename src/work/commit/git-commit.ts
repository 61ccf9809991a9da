/**
 * The steps of `git commit -m`, one at a time. Git has no way to stop between its hooks and the move of HEAD, which is
 * where kiwi must look at what the hooks staged.
 */
import fs from "node:fs";
import { join, posix, resolve } from "node:path";
import { attempt } from "../../attempt.js";
import { badInput, KiwiError } from "../../core/errors.js";
import {
  areFewPathspecs,
  entriesOf,
  type GitResult,
  git,
  gitBytes,
  gitFailure,
  runGit,
  startGit,
} from "../../git/run.js";
import { readText } from "../../workspace/stat.js";
import type { CommitOptions } from "../api.js";
import { listOf } from "../selection.js";
import type { CommitContext } from "./context.js";
import { draftOf } from "./draft.js";
import { maintain } from "./housekeeping.js";

const HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"] as const;
const SKIPPED_BY_NO_VERIFY: Hook[] = ["pre-commit", "commit-msg"];
const STAGES = ["add", "stage", "rm", "mv", "update-index"];
const SETTINGS = "^(commit\\.(gpgsign|cleanup)|core\\.hookspath|(maintenance|gc)\\.auto(detach)?|hook\\..*\\.event)$";
/** `git hook run` came only with git 2.36. An alias gives a hook the same environment, and git's own shell on Windows. */
const RUN_FILE = ["-c", 'alias.kiwi-hook=!f() { "$@" >&2 </dev/null; }; f', "kiwi-hook"];
/** The hook that `kiwi init` writes where there was none. The guard passes every `kiwi commit`, so it need not run. */
const ONLY_GUARD =
  /^#!\/bin\/sh\ncase \$\((?:PATH="[^"\n]*" )?kiwi check --staged --json\) in \S+ ;; \S+ exit 1;; \*\) echo "[\w ]*" >&2;; esac # kiwi init\n$/;

type Hook = (typeof HOOKS)[number];

/** A repository other than the checkout in which hooks run, on its own index. */
interface Elsewhere {
  top: string;
  env: NodeJS.ProcessEnv;
  hooksFolder: string;
}

export class GitCommit {
  readonly hooksFolder: string;
  readonly #context: CommitContext;
  readonly #options: CommitOptions;
  /** The names of the hooks that git's settings define. */
  readonly #namedHooks: string[];
  readonly #settings: Map<string, string>;
  readonly #hooks: Hook[];
  /** The hooks' own index. */
  readonly #index: string;
  /** Where each git that a hook runs notes its arguments. */
  readonly #trace: string;
  #author: NodeJS.ProcessEnv = {};
  #hasIndex = false;

  /** Git reads its settings while the caller goes on. */
  static async open(context: CommitContext, options: CommitOptions): Promise<GitCommit> {
    const args = ["config", "-z", "--type=bool-or-str", "--get-regexp", SETTINGS];
    const { stdout } = await startGit(context.top, args, context.options);
    return new GitCommit(context, entriesOf(stdout.toString()), options);
  }

  private constructor(context: CommitContext, settings: string[], commitOptions: CommitOptions) {
    const { noVerify } = commitOptions;
    const { top, commonFolder, options } = context;
    const folder = settings.some((setting) => setting.startsWith("core.hookspath\n"))
      ? resolve(top, git(top, ["rev-parse", "--git-path", "hooks"], options).replace(/\n$/, ""))
      : join(commonFolder, "hooks");
    const hasWork = (file: string): boolean =>
      attempt(() => fs.accessSync(file, fs.constants.X_OK)) && !ONLY_GUARD.test(readText(file) ?? "");
    const exists = (hook: Hook): boolean =>
      hasWork(join(folder, hook)) || settings.some((setting) => setting.endsWith(`.event\n${hook}`));
    this.#context = context;
    this.#options = commitOptions;
    this.hooksFolder = folder;
    this.#namedHooks = settings.flatMap((setting) => setting.match(/^hook\.(.*)\.event\n/)?.[1] ?? []);
    this.#settings = new Map(settings.map((setting) => setting.split("\n") as [string, string]));
    this.#hooks = HOOKS.filter((hook) => exists(hook) && !(noVerify && SKIPPED_BY_NO_VERIFY.includes(hook)));
    this.#index = join(context.scratch, "index");
    this.#trace = join(context.scratch, "trace");
  }

  get hasHooks(): boolean {
    return this.#hooks.length > 0;
  }

  /** The message with its trailers. It also settles the author, whom the hooks are told of. */
  draft(message: string): Buffer {
    const { top, options } = this.#context;
    const text = this.#cleaned(Buffer.from(message.replace(/\n?$/, "\n")));
    if (text.toString().trim() === "" && !this.#options.dryRun) throw badInput("the commit message is empty");
    const draft = draftOf(this.#context, text, this.#options, this.#namedHooks);
    const ident = draft.author ?? (this.hasHooks ? git(top, ["var", "GIT_AUTHOR_IDENT"], options) : undefined);
    const [, name, email, date] = ident?.match(/^(.*) <(.*)> (.*)/) ?? [];
    if (ident) this.#author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
    return draft.author ? this.#cleaned(draft.message) : text;
  }

  /** Runs the hooks that come before a commit of `tree`. Returns the tree and the message as they leave them. */
  async prepare(tree: string, draft: Buffer, elsewhere?: Elsewhere): Promise<{ tree: string; message: string }> {
    const stagedTree = (): string =>
      elsewhere ? git(elsewhere.top, ["write-tree"], elsewhere).trim() : this.hooksTree();
    const staged = (await this.#require("pre-commit", [], elsewhere)) ? stagedTree() : tree;
    const messageFile = join(elsewhere ? join(elsewhere.top, ".git") : this.#context.gitFolder, "COMMIT_EDITMSG");
    fs.writeFileSync(messageFile, draft);
    const ranPrepare = await this.#require("prepare-commit-msg", [messageFile, "message"], elsewhere);
    const ranCheck = await this.#require("commit-msg", [messageFile], elsewhere);
    const written = fs.readFileSync(messageFile);
    const final = ranPrepare || ranCheck ? this.#cleaned(written) : written;
    if (final.toString().trim() === "") throw badInput("the commit message is empty");
    fs.writeFileSync(join(this.#context.scratch, "message"), final);
    return { tree: staged, message: final.toString() };
  }

  /** Brings what hooks have staged elsewhere into the files and the hooks' index, and gives its tree. */
  adopt(patch: Buffer, paths: string[]): string {
    if (paths.length === 0) return this.hooksTree();
    const { top, options } = this.#context;
    const apply = ["apply", "--whitespace=nowarn"];
    if (runGit(top, apply, { ...options, input: patch }).status !== 0) {
      const fits = (path: string): boolean =>
        runGit(top, [...apply, "--check", `--include=${path.replace(/[\\*?[]/g, "\\$&")}`], {
          ...options,
          input: patch,
        }).status === 0;
      const unfit = paths.filter((path) => !fits(path));
      const detail = `it changed ${listOf(unfit.length > 0 ? unfit : paths)} next to lines that are not in this commit. Nothing was committed. Make its changes here, and commit again`;
      throw new KiwiError("conflict", "a commit hook's changes do not fit the files", { detail });
    }
    this.#onIndex([...apply, "--cached"], patch);
    return this.hooksTree();
  }

  /** The tree of the hooks' index. */
  hooksTree(): string {
    return this.#onIndex(["write-tree"]).trim();
  }

  /** The files that differ from the hooks' index. */
  unstagedFiles(): Set<string> {
    this.#onIndex(["update-index", "-q", "--refresh"]);
    return new Set(entriesOf(this.#onIndex(["diff-files", "--name-only", "-z"])));
  }

  /** How each of these files differs from the hooks' index, without line numbers. */
  unstagedLines(paths: string[]): Map<string, string> {
    const diff = (some: string[]): string => {
      const args = ["--literal-pathspecs", "-c", "core.quotePath=false", "diff-files", "--text", "-U0", "--", ...some];
      return this.#onIndex(args).replace(/^(?:index|@@) .*\n/gm, "");
    };
    // Git quotes an unusual name in its heading, so such a file is asked about alone.
    const lines = new Map(paths.map((path) => [path, /["\\\p{Cc}]/u.test(path) ? diff([path]) : ""]));
    const byHeading = new Map(paths.map((path) => [`a/${path} b/${path}`, path]));
    const patches = paths.length > 0 ? diff(areFewPathspecs(paths) ? paths : []) : "";
    for (const patch of `\n${patches}`.replace(/\n$/, "").split("\ndiff --git ")) {
      const path = byHeading.get(patch.split("\n", 1)[0] ?? "");
      if (path !== undefined) lines.set(path, lines.get(path) + patch);
    }
    return lines;
  }

  /** Whether a hook has staged a file by its name or its folder's, and not by a sweep such as `git add -A`. */
  stagedByName(): (path: string) => boolean {
    const commands = (readText(this.#trace)?.match(/(?<="event":"start".*"argv":)\[.*\](?=\}$)/gm) ?? [])
      .map((argv): string[] => JSON.parse(argv))
      .filter((argv) => argv.some((word) => STAGES.includes(word)));
    const top = `${this.#context.top.replaceAll("\\", "/")}/`;
    const names = commands.flatMap((argv) => argv.slice(argv.findIndex((word) => STAGES.includes(word)) + 1));
    // A hook may have changed its folder, so a name may stand for any part of a path.
    const parts = new Set(names.map((name) => posix.join("/", name.replaceAll("\\", "/").replace(top, ""), "/")));
    parts.delete("/");
    return (path) => [...parts].some((part) => `/${path}/`.includes(part));
  }

  /** Makes the commit object, with the prepared message. No ref points to it yet. */
  async write(tree: string, parent: string | undefined): Promise<string> {
    const { top, scratch, options } = this.#context;
    const sign = this.#settings.get("commit.gpgsign") === "true" && !this.#options.noGpgSign ? ["-S"] : [];
    const args = ["commit-tree", ...sign, ...(parent ? ["-p", parent] : []), "-F", join(scratch, "message"), tree];
    const result = await startGit(top, args, { ...options, extraEnv: this.#author });
    if (result.status !== 0) throw gitFailure(args, result);
    return result.stdout.toString().trim();
  }

  /** Fails, and changes nothing, unless HEAD is still at `from`. */
  moveHead(from: string | undefined, to: string, reason: string): Promise<GitResult> {
    const { top, options } = this.#context;
    const args = ["update-ref", "-m", reason, "HEAD", to, from ?? ""];
    return startGit(top, args, { ...options, writes: true, detached: true });
  }

  maintain(): Promise<void> {
    return maintain(this.#context, this.#settings);
  }

  get hasPostCommit(): boolean {
    return this.#hooks.includes("post-commit");
  }

  async postCommit(): Promise<void> {
    await this.#run("post-commit", []);
  }

  /** Makes the hooks' index. It starts as a copy of the real index, whose file times spare the hooks from reading every file. */
  stageForHooks(tree: string): void {
    const real = join(this.#context.gitFolder, "index");
    const stats = !this.#hasIndex && fs.statSync(real, { throwIfNoEntry: false });
    if (stats) {
      fs.copyFileSync(real, this.#index, fs.constants.COPYFILE_FICLONE);
      // Git trusts a file's time only if the index is younger than the file.
      fs.utimesSync(this.#index, stats.atime, Math.floor(stats.mtimeMs / 1000));
    }
    this.#hasIndex = true;
    this.#onIndex(["read-tree", "--reset", "-i", tree]);
    this.#onIndex(["update-index", "-q", "--refresh"]);
  }

  #onIndex(args: string[], input?: Buffer): string {
    return git(this.#context.top, args, { ...this.#context.options, input, extraEnv: { GIT_INDEX_FILE: this.#index } });
  }

  /** Whether there is such a hook. Throws if it fails. */
  async #require(hook: Hook, args: string[], elsewhere?: Elsewhere): Promise<boolean> {
    const result = await this.#run(hook, args, elsewhere);
    if (result === undefined || result.status === 0) return result !== undefined;
    throw new KiwiError("conflict", `the ${hook} hook failed`, { detail: result.message || "nothing was committed" });
  }

  async #run(hook: Hook, args: string[], elsewhere?: Elsewhere): Promise<GitResult | undefined> {
    if (!this.#hooks.includes(hook)) return undefined;
    const extraEnv = {
      ...this.#author,
      GIT_INDEX_FILE: elsewhere ? join(elsewhere.top, ".git", "index") : this.#index,
      GIT_EDITOR: ":",
      KIWI_COMMIT: "1",
      GIT_TRACE2_EVENT: this.#trace,
    };
    const { top, env, hooksFolder } = elsewhere ?? {
      ...this.#context,
      ...this.#context.options,
      hooksFolder: this.hooksFolder,
    };
    const options = { env, extraEnv, writes: true, inheritStdio: this.#options.inheritStdio };
    const command =
      this.#namedHooks.length > 0
        ? ["-c", `core.hooksPath=${hooksFolder}`, "hook", "run", "--ignore-missing", hook, "--"]
        : [...RUN_FILE, join(hooksFolder, hook)];
    return startGit(top, [...command, ...args], options);
  }

  #cleaned(message: Buffer): Buffer {
    const mode = this.#settings.get("commit.cleanup");
    // One tidy line, as most messages are, needs no process.
    if (mode === "verbatim" || (/^.*\S\n$/.test(message.toString()) && mode !== "strip")) return message;
    const args = ["stripspace", ...(mode === "strip" ? ["--strip-comments"] : [])];
    return gitBytes(this.#context.top, args, { ...this.#context.options, input: message });
  }
}
