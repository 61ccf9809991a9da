import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { until } from "../support/processes.js";
import { ownCluster, serverOn } from "./support.js";

const NOT_ENABLED = { status: 503, body: { error: "claims not enabled" } };

test.each([
  ["killed", "kill", "start"],
  ["frozen", "freeze", "thaw"],
])("with two of three members %s, every call gets 503 within 5 s, until they are back", async (_, stop, resume) => {
  const cluster = await ownCluster(3);
  const server = await serverOn(cluster.url("w"));
  const { body: held } = await server.claim("agent:one", "src/a.ts");
  // The leader stays, since it is the member most tempted to answer from what it has.
  const leader = await cluster.leader();
  const others = cluster.members.filter((member) => member !== leader);
  await Promise.all(others.map((member) => member[stop]()));

  for (let round = 0; round < 2; round++) {
    const startedAt = performance.now();
    const replies = await Promise.all([
      server.claim("agent:two", "src/a.ts"),
      server.claim("agent:two", "src/b.ts"),
      ...["/api/kiwi/claims", "/api/kiwi/history", "/api/kiwi/events", "/readyz"].map((path) =>
        server.request("GET", path),
      ),
    ]);
    expect(performance.now() - startedAt).toBeLessThan(5000);
    expect(replies).toMatchObject(replies.map(() => NOT_ENABLED));
  }
  const health = await server.request("GET", "/health");
  expect(health).toMatchObject({ status: 200, body: { store: "etcd", etcd: expect.stringContaining("etcd at") } });

  await Promise.all(others.map((member) => member[resume]()));
  await until(async () => (await server.request("GET", "/readyz")).status === 200);
  expect(await server.list()).toContainEqual(held);
  expect((await server.claim("agent:two", "src/b.ts")).status).toBe(200);
});

test("a frozen member is passed over", async () => {
  const cluster = await ownCluster(3);
  const leader = await cluster.leader();
  const members = cluster.members.toSorted((a, b) => Number(a === leader) - Number(b === leader));
  const server = await serverOn(`etcd://${members.map(({ port }) => `127.0.0.1:${port}`)}/w`);
  members[0].freeze();
  expect((await server.claim("agent:one", "src/a.ts")).status).toBe(200);
});

test("a server may start before etcd does", async () => {
  const { members, url } = await ownCluster();
  await members[0].kill();
  const server = await serverOn(url("w"));
  expect(await server.claim("agent:one", "src/a.ts")).toMatchObject(NOT_ENABLED);
  await members[0].start();
  await until(async () => (await server.claim("agent:one", "src/a.ts")).status === 200);
});

test("an election does not extend a lease", async () => {
  const cluster = await ownCluster(3);
  const server = await serverOn(cluster.url("w"));
  const { body: held } = await server.claim("agent:one", "src/a.ts", { lease_duration: "8s" });
  await sleep(3000);
  const old = await cluster.leader();
  await old.kill();
  await until(async () => (await cluster.leader()) !== old);
  await sleep(Date.parse(held.expires_at) + 1010 - Date.now());
  expect(await server.claim("agent:two", "src/a.ts")).toMatchObject({ status: 200 });
});
