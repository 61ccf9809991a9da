import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { cleanEnv } from "./scratch.js";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
export const KIWI = fileURLToPath(new URL("../../bin/kiwi.js", import.meta.url));
export const LIBRARY = new URL("../../dist/library/index.js", import.meta.url).href;

export interface RunOptions {
  cwd: string;
  env?: Record<string, string | undefined>;
  input?: string | Buffer;
}

export interface Running {
  child: ChildProcess;
  /** Grows while the process runs. */
  output: { stdout: string; stderr: string };
  done: Promise<{ status: number | null; signal: string | null; stdout: string; stderr: string }>;
}

/** Starts a process, which is killed if it outlives the test. */
export function start(program: string, args: string[], { cwd, env, input = "" }: RunOptions): Running {
  const child = spawn(program, args, { cwd, env: cleanEnv(env) });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  child.stdin.on("error", () => {}).end(input);
  const exited = once(child, "exit").catch(() => {});
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  return { child, output, done: once(child, "close").then(([status, signal]) => ({ status, signal, ...output })) };
}

export function startKiwi(args: string[], options: RunOptions) {
  return start(process.execPath, [KIWI, ...args], options);
}

export function kiwi(args: string[], options: RunOptions) {
  return startKiwi(args, options).done;
}

/** The command line for one actor in one folder. */
export function cliAs(actor: string, cwd: string, env?: RunOptions["env"]) {
  return (...args: string[]) => kiwi(["--actor", actor, ...args], { cwd, env });
}

/** Runs an ES module in which `kiwi` is the built library. */
export function startScript(source: string, options: RunOptions) {
  const module = `import * as kiwi from ${JSON.stringify(LIBRARY)};\n${source}`;
  return start(process.execPath, ["--input-type=module", "-e", module], options);
}

/** Retries until `check` returns something truthy without throwing. */
export function until<T>(check: () => T | Promise<T>, timeout = 20_000) {
  return vi.waitFor(
    async () => {
      const result = await check();
      if (!result) throw new Error(`still not true: ${check}`);
      return result as NonNullable<T>;
    },
    { timeout, interval: 20 },
  );
}
