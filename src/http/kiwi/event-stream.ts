import { Feed } from "../../claims/feed.js";
import { badInput, KiwiError } from "../../errors.js";
import { LIMITS } from "../../limits.js";
import type { ClaimEvent } from "../../model.js";
import type { RouteCall } from "../route.js";

const HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-store",
  "transfer-encoding": "chunked",
  "x-accel-buffering": "no",
};

/** Server-sent events. The stream asks its feed for more only as the client reads. */
export async function eventStream({ c, service }: RouteCall): Promise<Response> {
  const lastId = c.req.header("last-event-id") || undefined;
  if (lastId !== undefined && !/^\d{1,16}$/.test(lastId))
    throw badInput("invalid Last-Event-ID", "expected an event's id");
  if (service.openStreams >= LIMITS.eventStreams) {
    throw new KiwiError("at_capacity", "too many event streams", { detail: `the limit is ${LIMITS.eventStreams}` });
  }
  // Hono answers HEAD by dropping the body unread, which would leave the feed open.
  if (c.req.method === "HEAD") return new Response(null, { headers: HEADERS });

  const lasting = service.lasting(c.req.raw.signal);
  lasting.signal.throwIfAborted();
  service.openStreams++;
  lasting.signal.addEventListener("abort", () => service.openStreams--);
  const end = (): void => lasting.abort();
  const after = lastId === undefined ? undefined : Number(lastId);
  const feed = await Feed.open(service.engine, { after, signal: lasting.signal }).catch((error) => {
    end();
    throw error;
  });

  const body = new ReadableStream<Uint8Array>({
    start: (stream) => stream.enqueue(Buffer.from(": connected\n\n")),
    async pull(stream): Promise<void> {
      const events = await feed.next().catch(() => undefined);
      if (events) return stream.enqueue(Buffer.from(events.map(formatEvent).join("") || ":\n\n"));
      end();
      stream.close();
    },
    cancel: end,
  });
  // Where to resume from if the connection drops before any event.
  return new Response(body, { headers: { ...HEADERS, "x-last-event-id": String(feed.lastId ?? 0) } });
}

function formatEvent(event: ClaimEvent): string {
  return `id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n`;
}
