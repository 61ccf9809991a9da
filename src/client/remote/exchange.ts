/** One request to one server. It uses `node:http`, because `fetch` gives up on a reply after five minutes of waiting. */
import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { Socket } from "node:net";
import { codeOf, messageOf } from "../../core/errors.js";
import { sleep } from "../../sleep.js";

const PULSE_EVERY_MS = 2000;
/** Generous, because a waiter that moves to another server loses its position in the queue. */
const PULSE_SILENCE_MS = 3000;

export interface Exchange extends Manner {
  url: URL;
  method: string;
  headers: OutgoingHttpHeaders;
  body: Buffer;
  signal?: AbortSignal;
}

export interface Manner {
  /**
   * When to defer the body until the server asks for it (`Expect: 100-continue`). Without its body a request changes
   * nothing, so it is safe to give up on a closed socket, or on a frozen server that will read it when it wakes.
   */
  deferBody: "always" | "on-used-socket" | "never";
  /** How long to wait for the first sign that the server is alive, and for each byte after that. */
  firstSignMs: number;
  silenceMs: number;
}

/** The server gave no answer. */
export class NoAnswer extends Error {
  /** `silent`: no sign of life in time. `stale`: a kept-alive socket had been closed. */
  readonly kind: "silent" | "stale" | "failed";
  /** The server may have had the whole request. */
  readonly wasSent: boolean;

  constructor(cause: unknown, wasSent: boolean, kind: NoAnswer["kind"] = "failed") {
    super(messageOf(cause instanceof AggregateError ? cause.errors[0] : cause));
    this.kind = kind;
    this.wasSent = wasSent;
  }
}

/** The reply, with its body still to be read. */
export async function exchange(options: Exchange): Promise<IncomingMessage> {
  const { url, method, headers, body, signal, deferBody, firstSignMs, silenceMs } = options;
  const isSecure = url.protocol === "https:";
  const { request } = isSecure ? await import("node:https") : await import("node:http");
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { method, headers, signal, timeout: firstSignMs }).setHeader(
      "content-length",
      body.length,
    );
    let isConnected = outgoing.reusedSocket;
    let isAlive = false;
    let hasTimedOut = false;
    const noteSignOfLife = (): void => {
      isAlive = true;
      outgoing.setTimeout(silenceMs);
    };
    if (!isConnected) {
      outgoing.on("socket", (socket) =>
        socket.once(isSecure ? "secureConnect" : "connect", () => (isConnected = true)),
      );
    }
    outgoing.on("timeout", () => {
      hasTimedOut = true;
      outgoing.destroy(new Error("it did not answer in time"));
    });
    outgoing.on("error", (error) => {
      const isStale = outgoing.reusedSocket && ["ECONNRESET", "EPIPE"].includes(codeOf(error) ?? "");
      const kind = isAlive ? "failed" : hasTimedOut ? "silent" : isStale ? "stale" : "failed";
      reject(new NoAnswer(error, isConnected && outgoing.writableEnded, kind));
    });
    outgoing.on("response", (response) => {
      noteSignOfLife();
      // A proxy may refuse without asking for the body, and the socket would then wait for it.
      if (!outgoing.writableEnded) response.on("close", () => outgoing.destroy());
      resolve(response);
    });

    const isDeferred = body.length > 0 && (deferBody === "always" || (deferBody === "on-used-socket" && isConnected));
    if (isDeferred) {
      outgoing.once("continue", () => {
        noteSignOfLife();
        outgoing.end(body);
      });
      outgoing.on("socket", writeHeadAsBytes);
      outgoing.setHeader("expect", "100-continue").flushHeaders();
    } else {
      outgoing.end(body);
    }
  });
}

/** Node writes a head that goes without its body in the socket's default encoding, which would garble an actor's name. */
function writeHeadAsBytes(socket: Socket): void {
  socket.setDefaultEncoding("latin1");
  process.nextTick(() => socket.setDefaultEncoding("utf8"));
}

/**
 * An exchange that is broken off if the server stops answering. One that serves a wait or a stream is rightly silent,
 * so only a second request tells whether it is still there.
 */
export async function withPulse(server: URL, request: Exchange): Promise<IncomingMessage> {
  const [ended, lost] = [new AbortController(), new AbortController()];
  void fallsSilent(server, ended.signal).then((isSilent) => isSilent && lost.abort());
  try {
    const signal = request.signal ? AbortSignal.any([request.signal, lost.signal]) : lost.signal;
    return (await exchange({ ...request, signal })).once("close", () => ended.abort());
  } catch (error) {
    ended.abort();
    throw lost.signal.aborted ? new NoAnswer("it stopped answering", true, "silent") : error;
  }
}

async function fallsSilent(server: URL, signal: AbortSignal): Promise<boolean> {
  const manner = { deferBody: "never", firstSignMs: PULSE_SILENCE_MS, silenceMs: PULSE_SILENCE_MS } as const;
  const probe = {
    ...manner,
    url: new URL("health", server),
    method: "GET",
    headers: {},
    body: Buffer.alloc(0),
    signal,
  };
  for (await sleep(PULSE_EVERY_MS, signal); !signal.aborted; await sleep(PULSE_EVERY_MS, signal)) {
    try {
      (await exchange(probe)).resume();
    } catch (error) {
      if (error instanceof NoAnswer && error.kind === "silent") return true;
    }
  }
  return false;
}
