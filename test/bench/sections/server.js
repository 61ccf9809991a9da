import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  addLeases,
  ENV,
  FLOOR,
  KIWI,
  median,
  quantile,
  report,
  repository,
  startKiwi,
  startServer,
  timed,
  timeProcesses,
} from "../harness.js";
import { runLoad, workloadFiles } from "../load.js";

const residentMiB = ({ pid }) =>
  Number(fs.readFileSync(`/proc/${pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/)[1]) / 1024;
const cpuMs = ({ pid }) =>
  fs
    .readdirSync(`/proc/${pid}/task`)
    .reduce(
      (sum, task) => sum + Number.parseInt(fs.readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8"), 10) / 1e6,
      0,
    );
const descriptors = ({ pid }) => fs.readdirSync(`/proc/${pid}/fd`).length;
const diskMiB = (root) =>
  fs
    .readdirSync(join(root, ".kiwi"), { recursive: true })
    .reduce(
      (sum, name) => sum + (fs.statSync(join(root, ".kiwi", name), { throwIfNoEntry: false })?.blocks ?? 0) / 2048,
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
  report("ready when empty, to node -e 0", ready / timeProcesses({}).node, {
    atMost: 5,
    detail: `${ready.toFixed(0)} ms`,
  });
  report("ready with 100,000 leases", (await readyMs(fullRoot, 3)) / 1000, { unit: " s", atMost: 2 });
  if (process.platform !== "linux") return;

  const [floor, empty, full] = [await startServer([FLOOR]), await startKiwi(repository()), await startKiwi(fullRoot)];
  // V8 gives memory back some seconds after a process goes quiet.
  await sleep(20_000);
  const detail = `${residentMiB(empty).toFixed(0)} MiB against ${residentMiB(floor).toFixed(0)} MiB`;
  report("idle memory, to the floor's", residentMiB(empty) / residentMiB(floor), { atMost: 1.4, detail });
  report("memory for each of 100,000 leases", ((residentMiB(full) - residentMiB(empty)) * 1024) / 100_000, {
    unit: " KiB",
    atMost: 1,
  });
  const before = [empty, full].map(cpuMs);
  await sleep(10_000);
  report("idle CPU, empty", (cpuMs(empty) - before[0]) / 100, { unit: " %" });
  report("idle CPU, 100,000 leases", (cpuMs(full) - before[1]) / 100, { unit: " %" });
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
  report("kiwi claim beside a saturated server, p99 over idle", quantile(busy, 0.985) - idle, {
    unit: " ms",
    atMost: 100,
  });
  if (process.platform !== "linux") return;

  const samples = [];
  for (let requests = 0; samples.length < 4; ) {
    requests += (await runLoad(server.port, { clients: 32, ms: 2000 })).requests;
    if (requests / 2 < 250_000 * (samples.length + 1)) continue;
    // The files stand still once the server has let go of the lock.
    await sleep(100);
    samples.push({ "memory, MiB": residentMiB(server), descriptors: descriptors(server), "disk, MiB": diskMiB(root) });
  }
  for (const name of Object.keys(samples[0])) {
    const detail = `each 250,000: ${samples.map((sample) => sample[name].toFixed(0)).join(", ")}`;
    report(`${name} after 1,000,000 cycles, to after 500,000`, samples[3][name] / samples[1][name], {
      atMost: 1.2,
      detail,
    });
  }
}

export default async function () {
  await startUpAndRest();
  await underLoad();
}
