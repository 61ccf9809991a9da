import { join } from "node:path";
import { expect, test } from "vitest";
import { openClaims } from "../../src/index.js";
import { mcpOverHttp } from "../support/mcp.js";
import { kiwi, PROJECT, start, until } from "../support/processes.js";
import { scratch, scratchRepo } from "../support/scratch.js";
import { localServer } from "../support/server.js";

// The conformance suite is pinned to 0.1.13, since later versions need a newer Node than 20.
const CONFORMANCE = join(PROJECT, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
const PING = { jsonrpc: "2.0", id: 1, method: "ping" };

async function bearer(cwd: string, ...args: string[]) {
  return { authorization: `Bearer ${(await kiwi(["token", "create", ...args], { cwd })).stdout.trim()}` };
}

test.each(["server-initialize", "ping", "tools-list", "dns-rebinding-protection"])("conforms: %s", async (scenario) => {
  const { url } = await localServer(scratchRepo());
  const args = [CONFORMANCE, "server", "--url", `${url}/mcp`, "--scenario", scenario];
  const { status, stdout } = await start(process.execPath, args, { cwd: scratch() }).done;
  expect(stdout).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
  expect(status).toBe(0);
});

test("X-Actor names the caller", async () => {
  const { call } = await mcpOverHttp((await localServer(scratchRepo())).url, { "x-actor": "a" });
  expect((await call("kiwi_claim", { path: "/src/a.ts" })).data).toMatchObject({ path: "src/a.ts", claimed_by: "a" });
});

test("a foreign page, an oversized body and a GET are refused", async () => {
  const { request } = await localServer(scratchRepo());
  expect((await request("POST", "/mcp", { body: PING, headers: { origin: "https://example.invalid" } })).status).toBe(
    403,
  );
  expect((await request("POST", "/mcp", { body: { ...PING, pad: "x".repeat(2 ** 20) } })).status).toBe(413);
  expect((await request("GET", "/mcp")).status).toBe(405);
});

test("under --auth the token decides, and actor can only name its sub-agent", async () => {
  const root = scratchRepo();
  const team = await bearer(root, "team");
  const reader = await bearer(root, "reader", "--scope", "read:board");
  const boss = await bearer(root, "boss", "--role", "orchestrator");
  const { url, request } = await localServer(root, { auth: true });
  expect((await request("POST", "/mcp", { body: PING })).status).toBe(401);

  const { call } = await mcpOverHttp(url, team);
  expect((await call("kiwi_claim", { path: "src/a.ts" })).data.claimed_by).toBe("team");
  expect((await call("kiwi_claim", { path: "src/b.ts", actor: "boss" })).data.claimed_by).toBe("team/boss");
  const ticket = { ticketId: "T", files: ["x"] };
  const begun = await call("mesh_ticket_begin", { ...ticket, actor: "claude:abcdef" });
  expect(begun.data.claims[0].claimed_by).toBe("team/claude:abcdef");

  for (const [headers, cause] of [
    [reader, "missing scope write:claim"],
    [boss, "only a generator can claim"],
  ] as const) {
    const limited = await mcpOverHttp(url, headers);
    expect((await limited.call("kiwi_claims_list")).data.claims).toHaveLength(3);
    expect((await limited.call("kiwi_claim", { path: "README.md" })).text).toContain(cause);
    expect((await limited.call("mesh_ticket_begin", ticket)).text).toContain(cause);
  }
});

test("a name that has a token cannot be given as actor without it", async () => {
  const root = scratchRepo();
  await bearer(root, "team");
  const { call } = await mcpOverHttp((await localServer(root)).url);
  expect((await call("kiwi_claim", { path: "src/a.ts", actor: "team" })).text).toContain("that name has a token");
});

test("cancelling a call leaves alone another client's call with the same id", async () => {
  const root = scratchRepo();
  const { url, claim, release } = await localServer(root);
  const watcher = openClaims({ root, actor: "watcher" });
  await claim("a", "src/a.ts");
  const [first, second] = [await mcpOverHttp(url), await mcpOverHttp(url)];
  const cancel = new AbortController();
  first.call("kiwi_claim", { path: "src/a.ts", actor: "b", wait: "5m" }, cancel).catch(() => {});
  const granted = second.call("kiwi_claim", { path: "src/a.ts", actor: "c", wait: "5m" });
  await until(async () => (await watcher.waiters()).length === 2);
  cancel.abort();
  await until(async () => (await watcher.waiters()).length === 1);
  await release("a", "src/a.ts");
  expect((await granted).data.claimed_by).toBe("c");
  await watcher.close();
});
