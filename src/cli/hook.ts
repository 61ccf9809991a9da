import fs from "node:fs";
import { runHook, runWaiter } from "../agents/hook.js";
import { AGENTS } from "../agents/registry.js";
import { codeOf } from "../core/errors.js";
import { printable } from "../printable.js";

const [STDIN, STDOUT, STDERR] = [0, 1, 2];
const CHUNK_BYTES = 64 * 1024;

/** Never fails: to some agents, any exit status but 0 is an order to block the tool. Only a waiter may give another. */
export async function answerHook(name: string, env: NodeJS.ProcessEnv = process.env, wake = false): Promise<void> {
  try {
    const agent = AGENTS.find((known) => known === name.trim().toLowerCase());
    if (!agent) return writeLine(STDERR, `kiwi: expected one of ${AGENTS.join(", ")}, got ${JSON.stringify(name)}`);
    const { output, warning, status } = await (wake ? runWaiter : runHook)(agent, readAll(STDIN), env);
    if (output) writeLine(STDOUT, JSON.stringify(output));
    if (warning) writeLine(STDERR, warning);
    if (status) process.exitCode = status;
  } catch {
    // The agent has closed the pipes, so there is nobody left to tell.
  }
}

function readAll(descriptor: number): string {
  const chunks: Buffer[] = [];
  for (;;) {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const length = whenReady(() => fs.readSync(descriptor, chunk));
    if (length === 0) return Buffer.concat(chunks).toString();
    chunks.push(chunk.subarray(0, length));
  }
}

function writeLine(descriptor: number, text: string): void {
  const bytes = Buffer.from(`${printable(text)}\n`);
  for (let done = 0; done < bytes.length; ) done += whenReady(() => fs.writeSync(descriptor, bytes, done));
}

/** A pipe may have been left non-blocking by whoever made it. Windows reports the end of one as an error. */
function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (codeOf(error) === "EOF") return 0;
      if (codeOf(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}
