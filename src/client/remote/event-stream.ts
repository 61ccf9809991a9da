import type { IncomingMessage } from "node:http";
import { createParser } from "eventsource-parser";
import { KiwiError } from "../../core/errors.js";
import type { ClaimEvent } from "../../core/model.js";
import { sleep } from "../../sleep.js";
import type { Transport } from "./transport.js";

/** The server sends a comment every 15 seconds. */
const SILENCE_MS = 15_000;
const RECONNECT_MS = 500;

/** A server's events. When the connection drops, it resumes on whichever server answers, until `signal` aborts. */
export async function openEventStream(
  transport: Transport,
  caller: Record<string, string>,
  after: number | undefined,
  signal: AbortSignal,
): Promise<AsyncIterable<ClaimEvent>> {
  let lastId = after?.toString();
  const connect = async (): Promise<IncomingMessage> => {
    const headers = lastId === undefined ? caller : { ...caller, "last-event-id": lastId };
    const response = await transport.stream({
      method: "GET",
      path: "api/kiwi/events",
      headers,
      signal,
      patienceMs: SILENCE_MS,
    });
    lastId ??= response.headers["x-last-event-id"]?.toString();
    return response.setEncoding("utf8");
  };

  async function* read(first: IncomingMessage): AsyncGenerator<ClaimEvent> {
    for (let response: IncomingMessage | undefined = first; !signal.aborted; response = undefined) {
      const events: ClaimEvent[] = [];
      const parser = createParser({ onEvent: ({ data }) => events.push(JSON.parse(data)) });
      try {
        for await (const chunk of response ?? (await connect())) {
          parser.feed(chunk);
          for (const event of events.splice(0)) {
            lastId = String(event.id);
            yield event;
          }
        }
      } catch (error) {
        if (error instanceof KiwiError && error.code !== "unavailable") throw error;
      }
      await sleep(RECONNECT_MS, signal);
    }
  }
  return read(await connect());
}
