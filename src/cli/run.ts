import type { ChildProcess } from "node:child_process";
import { basename } from "node:path";
import { isatty } from "node:tty";
import spawn from "cross-spawn";
import pidtree from "pidtree";
import { type Hold, hold } from "../client/hold.js";
import { codeOf, messageOf } from "../core/errors.js";
import { sleep } from "../sleep.js";
import type { RunFlags } from "./commands/run.js";
import { warn } from "./output.js";
import type { Session } from "./session.js";
import { statusOf, withWait } from "./waiting.js";

const PASSED_ON: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2"];
/** A terminal sends these to the command itself, and many commands take a second one as an order to die at once. */
const FROM_KEYBOARD: NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];
const TIME_TO_STOP_MS = 2000;

export async function runHolding(session: Session, paths: string[], argv: string[], flags: RunFlags): Promise<void> {
  const [program = "", ...args] = argv;
  const options = { leaseDuration: flags.for, create: flags.new, note: flags.note ?? `running ${basename(program)}` };
  const held = await withWait(flags.wait, (waiting) =>
    hold(session.claims, paths.map(session.locate), { ...options, ...waiting }),
  );
  if (!held) return;

  const env = { ...process.env, KIWI_ACTOR: session.identity.actor, KIWI_FENCE: String(held.fence) };
  const child = spawn(program, args, { stdio: "inherit", env });
  const relay = relaySignals(child);
  try {
    process.exitCode = await supervise(child, held);
    // A shell that dies of a signal leaves its own commands running, and they must not outlast the claim.
    await stopAll((await relay.signalledTree()).filter((pid) => pid !== child.pid));
  } finally {
    await held.release().catch((error) => warn(`could not release; the claim will lapse: ${messageOf(error)}`));
    relay.end();
  }
  // A shell ends a loop on Ctrl-C only if the command died of it too.
  if (child.signalCode === "SIGINT" && isOnTerminal()) process.once("exit", () => process.kill(process.pid, "SIGINT"));
}

function relaySignals(child: ChildProcess): { signalledTree(): Promise<number[]>; end(): void } {
  let tree = Promise.resolve<number[]>([]);
  const relay = (signal: NodeJS.Signals): void => {
    if (FROM_KEYBOARD.includes(signal) && isOnTerminal()) return;
    if (signal !== "SIGUSR2") tree = treeOf(child);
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

/** The command's exit status. If the lease is lost first, it stops the command and throws the loss. */
async function supervise(child: ChildProcess, { signal }: Hold): Promise<number> {
  const ended = new Promise<number>((resolve) => {
    child.on("exit", (code, cause) => resolve(cause ? statusOf(cause) : (code ?? 0)));
    child.on("error", (error) => {
      warn(`cannot run ${child.spawnfile}: ${messageOf(error)}`);
      resolve(codeOf(error) === "ENOENT" ? 127 : 126);
    });
  });
  const lost = new Promise<undefined>((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
  const status = await Promise.race([ended, lost]);
  if (status !== undefined) return status;
  await stopAll(await treeOf(child));
  await ended;
  throw signal.reason;
}

async function treeOf({ pid }: ChildProcess): Promise<number[]> {
  return pid === undefined ? [] : pidtree(pid, { root: true }).catch(() => [pid]);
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
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
