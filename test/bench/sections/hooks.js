import fs from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { addLeases, ENV, KIWI, median, report, repository, startKiwi, timed, timeProcesses } from "../harness.js";

const ROUNDS = 41;
const TARGET = 1.8;
const IGNORED = "node_modules/\ndist/\ncoverage/\n*.log\n.env*\n*.tsbuildinfo\n.DS_Store\n";

const fileOf = (round) => `src/parser/file${round}.ts`;

export default async function () {
  for (const leases of [10, 10_000, 100_000]) {
    const cwd = repository(["src/a.ts", ...Array.from({ length: ROUNDS }, (_, round) => fileOf(round))]);
    fs.writeFileSync(join(cwd, ".gitignore"), IGNORED);
    await addLeases(cwd, leases);
    timeHooks(cwd, leases);
    if (leases === 10_000) continue;
    const stdio = new StdioClientTransport({ command: process.execPath, args: [KIWI, "mcp"], cwd, env: ENV });
    await timeTools(stdio, `stdio, ${leases} leases`);
    const server = await startKiwi(cwd);
    await timeTools(new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`)), `HTTP, ${leases} leases`);
    await server.stop();
  }
}

function timeHooks(cwd, leases) {
  const hook = (hook_event_name, tool_name, tool_input) => ({
    args: [KIWI, "hook", "claude"],
    cwd,
    input: JSON.stringify({ session_id: "bench", cwd, hook_event_name, tool_name, tool_input }),
  });
  const edit = (path) => hook("PreToolUse", "Edit", { file_path: join(cwd, path) });
  const shell = (command) => hook("PreToolUse", "Bash", { command });
  const targeted = {
    "edit of a free file": (round) => edit(fileOf(round)),
    "harmless command": shell("npm test 2>&1 | tail -20"),
  };
  const others = {
    "edit of an ignored file": edit("dist/a.js"),
    "command that writes": shell("sed -i s/a/b/ src/a.ts"),
    "end of a turn": hook("Stop"),
  };
  const times = timeProcesses({ ...targeted, ...others }, ROUNDS);
  const start = timeProcesses({ "start of a session": hook("SessionStart") }, 5);
  for (const { node, ...each } of [times, start]) {
    for (const [name, ms] of Object.entries(each)) {
      const atMost = name in targeted ? TARGET : undefined;
      report(`hook, ${name}, ${leases} leases, to node -e 0`, ms / node, { atMost, detail: `${ms.toFixed(1)} ms` });
    }
  }
}

/** Each tool beside `ping`, which is what the SDK and the transport cost alone. */
async function timeTools(transport, label) {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(transport);
  const tool =
    (name, args = {}) =>
    async () => {
      const result = await client.callTool({ name, arguments: { ...args, actor: "bench" } });
      if (result.isError) throw new Error(result.content[0].text);
    };
  const calls = {
    ping: () => client.ping(),
    kiwi_claim: tool("kiwi_claim", { path: "src/a.ts" }),
    kiwi_check: tool("kiwi_check", { paths: ["src/a.ts"] }),
    mesh_ticket_begin: tool("mesh_ticket_begin", { ticketId: "T-1", files: ["src/b.ts"] }),
    kiwi_release: tool("kiwi_release", { all: true }),
  };
  const { ping, ...times } = {
    ...(await medians(calls, 200)),
    ...(await medians({ kiwi_claims_list: tool("kiwi_claims_list") }, 5)),
  };
  await client.close();
  for (const [name, ms] of Object.entries(times)) {
    report(`${name}, ${label}, to ping`, ms / ping, { detail: `${ms.toFixed(2)} ms` });
  }
}

async function medians(calls, rounds) {
  const all = Object.entries(calls).map(([name, call]) => ({ name, call, times: [] }));
  for (let round = 0; round < rounds; round++) {
    for (const { call, times } of all) times.push(await timed(call));
  }
  return Object.fromEntries(all.map(({ name, times }) => [name, median(times)]));
}
