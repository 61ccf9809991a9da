import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import type { Draft, Store } from "../../src/store/store.js";
import { increment, upTo, valueAt } from "../store/shared-suite.js";
import { startProxy } from "../support/proxy.js";
import { base64, rangeOf } from "./members.js";
import { newWorkspace, openStore, sharedCluster } from "./support.js";

const cluster = sharedCluster();

function fresh() {
  const name = newWorkspace();
  return { name, url: cluster.url(name), root: `kiwi/${name}/`, etcd: cluster.members[0] };
}

const refusal = (text: string) => ({ summary: "claims not enabled", message: expect.stringContaining(text) });

test("workspaces do not see each other, even if one name starts the other", async () => {
  const { url } = fresh();
  await openStore(url).commit(increment);
  expect(await valueAt(openStore(`${url}0`), "count")).toBeUndefined();
});

test("reads and commits that come together share one round trip", async () => {
  let requests = 0;
  const { port } = await startProxy(cluster.members[0].port, ({ forward }) => ++requests && forward());
  const store = openStore(`etcd://127.0.0.1:${port}/${newWorkspace()}`);
  await store.commit(increment);
  requests = 0;
  await Promise.all(upTo(50).flatMap(() => [valueAt(store, "count"), store.commit(increment)]));
  expect(requests).toBe(1);
});

test("a distant server gets its turn among busy ones", async () => {
  const { name, url, etcd } = fresh();
  const { port } = await startProxy(etcd.port, ({ forward }) => setTimeout(forward, 40));
  const distant = openStore(`etcd://127.0.0.1:${port}/${name}`);
  let isBusy = true;
  const busy = [openStore(url), openStore(url)].map(async (store) => {
    let commits = 0;
    for (; isBusy; commits++) await store.commit(increment);
    return commits;
  });
  try {
    for (const _ of upTo(10)) await distant.commit(increment);
  } finally {
    isBusy = false;
  }
  const [first, second] = await Promise.all(busy);
  expect(Math.min(first!, second!)).toBeGreaterThan(1);
  expect(await valueAt(distant, "count")).toBe(first! + second! + 10);
});

test("servers that died in line are taken out of it", async () => {
  const { url, root, etcd } = fresh();
  for (const n of upTo(5)) await etcd.call("kv/put", { key: base64(`${root}line/dead${n}`) });
  expect(await openStore(url).commit(increment)).toBe(1);
  expect((await etcd.sizes(`${root}line/`)).size).toBe(0);
});

test("250,000 records load in a new store from a snapshot in parts", async () => {
  const { url, root, etcd } = fresh();
  const writer = openStore(url);
  for (const batch of upTo(25)) {
    await writer.commit((draft) => {
      for (const n of upTo(10_000)) draft.put(`lease/p${batch}/file${n}.ts`, { note: Math.random().toString(36) });
    });
  }
  await writer.close();
  expect((await etcd.sizes(`${root}state/`)).size).toBeGreaterThan(1);
  expect(await openStore(url).read((view) => view.scan("lease/").length)).toBe(250_000);
});

test("what is kept stays bounded while two servers race with large commits", async () => {
  const { url, root, etcd } = fresh();
  const fill = (draft: Draft) => draft.put("filler", randomBytes(500_000).toString("base64"));
  const work = async (store: Store) => {
    for (const _ of upTo(30)) await store.commit(fill);
    await store.close();
  };
  await Promise.all([work(openStore(url)), work(openStore(url))]);
  const bytes = [...(await etcd.sizes(root)).values()].reduce((sum, size) => sum + size);
  expect(bytes).toBeLessThan(10_000_000);
});

test("a newer format is refused, by a store that is open too", async () => {
  const { url, root, etcd } = fresh();
  const open = openStore(url);
  await open.commit(increment);
  await etcd.call("kv/put", { key: base64(`${root}head`), value: base64('{"format":3}') });
  for (const store of [open, openStore(url)]) {
    await expect(store.commit(increment)).rejects.toMatchObject(refusal("has format 3, and this kiwi reads up to 2"));
  }
});

test.each([
  ["an entry is missing", "kv/deleterange", 2, {}],
  ["the last entry is missing", "kv/deleterange", 3, {}],
  ["an entry is garbled", "kv/put", 2, { value: base64("junk") }],
  ["the head is missing", "kv/deleterange", 0, {}],
  ["the head is garbled", "kv/put", 0, { value: base64("junk") }],
])("it is reported, and not read as free, when %s", async (_, route, position, change) => {
  const { url, root, etcd } = fresh();
  const writer = openStore(url);
  for (const _ of upTo(3)) await writer.commit(increment);
  const key = [...(await etcd.sizes(root)).keys()][position];
  await etcd.call(route, { key: base64(root + key), ...change });
  await expect(valueAt(openStore(url), "count")).rejects.toMatchObject(refusal("damaged or missing"));
});

test("a server that sees its workspace wiped refuses to go on, and a new log keeps the numbers rising", async () => {
  const { url, root, etcd } = fresh();
  const old = openStore(url);
  await old.commit(increment);
  const position = (await old.position())!;
  await etcd.call("kv/deleterange", rangeOf(root));
  await expect(old.commit(increment)).rejects.toMatchObject(refusal("etcd has lost claims"));
  const restarted = openStore(url);
  await restarted.commit(increment);
  expect(await restarted.position()).toBeGreaterThan(position);
  await expect(valueAt(old, "count")).rejects.toMatchObject(refusal("etcd has lost claims"));
});
