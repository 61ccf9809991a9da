import type { RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { openEngine } from "../client/open-engine.js";
import { printable } from "../printable.js";
import { appOn, ROUTES } from "../server/app.js";
import { listen, urlOf } from "../server/listen.js";
import { Service } from "../server/service.js";
import { withShortcut } from "../server/shortcut.js";
import { sleep } from "../sleep.js";
import type { Workspace } from "../workspace/workspace.js";
import type { ServeFlags } from "./commands/serve.js";
import { warn } from "./output.js";
import { ServerLog } from "./server-log.js";

/** The store may be waiting for a lock that a frozen process holds. Leaving without it is safe. */
const LONGEST_GOODBYE_MS = 1000;
const LOOPBACK = ["localhost", "127.0.0.1", "::1"];
const EVERY_ADDRESS = ["0.0.0.0", "::"];

export async function serve(workspace: Workspace, flags: ServeFlags): Promise<void> {
  const { host = "localhost", store } = flags;
  const isExposed = !LOOPBACK.includes(host);
  const auth = flags.auth || isExposed;
  const stopped = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, resolve);
  });
  // The port comes first, so that a server which cannot have it leaves no state behind.
  let listener: RequestListener = (_, response) => response.writeHead(503).end();
  const listening = await listen(
    (request, response) => listener(request, response),
    flags.port,
    host === "localhost" ? undefined : host,
  );

  try {
    // A remote holder cannot tell that this machine lost power, so it must never be told yes too soon.
    const engine = await openEngine(workspace, { store, resident: true, durable: auth });
    const log = new ServerLog(engine.store);
    const service = new Service(engine, workspace, { auth, onProblem: log.problem });
    const app = appOn(service);
    listener = withShortcut(service, ROUTES, getRequestListener(app.fetch));
    await Promise.race([service.probe().catch(log.problem), stopped]);
    const url = urlOf(EVERY_ADDRESS.includes(host) ? "localhost" : host, listening.port);
    process.stdout.on("error", () => {});
    process.stdout.write(`kiwi is serving ${printable(workspace.root)} at ${url}\n`);
    if (auth) warn("every caller needs a token: make one with kiwi token create NAME");
    if (isExposed) warn(`listening on ${host} without TLS: on a network that you do not trust, use a reverse proxy`);

    await stopped;
    await Promise.race([app.close(), sleep(LONGEST_GOODBYE_MS)]);
    // The last answers go out before their connections are closed.
    await new Promise(setImmediate);
    log.flush();
  } finally {
    listening.close();
  }
  process.exit(0);
}
