import { once } from "node:events";
import { createConnection } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { connect, openClaims } from "../../../dist/library/index.js";
import { atCleanUp, median, repository, startKiwi, timed } from "../harness.js";
import { rawRequest } from "../load.js";
import { report } from "../table.js";

/** The two calls that a hand-over needs, on a raw socket as in the other server benchmarks. */
function rawClient({ port }, actor) {
  const socket = createConnection({ port, host: "127.0.0.1", noDelay: true });
  atCleanUp(() => socket.destroy());
  const call = async (method, body) => {
    socket.write(rawRequest(method, "/api/kiwi/claim", { "X-Actor": actor }, body));
    const reply = String((await once(socket, "data"))[0]);
    if (!reply.startsWith("HTTP/1.1 200")) throw new Error(reply);
  };
  return { claim: (path, options) => call("POST", { path, ...options }), release: (path) => call("DELETE", { path }) };
}

/** The median time from sending a release to the waiter having its reply. After a pause of 25 ms the store is at rest. */
async function handOver(holder, waiter, { rounds = 100, pauseMs = 25 } = {}) {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    await holder.claim("a");
    const granted = waiter.claim("a", { wait: "1m" });
    await sleep(pauseMs);
    const started = performance.now();
    const releasing = holder.release("a");
    await granted;
    times.push(performance.now() - started);
    await releasing;
    await waiter.release("a");
  }
  return median(times);
}

export default async function () {
  const root = repository(["a"]);
  const [one, two] = [await startKiwi(root), await startKiwi(root)];
  const local = openClaims({ root, actor: "W" });
  atCleanUp(() => local.close());
  report("Release to waiter: two servers", await handOver(rawClient(one, "H"), rawClient(two, "W")), {
    unit: " ms",
    atMost: 10,
  });
  await two.stop();
  const [holder, waiter] = ["H", "W"].map((actor) => rawClient(one, actor));
  const target = { unit: " ms", atMost: 2 };
  report("One server, freshly started", await handOver(holder, waiter), target);
  report("One server, back to back", await handOver(holder, waiter, { rounds: 1500, pauseMs: 2 }), target);
  report("One server, at rest", await handOver(holder, waiter), target);
  report("A waiter on the files", await handOver(rawClient(one, "H"), local), {
    unit: " ms",
    atMost: 10,
  });

  const paths = Array.from({ length: 1000 }, (_, n) => `src/m${n % 20}/file${n}.ts`);
  const claims = connect({ url: (await startKiwi(repository(paths))).url, actor: "A" });
  const [batch, singles] = [[], []];
  for (let round = 0; round < 5; round++) {
    batch.push(await timed(() => claims.claim(paths)));
    await claims.releaseAll();
    singles.push(
      await timed(async () => {
        for (const path of paths) await claims.claim(path);
      }),
    );
    await claims.releaseAll();
  }
  report("1,000 paths in one call, to 1,000 calls", median(batch) / median(singles), { atMost: 0.33 });
}
