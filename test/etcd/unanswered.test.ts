// Commits whose request or reply goes astray between a store and etcd.
import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { historyOf, increment, upTo, valueAt } from "../store/shared-suite.js";
import { type Passing, startProxy } from "../support/proxy.js";
import { base64 } from "./members.js";
import { newWorkspace, openStore, sharedCluster } from "./support.js";

const cluster = sharedCluster();

/** A store whose commit transactions go to the meddlers, one each, and another store that is left in peace. */
async function meddledWith(...meddlers: ((passing: Passing) => unknown)[]) {
  const workspace = newWorkspace();
  const { port } = await startProxy(cluster.members[0].port, (passing) => {
    const meddle = passing.body.includes('"compare"') && meddlers.shift();
    return meddle ? meddle(passing) : passing.forward();
  });
  const other = openStore(cluster.url(workspace));
  return { workspace, meddlers, other, store: openStore(`etcd://127.0.0.1:${port}/${workspace}`) };
}

const loseReply = (passing: Passing) => passing.forward(false);

test("a commit whose reply is lost counts once and is answered, be it the first or a later one", async () => {
  const { store, other, meddlers } = await meddledWith(loseReply);
  expect(await store.commit(increment)).toBe(1);
  meddlers.push(loseReply);
  expect(await store.commit(increment)).toBe(2);
  expect(await valueAt(other, "count")).toBe(2);
});

test("so it does when it is in parts, and others have committed since", async () => {
  const { store, other } = await meddledWith(async (passing) => {
    await passing.forward(false);
    await other.commit(increment);
    passing.hangUp();
  });
  const large = randomBytes(1_000_000).toString("hex");
  const count = await store.commit((draft) => {
    draft.put("large", large);
    return increment(draft);
  });
  expect([count, await valueAt(store, "count")]).toEqual([1, 2]);
  expect(await historyOf(other)).toHaveLength(2);
});

test("a request that arrives after its commit was decided again changes nothing", async () => {
  let late: Passing | undefined;
  const { store, other } = await meddledWith(async (passing) => {
    late = passing;
    await other.commit(increment);
    passing.hangUp();
  });
  expect(await store.commit(increment)).toBe(2);
  await late!.forward(false);
  expect(await valueAt(other, "count")).toBe(2);
});

test("a request that is held up while another server is in line cannot count twice", async () => {
  let late: Passing | undefined;
  const place = () => ({ key: base64(`kiwi/${workspace}/line/other`) });
  const { store, other, workspace } = await meddledWith(
    async (passing) => {
      late = passing;
      await cluster.members[0].call("kv/put", place());
      passing.hangUp();
    },
    async (passing) => {
      await passing.forward();
      await cluster.members[0].call("kv/deleterange", place());
      await late!.forward(false);
    },
    (passing) => setTimeout(passing.forward, 300),
  );
  expect(await store.commit(increment)).toBe(1);
  expect(await valueAt(other, "count")).toBe(1);
});

test("a commit that cannot be resolved says so, and the store then shows what happened", async () => {
  const { store, meddlers } = await meddledWith(...upTo(20).map(() => loseReply));
  await expect(store.commit(increment)).rejects.toMatchObject({
    summary: "claims not enabled",
    facts: { in_doubt: true, detail: expect.stringContaining("the change may have been made") },
  });
  meddlers.length = 0;
  expect(await valueAt(store, "count")).toBe(1);
});
