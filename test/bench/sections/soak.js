// A million cycles of claim and release. Nothing may grow.
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { repository, residentMiB, startKiwi } from "../harness.js";
import { runLoad, workloadFiles } from "../load.js";
import { count, report } from "../table.js";

const descriptors = ({ pid }) => fs.readdirSync(`/proc/${pid}/fd`).length;
const diskMiB = (root) =>
  fs
    .readdirSync(join(root, ".kiwi"), { recursive: true })
    .reduce(
      (sum, name) => sum + (fs.statSync(join(root, ".kiwi", name), { throwIfNoEntry: false })?.blocks ?? 0) / 2048,
      0,
    );

export default async function () {
  if (process.platform !== "linux") return console.log("skipped: it reads /proc");
  const root = repository(workloadFiles());
  const server = await startKiwi(root);
  const samples = [];
  for (let requests = 0; samples.length < 4; ) {
    requests += (await runLoad(server.port, { clients: 32, ms: 2000 })).requests;
    if (requests / 2 < 250_000 * (samples.length + 1)) continue;
    // The files stand still once the server has let go of the lock.
    await sleep(100);
    samples.push({ "Memory, MiB": residentMiB(server), Descriptors: descriptors(server), "Disk, MiB": diskMiB(root) });
  }
  for (const name of Object.keys(samples[0])) {
    const column = "After 1,000,000 cycles, to 500,000";
    report(name, samples[3][name] / samples[1][name], { column, atMost: 1.2, detail: count(samples[3][name]) });
  }
}
