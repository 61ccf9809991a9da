import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import { onTestFinished } from "vitest";
import { LIBRARY } from "../../support/processes.js";

const SOURCE = `
  const { workerData: { root, port, flag } } = require("node:worker_threads");
  port.on("message", async (requests) => {
    const claims = (await import(${JSON.stringify(LIBRARY)})).openClaims({ root, actor: "rival" });
    const outcomes = [];
    for (const [path, options] of requests) {
      outcomes.push(await claims.claim(path, options).then(() => "yes", (error) => error.code === "conflict" ? "no" : error.message));
    }
    await claims.close();
    port.postMessage(outcomes);
    Atomics.store(flag, 0, 1);
    Atomics.notify(flag, 0);
  });`;

/** Returns a function that makes claims in another thread, while this one stands as still as a frozen process. */
export function rivalIn(root: string) {
  const { port1, port2: port } = new MessageChannel();
  const flag = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(SOURCE, { eval: true, workerData: { root, port, flag }, transferList: [port] });
  onTestFinished(async () => void (await worker.terminate()));
  return (requests: [path: string, options?: object][]): string[] => {
    Atomics.store(flag, 0, 0);
    port1.postMessage(requests);
    Atomics.wait(flag, 0, 0, 30_000);
    return receiveMessageOnPort(port1)?.message ?? ["the rival was held up"];
  };
}
