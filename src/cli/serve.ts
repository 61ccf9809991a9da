import { getRequestListener } from "@hono/node-server";
import { openEngine } from "../claims/open-engine.js";
import { appOn, type KiwiApp } from "../http/app.js";
import { listen, urlOf } from "../http/listen.js";
import { Service } from "../http/service.js";
import { printable } from "../printable.js";
import { sleep } from "../sleep.js";
import type { Workspace } from "../workspace/workspace.js";
import type { ServeFlags } from "./commands/serve.js";
import { ServerLog } from "./server-log.js";

/** The store may be waiting for a lock that a frozen process holds. Leaving without it is safe. */
const LONGEST_GOODBYE_MS = 1000;

export async function serve(workspace: Workspace, flags: ServeFlags): Promise<void> {
  const stopped = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, resolve);
  });
  // The port comes first, so that a server which cannot have it leaves no state behind.
  let app: KiwiApp | undefined;
  const listener = getRequestListener(
    (request, env) => app?.fetch(request, env) ?? new Response(null, { status: 503 }),
  );
  const listening = await listen(listener, flags.port);

  const engine = await openEngine(workspace, { resident: true });
  const log = new ServerLog(engine.store);
  const service = new Service(engine, workspace, { onProblem: log.problem });
  app = appOn(service);
  await Promise.race([service.probe().catch(log.problem), stopped]);
  process.stdout.on("error", () => {});
  process.stdout.write(`kiwi is serving ${printable(workspace.root)} at ${urlOf("localhost", listening.port)}\n`);

  await stopped;
  await Promise.race([app.close(), sleep(LONGEST_GOODBYE_MS)]);
  listening.close();
  log.flush();
  process.exit(0);
}
