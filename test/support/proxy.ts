import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** One request on its way. If the meddler calls neither function, the client hears nothing. */
export interface Passing {
  method: string;
  body: string;
  /** Gives the request to the server. With `false`, its reply is lost. */
  forward(reply?: boolean): Promise<void>;
  hangUp(): void;
}

/** An HTTP proxy to a loopback port, for losing and delaying requests and replies. */
export async function startProxy(target: number, meddle: (passing: Passing) => unknown) {
  const server = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const { method = "", url: path } = incoming;
    const { expect: _expect, ...headers } = incoming.headers;
    const hangUp = () => void outgoing.destroy();
    const forward = (reply = true) =>
      new Promise<void>((resolve) => {
        const onward = request({ host: "127.0.0.1", port: target, method, path, headers }, (response) => {
          if (reply) response.pipe(outgoing.writeHead(response.statusCode!, response.headers));
          else response.resume();
          response.on("error", hangUp);
          resolve();
        });
        onward.on("error", hangUp).end(body);
      });
    meddle({ method, body: body.toString(), forward, hangUp });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { server, port, url: `http://127.0.0.1:${port}` };
}
