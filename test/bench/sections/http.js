import { addLeases, FLOOR, report, repository, startKiwi, startServer } from "../harness.js";
import { compareLoads, workloadFiles } from "../load.js";

export default async function () {
  const fullRoot = repository(workloadFiles());
  await addLeases(fullRoot, 100_000);
  const servers = {
    floor: await startServer([FLOOR]),
    kiwi: await startKiwi(repository(workloadFiles())),
    full: await startKiwi(fullRoot),
  };
  for (const [clients, atLeast] of [
    [32, 0.62],
    [1, 0.5],
  ]) {
    const loads = Object.entries(servers).map(([name, { port }]) => [name, { port, clients }]);
    const { floor, kiwi, full } = await compareLoads(Object.fromEntries(loads));
    const rates = (a, b) => `${Math.round(a.perSecond)}/s against ${Math.round(b.perSecond)}/s`;
    report(`claim and release, ${clients} at once, to the floor`, kiwi.perSecond / floor.perSecond, {
      atLeast,
      detail: rates(kiwi, floor),
    });
    report("  p99, to the floor's", kiwi.p99 / floor.p99, {
      atMost: clients > 1 ? 3 : undefined,
      detail: `${kiwi.p99.toFixed(2)} ms`,
    });
    report("  with 100,000 leases, to none", full.perSecond / kiwi.perSecond, {
      atLeast: 0.8,
      detail: rates(full, kiwi),
    });
  }
}
