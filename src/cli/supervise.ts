/** Runs a command so that it never outlasts the claim or the folder that it needs. */
import type { ChildProcess } from "node:child_process";
import { isatty } from "node:tty";
import spawn from "cross-spawn";
import pidtree from "pidtree";
import { attempt } from "../attempt.js";
import { codeOf, messageOf } from "../core/errors.js";
import { sleep } from "../sleep.js";
import { treeFromProc } from "../workspace/processes.js";
import { warn } from "./output.js";
import { exitStatusOf } from "./waiting.js";

const PASSED_ON: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2"];
/** A terminal sends these to the command itself, and many commands take a second one as an order to die at once. */
const FROM_KEYBOARD: NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];
const TIME_TO_STOP_MS = 2000;

/** Reads a process id. Unless a second line follows before the pipe closes, it runs its arguments with that id. */
const WATCHER = 'read -r pid && { read -r _ || exec "$@" "$pid"; }';

export interface Supervision {
  env: NodeJS.ProcessEnv;
  cwd?: string;
  /** Aborts when the claim is lost. The command is then stopped, and the reason is thrown. */
  lost: AbortSignal;
  /** Runs once nothing of the command is left, while signals still cannot end this process. */
  afterwards?(): Promise<void>;
}

/** Sets this process's exit status to the command's. */
export async function supervise(
  [program = "", ...args]: string[],
  { env, cwd, lost, afterwards }: Supervision,
): Promise<void> {
  const watcher = startWatcher();
  const child = spawn(program, args, { stdio: "inherit", env, cwd });
  if (child.pid) watcher?.stdin?.write(`${child.pid}\n`);
  const relay = relaySignals(child);
  try {
    process.exitCode = await statusUnlessLost(child, lost);
    // A shell that dies of a signal leaves its own commands running, and they must not outlast the claim.
    await stopAll((await relay.signalledTree()).filter((pid) => pid !== child.pid));
  } finally {
    watcher?.stdin?.end(child.pid ? "done\n" : "");
    await afterwards?.();
    relay.end();
  }
  // A shell ends a loop on Ctrl-C only if the command died of it too.
  if (child.signalCode === "SIGINT" && isOnTerminal()) process.once("exit", () => process.kill(process.pid, "SIGINT"));
}

/** Stops a process and its descendants: with SIGTERM, and after two seconds with SIGKILL. */
export async function stopTree(pid: number | undefined): Promise<void> {
  await stopAll(await treeOf(pid));
}

/**
 * Has the command stopped if kiwi is killed, since nobody then renews the claim. Until then it is only a sleeping shell.
 * On Windows, Node itself has the system end a child with its parent.
 */
function startWatcher(): ChildProcess | undefined {
  if (process.platform === "win32") return undefined;
  const stop = [process.execPath, process.argv[1] as string, "stop-tree"];
  const watcher = spawn("/bin/sh", ["-c", WATCHER, "kiwi-run", ...stop], {
    stdio: ["pipe", "ignore", "ignore"],
    cwd: "/",
    detached: true,
  });
  watcher.on("error", (error) => warn(`if kiwi is killed, the command will run on: ${messageOf(error)}`)).unref();
  watcher.stdin?.on("error", () => {});
  return watcher;
}

function relaySignals(child: ChildProcess): { signalledTree(): Promise<number[]>; end(): void } {
  let tree = Promise.resolve<number[]>([]);
  const relay = (signal: NodeJS.Signals): void => {
    if (FROM_KEYBOARD.includes(signal) && isOnTerminal()) return;
    if (signal !== "SIGUSR2") tree = treeOf(child.pid);
    void tree.then(() => child.kill(signal));
  };
  for (const signal of PASSED_ON) process.on(signal, relay);
  return {
    signalledTree: () => tree,
    end: () => {
      for (const signal of PASSED_ON) process.off(signal, relay);
    },
  };
}

function isOnTerminal(): boolean {
  return [0, 1, 2].some(isatty);
}

async function statusUnlessLost(child: ChildProcess, signal: AbortSignal): Promise<number> {
  const ended = new Promise<number>((resolve) => {
    child.on("exit", (code, cause) => resolve(cause ? exitStatusOf(cause) : (code ?? 0)));
    child.on("error", (error) => {
      warn(`cannot run ${child.spawnfile}: ${messageOf(error)}`);
      resolve(codeOf(error) === "ENOENT" ? 127 : 126);
    });
  });
  const lost = new Promise<undefined>((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
  const status = await Promise.race([ended, lost]);
  if (status !== undefined) return status;
  await stopTree(child.pid);
  await ended;
  throw signal.reason;
}

async function treeOf(pid: number | undefined): Promise<number[]> {
  if (pid === undefined) return [];
  // pidtree runs `ps`, which slim containers do not have.
  return process.platform === "linux" ? treeFromProc(pid) : pidtree(pid, { root: true }).catch(() => [pid]);
}

async function stopAll(pids: number[]): Promise<void> {
  let running = pids.filter((each) => send(each, "SIGTERM"));
  for (let waited = 0; running.length > 0 && waited < TIME_TO_STOP_MS; waited += 50) {
    await sleep(50);
    running = running.filter((each) => send(each, 0));
  }
  for (const each of running) send(each, "SIGKILL");
}

/** Whether the process was there. */
function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  return attempt(() => process.kill(pid, signal));
}
