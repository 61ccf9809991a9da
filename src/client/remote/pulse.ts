/** A server that holds a wait or a stream is rightly silent, so only a second request tells whether it is still there. */
import type { IncomingMessage } from "node:http";
import { sleep } from "../../sleep.js";
import { type Exchange, exchange, NoAnswer } from "./exchange.js";

const EVERY_MS = 2000;
/** Longer than a first sign may take, because a waiter that moves goes to the back of the line. */
const SILENCE_MS = 3000;

/** An exchange that is broken off, at any time until its reply has been read, if the server stops answering. */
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
  const manner = { holdBody: "never", firstSignMs: SILENCE_MS, silenceMs: SILENCE_MS } as const;
  const probe = {
    ...manner,
    url: new URL("health", server),
    method: "GET",
    headers: {},
    body: Buffer.alloc(0),
    signal,
  };
  for (await sleep(EVERY_MS, signal); !signal.aborted; await sleep(EVERY_MS, signal)) {
    try {
      (await exchange(probe)).resume();
    } catch (error) {
      if (error instanceof NoAnswer && error.kind === "silent") return true;
    }
  }
  return false;
}
