import { KiwiError } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";
import type { RouteCall } from "./route.js";

const HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-store",
  "transfer-encoding": "chunked",
  "x-accel-buffering": "no",
};

export interface StreamSource {
  /** The next text to send, `""` after a long quiet, or `undefined` at the end. */
  next(): Promise<string | undefined>;
  headers?: Record<string, string>;
}

/** Server-sent events. The source is asked for more only as the client reads, and must end when its signal aborts. */
export async function streamReply(
  { request, service, caller }: RouteCall,
  open: (signal: AbortSignal) => Promise<StreamSource>,
): Promise<Response> {
  if (service.openStreams >= LIMITS.eventStreams) {
    throw new KiwiError("at_capacity", "too many event streams", { detail: `the limit is ${LIMITS.eventStreams}` });
  }
  // Hono answers HEAD by dropping the body unread, which would leave the source open.
  if (request.method === "HEAD") return new Response(null, { headers: HEADERS });

  const lasting = service.lasting(request.signal(), caller);
  lasting.signal.throwIfAborted();
  service.openStreams++;
  lasting.signal.addEventListener("abort", () => service.openStreams--);
  const end = (): void => lasting.abort();
  const source = await open(lasting.signal).catch((error) => {
    end();
    throw error;
  });

  const body = new ReadableStream<Uint8Array>({
    start: (stream) => stream.enqueue(Buffer.from(": connected\n\n")),
    async pull(stream): Promise<void> {
      const text = await source.next().catch(() => undefined);
      // A comment keeps a quiet connection open through proxies.
      if (text !== undefined && !lasting.signal.aborted) return stream.enqueue(Buffer.from(text || ":\n\n"));
      end();
      stream.close();
    },
    cancel: end,
  });
  return new Response(body, { headers: { ...HEADERS, ...source.headers } });
}
