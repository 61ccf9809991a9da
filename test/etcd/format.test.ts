import { expect, test } from "vitest";
import sample from "../../fixtures/format-1/etcd.json";
import { listTokens } from "../../src/auth/tokens.js";
import { Engine } from "../../src/client/engine.js";
import { claim } from "../../src/core/claim.js";
import { migrate } from "../../src/core/migrate.js";
import { listClaims } from "../../src/core/queries.js";
import type { Draft } from "../../src/store/store.js";
import { historyOf } from "../store/shared-suite.js";
import { startProxy } from "../support/proxy.js";
import { MINUTE, targets } from "../support/world.js";
import { base64 } from "./members.js";
import { newWorkspace, openStore, sharedCluster } from "./support.js";

const cluster = sharedCluster();
const now = () => Date.parse(sample.now);
const engineAt = (url: string) => new Engine(openStore(url, { migrate: (draft: Draft) => migrate(draft, now()) }), now);
const wanting = (path: string) => ({ actor: "new", targets: targets(path), durationMs: MINUTE });

async function workspaceInFormat1() {
  const [name, [etcd]] = [newWorkspace(), cluster.members];
  const keyOf = (key: string) => base64(`kiwi/${name}/${key}`);
  for (const [key, value] of Object.entries(sample.keys)) await etcd.call("kv/put", { key: keyOf(key), value });
  const format = async () =>
    JSON.parse(atob((await etcd.call("kv/range", { key: keyOf("head") })).kvs[0].value)).format;
  return { name, format };
}

async function expectWhole(engine: Engine) {
  const claims = await engine.look((view) => listClaims(view, {}, now()));
  expect(claims.filter(({ claimed_by }) => claimed_by !== "new")).toEqual(sample.claims);
  expect(await engine.look(listTokens)).toMatchObject([{ name: "agent:mesh" }]);
  const events = (await historyOf(engine.store)).flatMap(({ events }) => events as any[]);
  expect(events.filter(({ actor }) => actor !== "new").length).toBeGreaterThanOrEqual(sample.events);
}

test("format 1 is read as it is, and migrated before the first change", async () => {
  const { name, format } = await workspaceInFormat1();
  const engine = engineAt(cluster.url(name));
  await expectWhole(engine);
  expect(await format()).toBe(1);
  const [granted] = await engine.run(claim, wanting("f1"));
  expect(granted!.fence).toBeGreaterThan(sample.claims.at(-1)!.fence);
  expect(await format()).toBe(2);
  await expectWhole(engineAt(cluster.url(name)));
});

test.for(["before", "after"])("it opens whole if the server dies %s any request of the migration", async (when) => {
  for (let nth = 1, hasDied = true; hasDied; nth++) {
    const { name, format } = await workspaceInFormat1();
    let requests = 0;
    let die = () => {};
    const death = new Promise<true>((resolve) => (die = () => resolve(true)));
    const { port, server } = await startProxy(cluster.members[0].port, async ({ forward }) => {
      if (++requests < nth) return forward();
      if (requests === nth && when === "after") await forward(false);
      die();
    });
    const dying = engineAt(`etcd://127.0.0.1:${port}/${name}`);
    const claiming = dying.run(claim, wanting("f1")).then(
      () => false,
      () => true,
    );
    hasDied = await Promise.race([death, claiming]);
    server.close().closeAllConnections();
    const next = engineAt(cluster.url(name));
    await expectWhole(next);
    await expect(next.run(claim, wanting("f0"))).rejects.toMatchObject({ code: "conflict" });
    expect(await format()).toBe(2);
    if (!hasDied) expect(nth).toBeGreaterThan(3);
  }
});
