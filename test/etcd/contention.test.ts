// Three members and two servers under contention, through every fault in turn. What the clients were told is the evidence.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { type Claim, connect, KiwiError } from "../../src/index.js";
import { upTo } from "../store/shared-suite.js";
import { until } from "../support/processes.js";
import { ownCluster, serverOn } from "./support.js";

/** Files, a folder and batches, so that overlaps of every kind are tried. */
const WANTS = [["src/a.ts"], ["src/b.ts"], ["src/"], ["src/a.ts", "README.md"], ["README.md", "src2/a.ts"], ["src2/"]];

/** From the moment that a client heard yes, to the moment that it began to let go. */
interface Tenure {
  actor: string;
  paths: string[];
  fence: number;
  from: number;
  to: number;
}

const overlap = (a: Tenure, b: Tenure) => a.paths.some((x) => b.paths.some((y) => x.startsWith(y) || y.startsWith(x)));

/** `undefined` in an outage or a conflict; any other error fails the test. */
async function attempt<T>(call: Promise<T>) {
  try {
    return await call;
  } catch (error) {
    if (!(error instanceof KiwiError && ["unavailable", "conflict"].includes(error.code))) throw error;
    await sleep(error.code === "conflict" ? 2 : 50);
    return undefined;
  }
}

test("no grants overlap, no acknowledged claim is lost and fences only rise", { timeout: 180_000 }, async () => {
  const cluster = await ownCluster(3);
  const servers = await Promise.all([serverOn(cluster.url("w")), serverOn(cluster.url("w"))]);
  const urls = servers.map(({ url }) => url);
  const clientOf = (n: number, actor: string) => connect({ url: `${urls[n % 2]},${urls[(n + 1) % 2]}`, actor });
  const tenures: Tenure[] = [];
  const kept: Claim[] = [];
  const staleReads: Claim[] = [];
  let isRunning = true;

  const contend = async (n: number) => {
    // A new name each time, so that a call of unknown outcome is never mixed up with a later one.
    for (let round = 0; isRunning; round++) {
      const actor = `agent:${n}-${round}`;
      const claims = clientOf(n, actor);
      const paths = WANTS[(n + round) % WANTS.length]!;
      const [granted] = (await attempt(claims.claim(paths, { leaseDuration: "2s" }))) ?? [];
      if (!granted) continue;
      const from = performance.now();
      await sleep(3);
      const end = Date.parse(granted.expires_at);
      if (Date.now() < end) tenures.push({ actor, paths, fence: granted.fence, from, to: performance.now() });
      await attempt(claims.releaseAll());
    }
  };
  const keep = async (n: number) => {
    const [claims, elsewhere] = [clientOf(n, `keeper:${n}`), clientOf(n + 1, "reader")];
    for (let round = 0; isRunning; round++) {
      const [granted] = (await attempt(claims.claim(`kept/${n}/${round}`, { create: true }))) ?? [];
      if (!granted) continue;
      kept.push(granted);
      if ((await attempt(elsewhere.check(granted.path)))?.length === 0) staleReads.push(granted);
    }
  };
  const clients = Promise.all([...upTo(8).map(contend), ...upTo(2).map(keep)]);
  const progress = () => {
    const [tenuresBefore, keptBefore] = [tenures.length, kept.length];
    const isMade = () => tenures.length > tenuresBefore + 30 && kept.length > keptBefore + 30;
    return Promise.race([until(isMade, 40_000), clients]);
  };

  try {
    await progress();
    const leader = await cluster.leader();
    await leader.kill();
    await progress();
    await leader.start();

    servers[0].child.kill("SIGSTOP");
    await progress();
    // Enough to trim the log and compact etcd past all that the frozen server knows.
    const bulk = connect({ url: urls[1]!, actor: "bulk" });
    for (const round of upTo(30)) {
      await attempt(
        bulk.claim(
          upTo(1000).map((n) => `bulk/${round}/${n}`),
          { create: true },
        ),
      );
      await attempt(bulk.releaseAll());
    }
    await (await cluster.leader()).compact();
    servers[0].child.kill("SIGCONT");
    await progress();

    const majority = cluster.members.slice(0, 2);
    await Promise.all(majority.map((member) => member.kill()));
    for (const server of servers) expect((await server.request("GET", "/readyz")).status).toBe(503);
    await Promise.all(majority.map((member) => member.start()));
    await progress();

    await (await cluster.leader()).compact();
    await progress();
  } finally {
    isRunning = false;
    await clients;
  }

  tenures.sort((a, b) => a.from - b.from);
  const faults = tenures.flatMap((later, position) => {
    const earlier = tenures.slice(0, position).filter((other) => overlap(other, later));
    return earlier.filter(({ to, fence }) => to > later.from || fence >= later.fence).map((other) => [other, later]);
  });
  expect(faults).toEqual([]);
  expect(staleReads).toEqual([]);
  for (const { list } of [...servers, await serverOn(cluster.url("w"))]) {
    const fences = new Map((await list()).map(({ path, fence }) => [path, fence]));
    expect(kept.filter(({ path, fence }) => fences.get(path) !== fence)).toEqual([]);
  }
});
