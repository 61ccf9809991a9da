import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.js";
import { testApp } from "../../support/server.js";
import { overlap, TORTURE } from "../chance.js";
import { runs } from "./generators.js";
import { mcpMessagesFor, requestsFor } from "./requests.js";

const JSON_HEADERS = { "Content-Type": "application/json", Accept: "application/json, text/event-stream" };

test("no request makes a route fail, hang or grant an overlap", async () => {
  // The clock runs, so that waits end, and skips ahead, so that leases expire and rate limits lift.
  let skipped = 0;
  const { app, request, list } = testApp(scratchRepo(), { now: () => Date.now() + skipped });
  const { paths } = (await request("GET", "/openapi.json")).body;
  const listing = await request("POST", "/mcp", {
    actor: "one",
    headers: JSON_HEADERS,
    body: { jsonrpc: "2.0", id: 1, method: "tools/list" },
  });
  const { tools } = (listing.body.result ? listing.body : JSON.parse(listing.body.match(/^data: (.*)/m)[1])).result;
  const routes = app.routes.flatMap(({ method, path }) =>
    (method === "ALL" ? ["GET", "POST", "DELETE"] : [method]).map((method) => ({ method, path })),
  );
  const calls = routes.map(({ method, path }) => {
    const operation = (paths[path] ?? paths[path.replace(/:(\w+)/g, "{$1}")])?.[method.toLowerCase()];
    const bodies = path === "/mcp" ? mcpMessagesFor(tools) : undefined;
    return requestsFor(operation, bodies).map((input) => ({ method, path, ...input }));
  });
  const statuses = new Map<string, Set<number>>();

  const property = fc.asyncProperty(fc.oneof(...calls), async ({ method, path, query, headers, segment, body }) => {
    skipped += 5000;
    const gone = new AbortController();
    const response = await app.request(
      `${path.replace(/:\w+|\*/g, `${segment}`)}?${new URLSearchParams(query as any)}`,
      {
        method,
        headers: { ...JSON_HEADERS, ...(headers as object) },
        body: method === "GET" ? undefined : (body as string),
        signal: gone.signal,
      },
    );
    const isEndless = method === "GET" && response.headers.get("content-type")?.includes("event-stream");
    const text = isEndless ? await response.body?.cancel() : await response.text();
    gone.abort();
    expect(response.status, `${text}`).toBeLessThan(500);
    expect(`${text}`).not.toMatch(/internal error|cannot read prop|is not (a function|iterable)|call stack/i);
    statuses.set(`${method} ${path}`, (statuses.get(`${method} ${path}`) ?? new Set<number>()).add(response.status));

    const held = await list();
    for (const { path, claimed_by: holder } of held) {
      expect(path).not.toMatch(/^\/|\/\/|(^|\/)\.\.?\/./);
      const rivals = held.filter((other) => overlap(other.path === "./" ? "." : other.path, path));
      expect(rivals.filter((other) => !overlap(other.claimed_by, holder))).toEqual([]);
    }
  });
  await fc.assert(property, { ...runs(40 * routes.length), endOnFailure: true, timeout: 20_000 });

  if (TORTURE) console.log(runs(40 * routes.length).numRuns, statuses);
  expect(statuses.size).toBe(routes.length);
});
