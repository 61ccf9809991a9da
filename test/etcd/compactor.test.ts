import { expect, test } from "vitest";
import { sleep } from "../../src/sleep.js";
import { increment } from "../store/shared-suite.js";
import { until } from "../support/processes.js";
import { base64, rangeOf } from "./members.js";
import { type Cluster, openStore, ownCluster, serverOn } from "./support.js";

const compaction = { keepMs: 200, evenIfShared: false };

/** Writes a key twice, and gives a function that says whether its first value can still be read. */
async function overwrite({ members: [etcd] }: Cluster, name: string) {
  const key = base64(name);
  const { revision } = (await etcd.call("kv/put", { key })).header;
  await etcd.call("kv/put", { key });
  return () => etcd.call("kv/range", { key, revision }).then(Boolean, () => false);
}

test("a cluster that holds only kiwi's keys is compacted, and only while the workspace changes", async () => {
  const cluster = await ownCluster();
  const isEarlierKept = await overwrite(cluster, "kiwi/other/head");
  const store = openStore(cluster.url("w"), { compaction });
  store.follow(() => {});
  await store.commit(increment);
  await until(async () => !(await isEarlierKept()));
  const isLaterKept = await overwrite(cluster, "kiwi/other/head");
  await sleep(2000);
  expect(await isLaterKept()).toBe(true);
  expect(store.health()).toEqual({ store: "etcd", etcd: "ok", writes: "ok", snapshots: "ok", compaction: "ok" });
});

test.each(["/registry/pods/a", "kiwi0", "été"])("old revisions stay while %s is in the cluster", async (key) => {
  const cluster = await ownCluster();
  const isKept = await overwrite(cluster, key);
  const store = openStore(cluster.url("w"), { compaction });
  const work = async () => void (await store.commit(increment));
  for (const end = Date.now() + 5 * compaction.keepMs; Date.now() < end; ) await work();
  await until(() => store.health().compaction?.includes("keys that are not kiwi's"));
  expect(await isKept()).toBe(true);

  await cluster.members[0].call("kv/deleterange", { key: base64(key) });
  await until(() => work().then(async () => !(await isKept())));
  await until(() => store.health().compaction === "ok");
});

test("a user who cannot see the other keys does not compact", async () => {
  const cluster = await ownCluster(1, { args: ["--bcrypt-cost=4"] });
  const [etcd] = cluster.members;
  const user = { name: "kiwi", password: "secret" };
  for (const name of ["root", "kiwi"]) {
    await etcd.call("auth/user/add", { ...user, name });
    await etcd.call("auth/role/add", { name });
    await etcd.call("auth/user/grant", { user: name, role: name });
  }
  await etcd.call("auth/role/grant", { name: "kiwi", perm: { permType: "READWRITE", ...rangeOf("kiwi/w/") } });
  await etcd.call("auth/enable");
  const store = openStore(cluster.url("w"), { compaction, user });
  await store.commit(increment);
  await until(() => store.health().compaction?.startsWith("off, because kiwi's user may not see"));
});

test("?compact= compacts a shared cluster too", async () => {
  const cluster = await ownCluster();
  const isKept = await overwrite(cluster, "other");
  const server = await serverOn(`${cluster.url("w")}?compact=1s`);
  await server.claim("agent:one", "src/a.ts");
  await until(async () => !(await isKept()));
  expect(await server.list()).toHaveLength(1);
});
