import fs from "node:fs";
import { runHook } from "../agents/hook.js";
import { AGENTS, type AgentKind } from "../agents/registry.js";
import { codeOf } from "../core/errors.js";
import { printable } from "../printable.js";
import { pause } from "../sleep.js";

const [STDIN, STDOUT, STDERR] = [0, 1, 2];
const CHUNK_BYTES = 64 * 1024;

/** Never fails: to some agents, any exit status but 0 is an order to block the tool. Only a waiter may give another. */
export async function answerHook(name: string, env: NodeJS.ProcessEnv = process.env, run = runHook): Promise<void> {
  try {
    const [output, warning, status] = await linesFor(name, agentNamed(name) ? readAll(STDIN) : "", env, run);
    if (output) writeLine(STDOUT, output);
    if (warning) writeLine(STDERR, warning);
    if (status) process.exitCode = status;
  } catch {
    // The agent has closed the pipes, so there is nobody left to tell.
  }
}

/** What to print on stdout and on stderr, and the exit status. */
export async function linesFor(
  name: string,
  payload: string,
  env: NodeJS.ProcessEnv,
  run = runHook,
): Promise<[string, string, number?]> {
  const agent = agentNamed(name);
  if (!agent) return ["", printable(`kiwi: expected one of ${AGENTS.join(", ")}, got ${JSON.stringify(name)}`)];
  const { output, warning = "", status } = await run(agent, payload, env);
  return [output ? printable(JSON.stringify(output)) : "", printable(warning), status];
}

function agentNamed(name: string): AgentKind | undefined {
  return AGENTS.find((known) => known === name.trim().toLowerCase());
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
  const bytes = Buffer.from(`${text}\n`);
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
      pause(1);
    }
  }
}
