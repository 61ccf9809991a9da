import { constants } from "node:os";
import type { CallOptions } from "../client/operation.js";
import { some } from "../core/quoting.js";
import { describeClaims } from "../core/refusals.js";
import { warn } from "./output.js";
import type { Session } from "./session.js";

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const MOST_NAMED = 20;

/** The status with which a shell reports death by a signal. */
export function exitStatusOf(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/** Runs work that a signal should end in good order. Returns `undefined` if one did, with the exit status set. */
export async function untilSignalled<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
  const controller = new AbortController();
  const stop = (signal: NodeJS.Signals): void => {
    process.exitCode = exitStatusOf(signal);
    controller.abort();
  };
  for (const signal of ENDING_SIGNALS) process.on(signal, stop);
  try {
    return await work(controller.signal);
  } catch (error) {
    if (controller.signal.aborted) return undefined;
    throw error;
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, stop);
  }
}

/** Runs a claim that may wait: says whom it waits for, and leaves the queue on Ctrl-C. */
export function withWait<T>(
  { claims }: Session,
  wait: string | undefined,
  claim: (options: CallOptions) => Promise<T>,
): Promise<T | undefined> {
  if (!wait) return claim({});
  let lastHolders = "";
  const onWait: CallOptions["onWait"] = (obstacles) => {
    const holders = obstacles.map(({ claimed_by, path }) => `${claimed_by} ${path}`).join();
    if (holders !== lastHolders) warn(`waiting up to ${wait}: ${describeClaims(obstacles, claims.now())}`);
    lastHolders = holders;
  };
  return untilSignalled((signal) => claim({ onWait, signal }));
}

export function tellChanged(files: string[] = []): void {
  if (files.length > 0) warn(`changed while you waited: ${some(files, MOST_NAMED)}`);
}
