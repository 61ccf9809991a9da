import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { base64, rangeOf } from "./members.js";
import { newWorkspace, ownCluster, serverOn } from "./support.js";

test("at its quota, etcd's claims are still enforced, and the cause is named until there is room", async () => {
  const cluster = await ownCluster(1, { args: ["--quota-backend-bytes=2000000"] });
  const [etcd] = cluster.members;
  const url = cluster.url(newWorkspace());
  const early = await serverOn(url);
  await early.claim("A", "src/a.ts");
  const fill = (n: number) =>
    etcd.call("kv/put", { key: base64(`fill/${n}`), value: randomBytes(200_000).toString("base64") });
  await expect(async () => {
    for (let n = 0; ; n++) await fill(n);
  }).rejects.toThrow("space exceeded");

  const explained = { status: 503, body: { detail: expect.stringMatching(/space exceeded.*alarm disarm$/) } };
  for (const server of [early, await serverOn(url)]) {
    expect(await server.claim("B", "src/a.ts")).toMatchObject({ status: 409 });
    expect(await server.claim("B", "src/b.ts")).toMatchObject(explained);
    expect(await server.request("GET", "/readyz")).toMatchObject(explained);
    expect(await server.list()).toMatchObject([{ path: "src/a.ts" }]);
  }

  await etcd.call("kv/deleterange", rangeOf("fill/"));
  await etcd.compact();
  await etcd.call("maintenance/defragment");
  const { alarms } = await etcd.call("maintenance/alarm", { action: "GET" });
  for (const alarm of alarms) await etcd.call("maintenance/alarm", { ...alarm, action: "DEACTIVATE" });
  expect((await early.request("GET", "/readyz")).status).toBe(200);
  expect((await early.claim("B", "src/b.ts")).status).toBe(200);
});
