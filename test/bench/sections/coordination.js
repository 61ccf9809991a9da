import { connect, openClaims } from "../../../dist/library/index.js";
import { atCleanUp, median, report, repository, startKiwi, timed } from "../harness.js";

/** The median time from sending a release to the waiter having its reply. */
async function handOver(holder, waiter) {
  const times = [];
  for (let round = 0; round < 200; round++) {
    await holder.claim("a");
    const granted = waiter.claim("a", { wait: "1m" });
    while ((await holder.waiters()).length === 0) await new Promise((resolve) => setTimeout(resolve, 1));
    // The first rounds start the watcher. After the pause, nothing is still in flight.
    await new Promise((resolve) => setTimeout(resolve, 15));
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
  const through = ({ url }, actor) => connect({ url, actor });
  const local = openClaims({ root, actor: "W" });
  atCleanUp(() => local.close());
  report("release to waiter, two servers", await handOver(through(one, "H"), through(two, "W")), {
    unit: " ms",
    atMost: 10,
  });
  await two.stop();
  report("release to waiter, one server", await handOver(through(one, "H"), through(one, "W")), {
    unit: " ms",
    atMost: 2,
  });
  report("release on a server to a waiter on the files", await handOver(through(one, "H"), local), {
    unit: " ms",
    atMost: 10,
  });

  const paths = Array.from({ length: 1000 }, (_, n) => `src/m${n % 20}/file${n}.ts`);
  const claims = through(await startKiwi(repository(paths)), "A");
  const [batch, singles] = [[], []];
  for (let round = 0; round < 9; round++) {
    batch.push(await timed(() => claims.claim(paths)));
    await claims.releaseAll();
    singles.push(
      await timed(async () => {
        for (const path of paths) await claims.claim(path);
      }),
    );
    await claims.releaseAll();
  }
  const detail = `${median(batch).toFixed(0)} ms against ${median(singles).toFixed(0)} ms`;
  report("1,000 paths in one call, to 1,000 calls", median(batch) / median(singles), { atMost: 0.33, detail });
}
