/** The two routes that answer with server-sent events. */
import type { Principal } from "../auth/permissions.js";
import { Feed } from "../client/feed.js";
import { badInput, KiwiError } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";
import { sleep } from "../sleep.js";
import type { Route, RouteCall } from "./route.js";

const KEEP_ALIVE_MS = 15_000;
const HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-store",
  "transfer-encoding": "chunked",
  "x-accel-buffering": "no",
};

interface StreamSource {
  /** The next text to send, `""` after a long quiet, or `undefined` at the end. */
  next(): Promise<string | undefined>;
  headers?: Record<string, string>;
}

export const eventsRoute: Route = {
  method: "GET",
  path: "/api/kiwi/events",
  summary: "Stream events as they happen. Last-Event-ID resumes",
  permission: "read",
  produces: "text/event-stream",
  async handle(_, call) {
    const lastId = call.request.header("last-event-id") || undefined;
    if (lastId && !/^\d{1,16}$/.test(lastId)) throw badInput("invalid Last-Event-ID", "expected an event's id");
    return streamReply(call, async (signal) => {
      const feed = await Feed.open(call.server.engine, { after: lastId ? Number(lastId) : undefined, signal });
      return {
        next: async () =>
          (await feed.next())?.map((event) => `id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n`).join(""),
        // Where to resume from if the connection drops before any event.
        headers: { "x-last-event-id": String(feed.lastId ?? 0) },
      };
    });
  },
};

export const presenceRoute: Route = {
  method: "GET",
  path: "/api/mesh/presence",
  summary: "Stay connected. When the caller's last such stream closes, it has disconnected",
  permission: "write",
  produces: "text/event-stream",
  handle: (_, call) =>
    streamReply(call, async (signal) => {
      await call.server.mesh.presence.keep((call.caller as Principal).actor, signal);
      return { next: () => sleep(KEEP_ALIVE_MS, signal).then(() => "") };
    }),
};

/** The source is asked for more only as the client reads, and must end when its signal aborts. */
async function streamReply(
  { request, server, caller }: RouteCall,
  open: (signal: AbortSignal) => Promise<StreamSource>,
): Promise<Response> {
  if (server.openStreams >= LIMITS.eventStreams) {
    throw new KiwiError("at_capacity", "too many event streams", { detail: `the limit is ${LIMITS.eventStreams}` });
  }
  // Hono answers HEAD by dropping the body unread, which would leave the source open.
  if (request.method === "HEAD") return new Response(null, { headers: HEADERS });

  const stream = server.openRequests.add(request.signal(), caller?.token);
  stream.signal.throwIfAborted();
  server.openStreams++;
  stream.signal.addEventListener("abort", () => server.openStreams--);
  const end = (): void => stream.abort();
  const source = await open(stream.signal).catch((error) => {
    end();
    throw error;
  });

  const body = new ReadableStream<Uint8Array>({
    start: (out) => out.enqueue(Buffer.from(": connected\n\n")),
    async pull(out): Promise<void> {
      const text = await source.next().catch(() => undefined);
      // A comment keeps a quiet connection open through proxies.
      if (text !== undefined && !stream.signal.aborted) return out.enqueue(Buffer.from(text || ":\n\n"));
      end();
      out.close();
    },
    cancel: end,
  });
  return new Response(body, { headers: { ...HEADERS, ...source.headers } });
}
