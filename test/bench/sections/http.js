import { addLeases, FLOOR, repository, startKiwi, startServer } from "../harness.js";
import { compareLoads, workloadFiles } from "../load.js";
import { count, report } from "../table.js";

export default async function () {
  const fullRoot = repository(workloadFiles());
  await addLeases(fullRoot, 100_000);
  const servers = {
    floor: await startServer([FLOOR], repository(workloadFiles())),
    kiwi: await startKiwi(repository(workloadFiles())),
    full: await startKiwi(fullRoot),
  };
  for (const [clients, atLeast] of [
    [32, 0.9],
    [1, 0.7],
  ]) {
    const loads = Object.entries(servers).map(([name, { port }]) => [name, { port, clients }]);
    const { floor, kiwi, full } = await compareLoads(Object.fromEntries(loads));
    const column = clients > 1 ? `${clients} clients` : "One client";
    const detail = `${count(kiwi.perSecond)}/s`;
    report("Claim and release, to the floor", kiwi.perSecond / floor.perSecond, { column, atLeast, detail });
    report("99th percentile of latency, to the floor's", kiwi.p99 / floor.p99, {
      column,
      atMost: clients > 1 ? 3 : undefined,
    });
    report("With 100,000 leases, to none", full.perSecond / kiwi.perSecond, { column, atLeast: 0.8 });
  }
}
