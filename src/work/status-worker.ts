/** What runs on the thread of `status-thread.ts`. It is given a workspace's root, and answers with a look, or with nothing if git fails. */
import { parentPort } from "node:worker_threads";
import { KiwiError } from "../core/errors.js";
import { repositoryAt } from "../git/repository.js";
import { statusOf } from "./status.js";
import type { Look } from "./status-thread.js";

parentPort?.on("message", (root: string) => {
  const started = performance.now();
  try {
    // A server that was given one folder of a repository tells nothing of the rest.
    const status = statusOf(repositoryAt(root), "network");
    parentPort?.postMessage({ status, tookMs: performance.now() - started } satisfies Look);
  } catch (error) {
    // An error that leaves the thread loses its class.
    if (!(error instanceof KiwiError)) throw error;
    parentPort?.postMessage(undefined);
  }
});
