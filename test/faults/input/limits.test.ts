import { once } from "node:events";
import http from "node:http";
import { text as textOf } from "node:stream/consumers";
import { expect, test } from "vitest";
import { Engine } from "../../../src/client/engine.js";
import { claim } from "../../../src/core/claim.js";
import { findWorkspace } from "../../../src/workspace/workspace.js";
import { kiwi } from "../../support/processes.js";
import { scratchRepo } from "../../support/scratch.js";
import { startServer, testApp } from "../../support/server.js";
import { TORTURE } from "../chance.js";

const CAPPED = { NODE_OPTIONS: "--max-old-space-size=64" };
const text = (length: number) => "x".repeat(length);
const paths = (count: number) => Array.from({ length: count }, (_, name) => `new/${name}`);
const deepPath = (bytes: number) => text(bytes).replace(/(x{99})x(?=x)/g, "$1/");

/** For each limit: its size, how a refusal names it, and a request of a given size. */
const LIMITS: [number, RegExp, (size: number) => [path: string, body: object, actor?: string]][] = [
  [1000, /1,?000 paths/, (size) => ["/api/kiwi/claims", { paths: paths(size) }]],
  [20, /20/, (size) => ["/api/mesh/claim", { files: paths(size) }]],
  [4096, /4,?096 bytes/, (size) => ["/api/kiwi/claim", { path: deepPath(size) }]],
  [200, /200 characters/, (size) => ["/api/kiwi/claim", { path: "src/a.ts" }, text(size)]],
  [1000, /1,?000 characters/, (size) => ["/api/kiwi/claim", { path: "src/b.ts", note: text(size) }]],
  [3600, /1h/, (size) => ["/api/kiwi/claim", { path: "README.md", wait: `${size}s` }]],
  [86_400, /24h/, (size) => ["/api/kiwi/claim", { path: "README.md", lease_duration: `${size}s` }]],
];

test("a server with little memory takes input at each limit, and refuses input past it by name", async () => {
  const server = await startServer(scratchRepo(), [], CAPPED);
  for (const [limit, named, requestOf] of LIMITS) {
    for (const size of [limit, limit + 1, limit * 50]) {
      const [path, body, actor = "one"] = requestOf(size);
      const reply = await server.request("POST", path, { actor, body: { ...body, create: true } });
      expect(reply.status, `${named} at ${size}`).toBe(size === limit ? 200 : 400);
      if (size > limit) expect(JSON.stringify(reply.body)).toMatch(named);
    }
  }
});

test("every route that reads a body refuses an endless one", async () => {
  const root = scratchRepo();
  const server = await startServer(root, [], CAPPED);
  const routes = testApp(scratchRepo()).app.routes.filter(({ method }) => method !== "GET");
  const { paths: documented } = (await server.request("GET", "/openapi.json")).body;
  const chunk = Buffer.alloc(65_536, " ");
  for (const route of routes) {
    const [method, path] = [route.method.replace("ALL", "POST"), route.path.replace(/:\w+/, "claude")];
    for (const length of [{ "Content-Length": 2 ** 32 }, { "Transfer-Encoding": "chunked" }]) {
      const accepts = { "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
      const request = http.request(server.url + path, { method, headers: { "X-Actor": "one", ...accepts, ...length } });
      // The body never ends, so an answer shows that the server did not wait for all of it.
      for (let sent = 0; sent <= 2 ** 20; sent += chunk.length) request.write(chunk);
      const [response] = await once(request, "response");
      request.on("error", () => {});
      const answer = await textOf(response);
      request.destroy();
      const readsBody = documented[path]?.[method.toLowerCase()]?.requestBody;
      if (readsBody) expect(answer, `${method} ${path}`).toMatch(/1 MiB/);
      expect(response.statusCode, `${method} ${path}`).toBeLessThan(500);
    }
  }
  expect((await server.claim("one", "src/a.ts")).status).toBe(200);
});

test("the 257th event stream is refused", async () => {
  const server = await startServer(scratchRepo(), [], CAPPED);
  const streams = await Promise.all(Array.from({ length: 300 }, () => fetch(`${server.url}/api/kiwi/events`)));
  expect(streams.filter(({ ok }) => ok)).toHaveLength(256);
  expect(await streams.find(({ ok }) => !ok)!.text()).toMatch(/256/);
  expect((await server.claim("one", "src/a.ts")).status).toBe(200);
  await Promise.all(streams.map(({ ok, body }) => ok && body!.cancel()));
});

test("a command with little memory refuses input past each limit", async () => {
  const options = { cwd: scratchRepo(), env: CAPPED };
  const refusals: [string[], RegExp][] = [
    [["--new", deepPath(20_000)], /4096 bytes/],
    [["README.md", "--actor", text(20_000)], /200 characters/],
    [["README.md", "--note", text(20_000)], /1000 characters/],
    [["README.md", "--wait", "61m"], /1h/],
    [["README.md", "--for", "1s".repeat(10_000)], /invalid/],
  ];
  for (const [args, named] of refusals) {
    expect(await kiwi(["claim", ...args], options)).toMatchObject({ status: 2, stderr: expect.stringMatching(named) });
  }
});

test.runIf(TORTURE)("the 250,001st lease is refused, by a server and by a command", async () => {
  const root = scratchRepo();
  const engine = Engine.onFiles(findWorkspace({ root }), { resident: true });
  for (let batch = 0; batch < 250; batch++) {
    const targets = paths(1000).map((name) => ({ key: `${batch}/${name}`, path: `${batch}/${name}` }));
    await engine.run(claim, { actor: "many", targets, durationMs: 3_600_000 });
  }
  await engine.store.close();
  const { stderr } = await kiwi(["claim", "README.md"], { cwd: root, env: CAPPED });
  expect(stderr).toMatch(/250,?000/);
  const server = await startServer(root, [], { NODE_OPTIONS: "--max-old-space-size=384" });
  const reply = await server.claim("one", "README.md");
  expect(reply).toMatchObject({ status: 429, body: { detail: expect.stringMatching(/250,?000/) } });
});
