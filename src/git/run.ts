/** Every run of git goes through this file. */
import { badInput } from "../core/errors.js";
import { spawnToEnd } from "../workspace/spawn.js";
import { onlyHashes, withoutLfsCopies } from "./lfs.js";

/** Git sets these for its hooks. Left in place, they would point a command at another repository or index. */
const REPOSITORY_VARIABLES = [
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_COMMON_DIR",
  "GIT_INDEX_FILE",
  "GIT_PREFIX",
  "GIT_OBJECT_DIRECTORY",
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];
/** The file monitor is off because it is a program that the repository's settings name, which a question must not run. */
const READ_ONLY = ["--no-optional-locks", "-c", "core.fsmonitor="];
/**
 * In a partial clone, git downloads the objects that it lacks. The first variable stops that since git 2.45. An older git
 * starts the fetch, which fails at once, since the second lists the protocols that it may use.
 */
export const OFFLINE = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };
const LAST_OUTPUT_MS = 200;
/** Windows allows a command line 32,767 characters. */
const LONGEST_ARGUMENTS = 24_000;
const MOST_PATHSPECS = 50;

export interface GitOptions {
  input?: string | Uint8Array;
  /** The environment to start from. The default is this process's. */
  env?: NodeJS.ProcessEnv;
  /** Set on top of `env`, such as a `GIT_INDEX_FILE` of the caller's own. */
  extraEnv?: NodeJS.ProcessEnv;
  /** Keeps the repository and the index that `env` names, as a git hook must. Otherwise the folder alone decides. */
  inheritRepository?: boolean;
  /** In milliseconds. The default is no limit. */
  timeout?: number;
  /** Runs git as its user would. Otherwise it takes no lock that it can do without, and runs no file monitor. */
  writes?: boolean;
}

export interface GitResult {
  /** Absent if git did not start, ran out of time or was killed. */
  status?: number;
  stdout: Buffer;
  /** What git wrote to its standard error, or why it did not finish. */
  message: string;
}

export interface StartOptions extends Omit<GitOptions, "input"> {
  /** An open file to read from. Unlike a pipe, it is not cut short if this process is killed. */
  inputFile?: number;
  /** Gives git this process's output, and its input unless there is `inputFile`. Nothing is captured. */
  inheritStdio?: boolean;
  /** Keeps git out of reach of Ctrl-C and of a kill of this process group, so that it lives to remove its lock. */
  detached?: boolean;
}

let offlineRuns = 0;

/** Until `work` ends, no git that this process starts fetches anything. */
export async function offline<T>(work: () => Promise<T>): Promise<T> {
  offlineRuns++;
  try {
    return await work();
  } finally {
    offlineRuns--;
  }
}

/** Never throws. For commands whose exit status is an answer. */
export function runGit(cwd: string, args: string[], options: GitOptions = {}): GitResult {
  const { input, timeout, writes } = options;
  const run = (settings: string[]): ReturnType<typeof spawnToEnd> =>
    spawnToEnd("git", [...(writes ? [] : READ_ONLY), ...settings, ...args], {
      cwd,
      env: environmentFor(options),
      input,
      timeout,
      maxBuffer: 2 ** 31,
    });
  const isLook = !writes && onlyHashes(commandIn(args), args, options.extraEnv?.GIT_OBJECT_DIRECTORY !== undefined);
  const { status, stdout, stderr, error } = isLook ? withoutLfsCopies(run) : run([]);
  const message = stderr?.toString().trim() || error?.message || "";
  return { status: status ?? undefined, stdout: stdout ?? Buffer.alloc(0), message };
}

/** As `runGit`, without blocking. For what may take long, such as hooks. */
export function startGit(cwd: string, args: string[], options: StartOptions = {}): Promise<GitResult> {
  const { inputFile, timeout, writes, inheritStdio, detached } = options;
  const output = inheritStdio ? "inherit" : "pipe";
  const child = process.getBuiltinModule("node:child_process").spawn("git", writes ? args : [...READ_ONLY, ...args], {
    cwd,
    env: environmentFor(options),
    timeout,
    stdio: [inputFile ?? (inheritStdio ? "inherit" : "ignore"), output, output],
    detached: detached && process.platform !== "win32",
    windowsHide: true,
  });
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  child.stdout?.on("data", (chunk) => stdout.push(chunk));
  child.stderr?.on("data", (chunk) => stderr.push(chunk));
  return new Promise((resolve) => {
    const finish = (status: number | null, message = Buffer.concat(stderr).toString().trim()): void =>
      resolve({ status: status ?? undefined, stdout: Buffer.concat(stdout), message });
    child.on("error", (error) => finish(null, error.message));
    child.on("close", (status) => finish(status));
    // A program that a hook leaves running would keep the pipes open.
    child.on("exit", () => {
      const closePipes = (): void => [child.stdout, child.stderr].forEach((pipe) => void pipe?.destroy());
      setTimeout(() => setImmediate(closePipes), LAST_OUTPUT_MS).unref();
    });
  });
}

export function environmentFor(options: Pick<GitOptions, "env" | "extraEnv" | "inheritRepository">): NodeJS.ProcessEnv {
  const env = { ...(options.env ?? process.env) };
  if (!options.inheritRepository) for (const name of REPOSITORY_VARIABLES) delete env[name];
  return { ...env, ...options.extraEnv, ...(offlineRuns > 0 && OFFLINE) };
}

/** What a command prints. If it fails, this throws with git's own message. */
export function gitBytes(cwd: string, args: string[], options?: GitOptions): Buffer {
  const result = runGit(cwd, args, options);
  if (result.status !== 0) throw gitFailure(args, result);
  return result.stdout;
}

export function git(cwd: string, args: string[], options?: GitOptions): string {
  return gitBytes(cwd, args, options).toString();
}

/** What a command prints, or `undefined` if it fails. */
export function tryGit(cwd: string, args: string[], options?: GitOptions): string | undefined {
  const { status, stdout } = runGit(cwd, args, options);
  return status === 0 ? stdout.toString() : undefined;
}

export function gitFailure(args: string[], { status, message }: GitResult): Error {
  return badInput(
    `git ${commandIn(args)} failed`,
    message.replace(/\s*\n\s*/g, " ") || `exit status ${status ?? "unknown"}`,
  );
}

function commandIn(args: string[]): string | undefined {
  return args.find((arg, index) => !arg.startsWith("-") && args[index - 1] !== "-c");
}

export function fitsCommandLine(paths: string[]): boolean {
  return paths.reduce((length, path) => length + path.length + 3, 0) <= LONGEST_ARGUMENTS;
}

/** Git compares every entry of the index with every path that it is given. With many, it is quicker to give none. */
export function areFewPathspecs(paths: string[]): boolean {
  return paths.length <= MOST_PATHSPECS && fitsCommandLine(paths);
}

/** Splits the output of a command that was given `-z`. */
export function entriesOf(output: string | undefined): string[] {
  return output?.split("\0").slice(0, -1) ?? [];
}
