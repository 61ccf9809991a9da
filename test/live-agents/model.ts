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

/** What the model has been sent: the latest tool result, and the whole of the request. */
export interface Told {
  result: string;
  request: string;
}

function later<T>() {
  let resolve!: (value: T) => void;
  return { promise: new Promise<T>((done) => (resolve = done)), resolve };
}

/** `answer` gets each request that offers tools, and gives the call to make, or nothing to end the turn. */
export async function serveModel(
  api: ModelApi,
  answer: (request: any) => Promise<ToolCall | undefined> | ToolCall | undefined,
) {
  let replies = 0;
  const server = createServer(async (request, response) => {
    const body: any = await json(request).catch(() => ({}));
    // Requests without tools ask for titles and the like.
    const hasTools = body.tools?.length > 0 || body.input?.some?.((item: any) => item.tools?.length > 0);
    const call = hasTools ? await answer(body) : undefined;

    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of api.reply(call, `call_${process.hrtime.bigint()}_${++replies}`) as any[]) {
      if (event.type) response.write(`event: ${event.type}\n`);
      response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A model that the test plays. It keeps each request waiting until it is given the reply. */
export async function startModel(api: ModelApi) {
  const steps: { told: ReturnType<typeof later<Told>>; reply: ReturnType<typeof later<ToolCall | undefined>> }[] = [];
  const step = (index: number) => (steps[index] ??= { told: later(), reply: later() });
  let [calls, hasEnded] = [0, false];
  const url = await serveModel(api, (body) => {
    if (hasEnded) return undefined;
    const results = api.results(body);
    const asked = step(results.length);
    asked.told.resolve({ result: JSON.stringify(results.at(-1)), request: JSON.stringify(body) });
    return asked.reply.promise;
  });
  return {
    url,
    opening: step(0).told.promise,
    call(call: ToolCall) {
      step(calls).reply.resolve(call);
      return step(++calls).told.promise;
    },
    endTurn() {
      hasEnded = true;
      step(calls).reply.resolve(undefined);
    },
  };
}
