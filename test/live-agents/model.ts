import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface ToolCall {
  name: string;
  input: any;
  namespace?: string;
}

/** One vendor's streaming API, as far as an agent needs it. */
export interface ModelApi {
  /** The results of the tool calls so far. */
  results(request: any): unknown[];
  /** The events of a reply that makes this call, or that ends the turn. */
  reply(call: ToolCall | undefined, id: string): (object | string)[];
}

/** A model that makes these calls, one a request, and then ends its turn. `look` runs before each reply. */
export async function startModel<T>(api: ModelApi, calls: ToolCall[], look: () => Promise<T>) {
  const seen = { opening: "", steps: [] as { result: string; state: T }[] };
  let replies = 0;
  const server = createServer(async (request, response) => {
    const body: any = await json(request).catch(() => ({}));
    // Requests without tools ask for titles and the like.
    const results = body.tools?.length > 0 ? api.results(body) : undefined;
    if (results?.length === 0) seen.opening = JSON.stringify(body);
    else if (results) seen.steps[results.length - 1] = { result: JSON.stringify(results.at(-1)), state: await look() };

    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of api.reply(results && calls[results.length], `call_${++replies}`) as any[]) {
      if (event.type) response.write(`event: ${event.type}\n`);
      response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}
