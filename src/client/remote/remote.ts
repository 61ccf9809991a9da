import type { Backend } from "../backend.js";
import type { Call, Method } from "../operation.js";
import { HEADERS } from "./protocol.js";
import { Transport } from "./transport.js";

/** Runs operations on a server. */
export function remoteBackend(server: { url: string; token?: string }): Backend {
  const transport = new Transport(server);
  return {
    isRemote: true,
    now: () => Date.now() + transport.clockOffsetMs,
    close: async () => {},

    run(operation, request, call) {
      const [method, path] = operation.route.split(" /") as [Method, string];
      const waits = operation.patienceMs?.(request);
      const body = (patienceMs: number): object => ({
        request: waits ? { ...request, wait: `${patienceMs}ms` } : request,
      });
      const change = operation.isRepeatable?.(request) ? "repeatable" : "once";
      return transport.json({
        method,
        path,
        ...(method === "GET" ? { query: request ?? {} } : { body }),
        headers: headersOf(call),
        change: operation.permission === "read" ? undefined : change,
        patienceMs: waits,
        signal: call.signal,
      });
    },

    async events(after, call) {
      const { openEventStream } = await import("./event-stream.js");
      return openEventStream(transport, headersOf(call), after, call.signal);
    },
  };
}

function headersOf({ caller, origin }: Call): Record<string, string> {
  return {
    // Node sends a header's characters as single bytes.
    ...(caller && { "x-actor": Buffer.from(caller.actor).toString("latin1") }),
    ...(caller?.asFamily && { "x-actor-family": "true" }),
    ...(origin && { [HEADERS.copy]: encodeURIComponent(origin.copy) }),
    ...(origin?.worktree && { [HEADERS.worktree]: encodeURIComponent(origin.worktree) }),
  };
}
