// Two servers, each in a checkout of its own, on one workspace.
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connect, createApp } from "../../src/index.js";
import { upTo } from "../store/shared-suite.js";
import { cliAs, kiwi, until } from "../support/processes.js";
import { git, scratchRepo } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { newWorkspace, serverOn, sharedCluster } from "./support.js";

const cluster = sharedCluster();

async function twoServers() {
  const url = cluster.url(newWorkspace());
  const [a, b] = await Promise.all([serverOn(url), serverOn(url)]);
  const one = connect({ url: a.url, actor: "agent:one" });
  const two = connect({ url: b.url, actor: "agent:two" });
  onTestFinished(async () => void (await Promise.all([one.close(), two.close()])));
  return { url, a, b, one, two };
}

test("a folder claimed on one server keeps others off its files on the other, and fences rise across both", async () => {
  const { one, two } = await twoServers();
  const [folder] = await one.claim("src", { note: "renaming" });
  await expect(two.claim("src/a.ts")).rejects.toMatchObject({ code: "conflict", facts: { conflicts: [folder] } });
  await one.release("src");
  const [file] = await two.claim("src/a.ts");
  expect(file!.fence).toBeGreaterThan(folder!.fence);
  await expect(one.claim("src", { fence: folder!.fence })).rejects.toMatchObject({ code: "lease_lost" });
  const [given] = await two.transfer("src/a.ts", "agent:one");
  expect(await one.list()).toEqual([given]);
});

test("a batch of 1,000 long paths is granted whole or not at all", async () => {
  const { one, two } = await twoServers();
  const name = () => upTo(6).map(() => crypto.randomUUID());
  const paths = upTo(1000).map(() =>
    upTo(4)
      .map(() => name().join(""))
      .join("/"),
  );
  await two.claim(paths[999]!, { create: true });
  await expect(one.claim(paths, { create: true })).rejects.toMatchObject({ code: "conflict" });
  expect(await two.list()).toHaveLength(1);
  await two.releaseAll();
  await one.claim(paths, { create: true });
  expect((await two.list()).map(({ path }) => path).sort()).toEqual(paths.toSorted());
  expect(await one.releaseAll()).toHaveLength(1000);
  expect(await two.list()).toEqual([]);
});

test("a release on one server hands the path to a waiter on the other, and deadlocks are seen across both", async () => {
  const { a, one, two } = await twoServers();
  await one.claim("src/a.ts");
  await two.claim("src/b.ts");
  const waiting = two.claim("src/a.ts", { wait: "30s" });
  await until(async () => (await one.waiters()).length === 1);
  await expect(one.claim("src/b.ts", { wait: "30s" })).rejects.toMatchObject({ code: "deadlock" });
  await one.release("src/a.ts");
  expect((await a.claim("agent:three", "src/a.ts")).status).toBe(409);
  expect(await waiting).toMatchObject([{ claimed_by: "agent:two" }]);
});

test("both servers tell the same events under the same ids, and an expiry only once", async () => {
  const { one, two } = await twoServers();
  await one.claim("README.md");
  const stream = await two.events();
  await one.claim("src/a.ts", { leaseDuration: "1s" });
  const events = [];
  for await (const event of stream) if (events.push(event) === 2) break;
  expect(events.map(({ op }) => op)).toEqual(["claim", "expire"]);
  for (const claims of [one, two]) expect(await claims.history({ path: "src" })).toEqual(events.toReversed());
  for await (const event of await one.events({ after: events[0]!.id })) return expect(event).toEqual(events[1]);
});

test("a checkout that is served from etcd never keeps claims in files by accident", async () => {
  const { root, child, done } = await serverOn(cluster.url(newWorkspace()));
  child.kill("SIGTERM");
  expect(await done).toMatchObject({ status: 0 });
  expect(git(root, "status", "--porcelain")).toBe("");
  const run = cliAs("agent:one", root);
  expect(await run("claim", "src/a.ts")).toMatchObject({ status: 3, stderr: expect.stringContaining("KIWI_URL") });
  for (const command of [
    ["serve", "--port", "0"],
    ["token", "create", "agent:one"],
  ]) {
    expect(await run(...command)).toMatchObject({ status: 3, stderr: expect.stringContaining("--store") });
  }
  expect(() => createApp({ root })).toThrow("keeps its claims in etcd");
  expect(fs.readdirSync(join(root, ".kiwi/state")).sort()).toEqual([".gitignore", "remote"]);
});

test("a checkout switches to etcd only when nothing is held in files, and its server on files then stops granting", async () => {
  const root = scratchRepo();
  const [run, store] = [cliAs("agent:one", root), ["--store", cluster.url(newWorkspace())]];
  const onFiles = await startServer(root);
  await onFiles.claim("agent:one", "src/a.ts");
  expect(await run("serve", "--port", "0", ...store)).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("has claims in files"),
  });
  expect((await run("release", "src/a.ts")).status).toBe(0);
  const onEtcd = await startServer(root, store);
  expect((await onEtcd.claim("agent:one", "src/a.ts")).status).toBe(200);
  expect(await onFiles.claim("agent:two", "src/a.ts")).toMatchObject({
    status: 503,
    body: { detail: expect.stringContaining("in etcd") },
  });
});

test.each([
  ["redis://127.0.0.1:1/w", {}, "expected etcd://HOST:PORT"],
  ["etcd://127.0.0.1:1", {}, "/WORKSPACE"],
  ["etcd://127.0.0.1:1/a/b", {}, "WORKSPACE is up to 100 letters"],
  ["etcd://127.0.0.1:1,127.0.0.1/w", {}, "endpoint 2 is not HOST:PORT"],
  ["etcd://127.0.0.1:1/w?compact=soon", {}, "compact must be off"],
  ["etcd://kiwi:hunter2@127.0.0.1:1/w", {}, "set KIWI_ETCD_USER and KIWI_ETCD_PASSWORD"],
  ["etcd://127.0.0.1:1/w", { KIWI_ETCD_PASSWORD: "hunter2" }, "set both"],
  ["etcd://127.0.0.1:1/w", { KIWI_ETCD_CACERT: "ca.pem" }, "Use etcds://"],
  ["etcds://127.0.0.1:1/w", { KIWI_ETCD_KEY: "hunter2" }, "KIWI_ETCD_KEY must be the path"],
])("--store %s with %o is refused, with no secret shown and nothing left behind", async (url, env, text) => {
  const cwd = scratchRepo();
  const { status, stderr } = await kiwi(["serve", "--port", "0", "--store", url], { cwd, env });
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(text) });
  expect(stderr).not.toContain("hunter2");
  expect(fs.existsSync(join(cwd, ".kiwi"))).toBe(false);
});
