import { Feed } from "../../client/feed.js";
import { badInput } from "../../core/errors.js";
import type { ClaimEvent } from "../../core/model.js";
import type { RouteCall } from "../route.js";
import { streamReply } from "../stream.js";

export async function eventStream(call: RouteCall): Promise<Response> {
  const lastId = call.request.header("last-event-id") || undefined;
  if (lastId !== undefined && !/^\d{1,16}$/.test(lastId))
    throw badInput("invalid Last-Event-ID", "expected an event's id");
  const after = lastId === undefined ? undefined : Number(lastId);
  return streamReply(call, async (signal) => {
    const feed = await Feed.open(call.service.engine, { after, signal });
    return {
      next: async () => (await feed.next())?.map(formatEvent).join(""),
      // Where to resume from if the connection drops before any event.
      headers: { "x-last-event-id": String(feed.lastId ?? 0) },
    };
  });
}

function formatEvent(event: ClaimEvent): string {
  return `id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n`;
}
