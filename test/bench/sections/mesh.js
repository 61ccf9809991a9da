import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { ENV, KIWI, repository, startKiwi } from "../harness.js";
import { compareLoads, filesOf, rawRequest, workloadFiles } from "../load.js";
import { report } from "../table.js";

const UNREACHABLE = 1e9;

/** Each client takes its 50 files through every step in turn, one file a request. */
const cycleOf = (steps, credentials) => (client) =>
  steps.flatMap((step) => filesOf(client).map((file) => step(file, { "X-Actor": `agent:${client}`, ...credentials })));

const KIWIFS = [
  (path, headers) => rawRequest("POST", "/api/kiwi/claim", headers, { path }),
  (path, headers) => rawRequest("DELETE", "/api/kiwi/claim", headers, { path }),
];
const claim = (file, headers) => rawRequest("POST", "/api/mesh/claim", headers, { files: [file] });
const check = (file, headers) => rawRequest("GET", `/api/mesh/claim/check?files=${file}`, headers);
const release = (file, headers) => rawRequest("POST", "/api/mesh/release", headers, { files: [file] });

function unlimitedRepository() {
  const root = repository([...workloadFiles(), ".kiwi/config.json"]);
  const mesh = { claims_per_5m: UNREACHABLE, releases_per_5m: UNREACHABLE, calls_per_hour: UNREACHABLE };
  fs.writeFileSync(join(root, ".kiwi/config.json"), JSON.stringify({ mesh }));
  return root;
}

export default async function () {
  const root = unlimitedRepository();
  const token = execFileSync(process.execPath, [KIWI, "token", "create", "team"], { cwd: root, env: ENV }).toString();
  const { port } = await startKiwi(root);
  const bearer = { Authorization: `Bearer ${token.trim()}` };
  for (const clients of [32, 1]) {
    const load = (steps, credentials) => ({ port, clients, cycleOf: cycleOf(steps, credentials) });
    const { kiwifs, ...mesh } = await compareLoads(
      {
        kiwifs: load(KIWIFS),
        "Mesh claim, check and release, to `/api/kiwi`": load([claim, check, release]),
        "With a token": load([claim, check, release], bearer),
      },
      { ms: 800 },
    );
    for (const [name, { perSecond }] of Object.entries(mesh)) {
      report(name, perSecond / kiwifs.perSecond, {
        column: clients > 1 ? `${clients} clients` : "One client",
        atLeast: 0.7,
      });
    }
  }
}
