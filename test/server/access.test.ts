import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { meshApp } from "../support/mesh.js";
import { until } from "../support/processes.js";
import { scratchRepo } from "../support/scratch.js";
import { bearer } from "../support/tokens.js";

/** They show nothing of the claims. Every other route, present or future, must pass the walk. */
const PUBLIC = ["GET /", "GET /health", "GET /readyz", "GET /openapi.json"];

test("under auth, every route refuses no token, a revoked one, and one without the scope", async () => {
  const api = meshApp({ auth: true });
  const { tokens } = api;
  const revoked = await tokens.create("gone", { scopes: ["admin"] });
  const session = await api.as(revoked).session("sub");
  await tokens.revoke("gone");
  const callers: [Record<string, string>, number][] = [
    [{}, 401],
    [bearer("made-up"), 401],
    [bearer(revoked), 401],
    [bearer(session), 401],
    [bearer(await tokens.create("unscoped", { scopes: [] })), 403],
  ];
  const routes = api.app.routes.filter(({ method, path }) => !PUBLIC.includes(`${method} ${path}`));
  expect(api.app.routes.length - routes.length).toBe(PUBLIC.length);
  expect(routes.length).toBeGreaterThan(20);
  for (const { method, path } of routes) {
    for (const verb of { ALL: ["GET", "POST", "DELETE"], GET: ["GET", "HEAD"] }[method] ?? [method]) {
      for (const [headers, status] of callers) {
        const response = await api.send(path, { method: verb, headers: { "X-Actor": "A", ...headers } });
        expect(`${verb} ${path} ${response.status}`).toBe(`${verb} ${path} ${status}`);
        expect(response.headers.has("www-authenticate")).toBe(status === 401);
      }
    }
  }
});

test("a token that may only read is refused by every API route but those that only look", async () => {
  const api = meshApp({ auth: true });
  const headers = bearer(await api.tokens.create("reader", { scopes: ["read:board"] }));
  const open = [];
  for (const { method, path } of api.app.routes.filter(
    ({ method, path }) => method !== "GET" && path.startsWith("/api/"),
  )) {
    if ((await api.request(method, path, { headers, body: {} })).status !== 403) open.push(path);
  }
  expect(open).toEqual(["/api/kiwi/check", "/api/kiwi/refactor/plan"]);
});

/** The `/api/kiwi` routes with a token. */
function kiwiAs(api: ReturnType<typeof meshApp>, token: string, actor?: string) {
  const send = (method: string, route: string, body?: object) =>
    api.request(method, `/api/kiwi/${route}`, { headers: bearer(token), actor, body });
  return { send, claim: (path: string, options = {}) => send("POST", "claim", { path, ...options }) };
}

describe("names", () => {
  test.each([
    [undefined, "team"],
    ["team", "team"],
    ["one", "team/one"],
    ["team/one", "team/one"],
    ["teammate", "team/teammate"],
  ])("a token with X-Actor %j acts as %s, with or without auth", async (name, actor) => {
    for (const auth of [true, false]) {
      const api = meshApp({ auth });
      expect((await kiwiAs(api, await api.tokens.create("team"), name).claim("README.md")).body.claimed_by).toBe(actor);
    }
  });

  test("agents that share a token exclude each other, and can find and hand over by their short names", async () => {
    const api = meshApp({ auth: true });
    const token = await api.tokens.create("team");
    await api.tokens.create("other");
    const [one, two] = [kiwiAs(api, token, "one"), kiwiAs(api, token, "two")];
    await one.claim("README.md");
    expect((await two.claim("README.md")).status).toBe(409);
    for (const name of ["one", "team/one"]) {
      expect((await two.send("GET", `claims?actor=${name}`)).body.claims).toHaveLength(1);
      expect((await two.send("GET", `history?actor=${name}`)).body.events).toHaveLength(1);
    }
    const handOver = async (giver: typeof one, to: string) =>
      (await giver.send("POST", "transfer", { paths: ["README.md"], to })).body.claims[0].claimed_by;
    expect(await handOver(one, "two")).toBe("team/two");
    expect(await handOver(two, "other")).toBe("other");
  });

  test("a name, and those under it, need its token from the moment it has one until it is revoked", async () => {
    const api = meshApp();
    await api.claim("bot", "README.md");
    await api.tokens.create("bot");
    for (const actor of ["bot", "bot/x"]) {
      expect((await api.claim(actor, "src/a.ts")).body).toMatchObject({ error: "that name has a token" });
      expect((await api.release(actor, "README.md")).status).toBe(401);
      expect((await api.request("POST", "/api/kiwi/check", { actor, body: { paths: ["a"] } })).status).toBe(401);
      expect((await api.as(actor).release(["README.md"])).status).toBe(401);
    }
    expect((await api.claim("bots", "src/a.ts")).status).toBe(200);
    await api.tokens.revoke("bot");
    expect((await api.release("bot", "README.md")).status).toBe(200);
  });

  test("a parent's token cannot speak as a sub-agent that has its own", async () => {
    const api = meshApp({ auth: true });
    const parent = await api.tokens.create("lead");
    await api.as(parent).session("sub");
    expect((await kiwiAs(api, parent, "sub").claim("README.md")).status).toBe(403);
  });

  test.each([401, 403])(
    "a parent that speaks for its family cannot reach one with a lasting token (%d)",
    async (status) => {
      const api = meshApp();
      await api.as(await api.tokens.create("team/ci")).claim(["README.md"]);
      const token = status === 403 ? bearer(await api.tokens.create("team")) : {};
      const send = async (method: string, route: string, body: object, headers = {}) =>
        (await api.request(method, `/api/kiwi/${route}`, { actor: "team", headers: { ...token, ...headers }, body }))
          .status;
      for (const method of ["POST", "DELETE"])
        expect(await send(method, "claim", { path: "README.md" }, { "X-Actor-Family": "true" })).toBe(status);
      expect(await send("POST", "gate", { op: "end", of: "session" })).toBe(status);
      expect(await send("POST", "claim", { path: "src/a.ts" })).toBe(200);
      expect(await api.held()).toEqual(["README.md team/ci", "src/a.ts team"]);
    },
  );
});

test("an orchestrator cannot claim by /api/kiwi either, under any name", async () => {
  const api = meshApp();
  const token = await api.tokens.create("boss", { role: "orchestrator" });
  for (const name of [undefined, "helper"])
    expect((await kiwiAs(api, token, name).claim("README.md")).status).toBe(403);
});

test("forcing takes admin, unless neither side has a token", async () => {
  const api = meshApp();
  const holder = await api.tokens.create("holder");
  await kiwiAs(api, holder, "sub").claim("README.md");
  await api.claim("plain", "src/a.ts");
  const force = (body: object, headers = {}) =>
    api.request("DELETE", "/api/kiwi/claims", { actor: "me", headers, body: { ...body, force: true } });
  const refused = { status: 403, body: { required_scope: "admin" } };
  expect(await force({ paths: ["README.md"] })).toMatchObject(refused);
  expect(await force({ all: true })).toMatchObject(refused);
  expect(await force({ paths: ["src/a.ts"] }, bearer(holder))).toMatchObject(refused);
  expect((await force({ paths: ["src/a.ts"] })).body.released).toEqual(["src/a.ts"]);
  const admin = await api.tokens.create("root", { scopes: ["admin"] });
  expect((await force({ all: true }, bearer(admin))).body.released).toEqual(["README.md"]);
});

test("revoking ends a wait, which then leaves the line", async () => {
  const api = meshApp();
  await api.claim("A", "README.md");
  const waiting = kiwiAs(api, await api.tokens.create("B")).claim("README.md", { wait: "1h" });
  await until(async () => (await api.request("GET", "/api/kiwi/waiters")).body.waiters.length);
  await api.tokens.revoke("B");
  expect((await waiting).status).toBe(401);
  await api.release("A", "README.md");
  expect(await api.held()).toEqual([]);
});

describe("under auth", () => {
  test.each([
    [{ Host: "kiwi.example" }, 200],
    [{ Host: "kiwi.example", Origin: "https://kiwi.example" }, 200],
    [{ Host: "kiwi.example:443", Origin: "https://kiwi.example" }, 200],
    [{ Host: "127.0.0.1:3333", "X-Forwarded-Host": "kiwi.example", Origin: "https://kiwi.example" }, 200],
    [{ Host: "kiwi.example", Origin: "https://other.example" }, 403],
    [{ Host: "kiwi.example", Origin: "https://kiwi.example:8443" }, 403],
    [{ Host: "kiwi.example", Origin: "null" }, 403],
  ])("the headers %j get %d", async (headers, status) => {
    const api = meshApp({ auth: true });
    const token = await api.tokens.create("A");
    expect((await api.request("GET", "/api/kiwi/claims", { headers: { ...headers, ...bearer(token) } })).status).toBe(
      status,
    );
  });

  test("/health tells its root only to a token", async () => {
    const api = meshApp({ auth: true });
    const health = async (token: string) => (await api.request("GET", "/health", { headers: bearer(token) })).body;
    expect(await health("made-up")).toEqual({ status: "ok", name: "kiwi", version: expect.any(String), auth: true });
    expect((await health(await api.tokens.create("A"))).root).toBe(api.root);
  });

  test("a store that is down answers 503, and tells strangers nothing of why", async () => {
    const root = scratchRepo();
    fs.writeFileSync(join(root, ".kiwi"), "in the way");
    const api = meshApp({ auth: true }, root);
    const down = { error: "claims not enabled", code: "unavailable" };
    expect((await api.request("GET", "/readyz")).body).toEqual(down);
    expect((await api.request("GET", "/api/kiwi/claims", { headers: bearer("made-up") })).body).toEqual(down);
    expect(await api.as("kiwi_made-up").claim(["a"])).toMatchObject({
      status: 503,
      body: { error: { code: "UNAVAILABLE", message: "claims not enabled" } },
    });
  });
});
