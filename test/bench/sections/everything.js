// Each route, MCP tool and command in a repository of 100,000 files, with few leases and with many.
import { execFileSync } from "node:child_process";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { connect } from "../../../dist/library/index.js";
import {
  addLeases,
  backgroundPath,
  ENV,
  inTurn,
  KIWI,
  median,
  msOf,
  repository,
  run,
  startKiwi,
  timed,
} from "../harness.js";
import { report } from "../table.js";

const there = [{ from: "own/a", to: "own/b" }];
const back = [{ from: "own/b", to: "own/a" }];

async function timeRoutes(root) {
  const server = await startKiwi(root);
  const [claims, other] = ["A", "B"].map((actor) => connect({ url: server.url, actor }));
  const get = (path) => fetch(server.url + path).then((response) => response.arrayBuffer());
  const calls = {
    "claim a folder": () => claims.claim("own/"),
    "a refused claim": () => other.claim("own/a").catch(() => {}),
    "check a folder": () => other.check("own/"),
    "list one actor's": () => claims.list({ actor: "A" }),
    "list a folder": () => claims.list({ under: "own/" }),
    waiters: () => claims.waiters(),
    "plan a move": () => claims.plan(there),
    "report a move": () => claims.moved(there),
    transfer: () => claims.transfer("own/", "B"),
    "release everything": () => other.releaseAll(),
    history: () => claims.history(),
    "history of a path with none": () => claims.history({ path: "quiet" }),
    "list everything": () => get("/api/kiwi/claims"),
    readyz: () => get("/readyz"),
    "openapi.json": () => get("/openapi.json"),
  };
  const times = Object.fromEntries(Object.keys(calls).map((name) => [name, []]));
  for (let round = 0; round < 15; round++) {
    for (const [name, call] of Object.entries(calls)) times[name].push(await timed(call));
  }
  await server.stop();
  return Object.fromEntries(Object.entries(times).map(([name, each]) => [`HTTP: ${name}`, median(each)]));
}

async function timeTools(cwd) {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [KIWI, "mcp"], cwd, env: ENV }));
  const tools = {
    kiwi_claim: { path: "own/a" },
    kiwi_check: { paths: ["own/a"] },
    mesh_ticket_begin: { ticketId: "T-1", files: ["own/c"] },
    kiwi_release: { all: true },
    kiwi_claims_list: {},
  };
  const call = (name) => async () => {
    const result = await client.callTool({ name, arguments: { ...tools[name], actor: "bench" } });
    if (result.isError) throw new Error(result.content[0].text);
  };
  const measures = Object.keys(tools).map((name) => [`MCP: ${name}`, () => timed(call(name))]);
  const { node: _, ...times } = await inTurn(9, Object.fromEntries(measures));
  await client.close();
  return times;
}

async function timeCommands(cwd, paths) {
  const kiwi =
    (line, { input, status } = {}) =>
    () =>
      msOf(run(process.execPath, [KIWI, "--actor", "A", ...line.split(" ")], { cwd, input }), status);
  const { node: _, ...times } = await inTurn(4, {
    "kiwi claim FOLDER": kiwi("claim own"),
    "kiwi transfer": kiwi("transfer own --to A"),
    "kiwi ls FOLDER": kiwi("ls own"),
    "kiwi release --all": kiwi("release --all"),
    "kiwi run": kiwi("run own -- git --version"),
    "kiwi mv": (round) => kiwi("mv --plan -", { input: JSON.stringify({ moves: round % 2 ? back : there }) })(),
    "kiwi log": kiwi("log"),
    "kiwi ls": kiwi("ls"),
    "kiwi check --stdin, 100,000 paths": kiwi("check --stdin", { input: paths.join("\n"), status: 1 }),
  });
  return times;
}

export default async function () {
  const paths = Array.from({ length: 100_000 }, (_, n) => backgroundPath(n));
  const root = repository([...paths, "own/a"]);
  execFileSync("git", ["add", "-A"], { cwd: root, env: ENV });
  const results = [];
  for (const leases of [10, 100_000]) {
    await addLeases(root, leases);
    results.push({ ...(await timeRoutes(root)), ...(await timeTools(root)), ...(await timeCommands(root, paths)) });
  }
  for (const [position, column] of ["10 leases", "100,000 leases"].entries()) {
    for (const [name, time] of Object.entries(results[position])) report(name, time, { column, unit: " ms" });
  }
}
