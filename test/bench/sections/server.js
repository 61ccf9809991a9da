import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  addLeases,
  ENV,
  FLOOR,
  inTurn,
  KIWI,
  median,
  quantile,
  repository,
  residentMiB,
  startKiwi,
  startServer,
  timed,
} from "../harness.js";
import { runLoad, workloadFiles } from "../load.js";
import { report } from "../table.js";

const cpuMs = ({ pid }) =>
  fs
    .readdirSync(`/proc/${pid}/task`)
    .reduce(
      (sum, task) => sum + Number.parseInt(fs.readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8"), 10) / 1e6,
      0,
    );

async function readyMs(root, rounds) {
  const times = [];
  while (times.length < rounds) {
    const server = await startKiwi(root);
    times.push(server.readyMs);
    await server.stop();
  }
  return median(times);
}

async function startUpAndRest() {
  const fullRoot = repository();
  await addLeases(fullRoot, 100_000);
  const ready = await readyMs(repository(), 15);
  report("Ready when empty", ready / (await inTurn(15, {})).node, {
    atMost: 5,
  });
  report("Ready with 100,000 leases", (await readyMs(fullRoot, 3)) / 1000, { unit: " s", atMost: 2 });
  if (process.platform !== "linux") return;

  const [floor, empty, full] = [
    await startServer([FLOOR], repository()),
    await startKiwi(repository()),
    await startKiwi(fullRoot),
  ];
  // V8 gives memory back some seconds after a process goes quiet.
  await sleep(20_000);
  const detail = `${residentMiB(empty).toFixed(0)} MiB`;
  report("Idle memory, to the floor's", residentMiB(empty) / residentMiB(floor), { atMost: 1.4, detail });
  report("Memory for each lease", ((residentMiB(full) - residentMiB(empty)) * 1024) / 100_000, {
    unit: " KiB",
    atMost: 1,
  });
  const before = cpuMs(full);
  await sleep(5000);
  report("Idle CPU with 100,000 leases", (cpuMs(full) - before) / 50, { unit: "%" });
}

async function underLoad() {
  const root = repository([...workloadFiles(), "mine"]);
  const server = await startKiwi(root);
  const claimTimes = async () => {
    const times = [];
    const run = () =>
      once(spawn(process.execPath, [KIWI, "claim", "mine"], { cwd: root, env: ENV, stdio: "ignore" }), "exit");
    while (times.length < 100)
      times.push(await timed(async () => (await run())[0] === 0 || Promise.reject(new Error("claim failed"))));
    return times;
  };
  const idle = median(await claimTimes());
  let busy;
  const measuring = claimTimes().then((times) => {
    busy = times;
  });
  while (!busy)
    await Promise.race([runLoad(server.port, { clients: 32, ms: 1000 }), measuring.then(() => new Promise(() => {}))]);
  report("`kiwi claim` beside a saturated server: 99th percentile, over idle", quantile(busy, 0.985) - idle, {
    unit: " ms",
    atMost: 100,
  });
}

export default async function () {
  await startUpAndRest();
  await underLoad();
}
