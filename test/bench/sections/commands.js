import { addLeases, KIWI, report, repository, timeProcesses } from "../harness.js";

export default async function () {
  for (const leases of [10, 100_000]) {
    const cwd = repository(["src/a.ts"]);
    await addLeases(cwd, leases);
    const command = (name) => ({ args: [KIWI, name, "src/a.ts"], cwd });
    const { node, ...times } = timeProcesses({
      claim: command("claim"),
      check: command("check"),
      release: command("release"),
    });
    for (const [name, ms] of Object.entries(times)) {
      report(`kiwi ${name}, ${leases} leases, to node -e 0`, ms / node, { atMost: 2.3, detail: `${ms.toFixed(1)} ms` });
    }
  }
}
