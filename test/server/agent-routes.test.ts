import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentIn, holders } from "../support/agents.js";
import { kiwi } from "../support/processes.js";
import { scratchRepo } from "../support/scratch.js";
import { startServer, testApp } from "../support/server.js";

const MINUTE = 60_000;

function gateOn(root: string) {
  const app = testApp(root);
  const ask = (actor: string, body: object) => app.request("POST", "/api/kiwi/gate", { actor, body });
  const write = async (actor: string, touch = {}, more = {}) =>
    ask(actor, { op: "write", touches: [{ path: "a.ts", kind: "claim", ...touch }], ...more });
  return { ...app, ask, write };
}

test.each([
  "",
  "/a",
  "../a",
  "a/../b",
  "a//b",
  "./a",
  ".git/config",
  ".kiwi/state/x",
  "a\0",
  "folder/",
  "x".repeat(4097),
])("an unresolved or unclaimable path is bad input: %#", async (path) => {
  const { write, list } = gateOn(scratchRepo());
  expect(await write("a", { path })).toMatchObject({ status: 400, body: { error: "invalid body" } });
  expect(await list()).toEqual([]);
});

test("the server makes the key itself", async () => {
  const { write } = gateOn(scratchRepo());
  await write("a");
  expect((await write("b", { key: "other" })).body.held).toMatchObject([{ path: "a.ts", claimed_by: "a" }]);
});

test("an automatic claim lasts ten minutes from the last write", async () => {
  const { write, clock } = gateOn(scratchRepo());
  await write("a");
  clock.now += 9 * MINUTE;
  await write("a");
  clock.now += 10 * MINUTE;
  expect((await write("b")).body.held).toHaveLength(1);
  clock.now += 1000;
  expect((await write("b")).body.held).toEqual([]);
  expect((await write("a")).body.lost).toMatchObject([{ how: "expired", to: "b", at: "2027-01-01T14:19:00Z" }]);
});

test("agents that share a token are told apart, and one without it is warned", async () => {
  const [served, root] = [scratchRepo(), scratchRepo()];
  const token = async (...args: string[]) => (await kiwi(["token", "create", ...args], { cwd: served })).stdout.trim();
  const { url } = await startServer(served, ["--auth"]);
  const env = { KIWI_URL: url, KIWI_TOKEN: await token("team") };
  const a = agentIn(root, "claude", "a", { env });
  const b = agentIn(root, "claude", "b", { env });
  const append = (agent: typeof a, old: string, line: string) =>
    agent.use({ kind: "edit", path: "src/a.ts", replacements: [{ old, new: old + line }] }, () =>
      fs.appendFileSync(join(root, "src/a.ts"), line),
    );
  await append(b, "a\n", "by b\n");
  expect((await a.start()).context).toContain(`You are team/${a.name}.`);
  expect((await append(a, "by b\n", "by a\n")).deny).toBeUndefined();
  expect(await holders(served)).toEqual([`src/a.ts team/${a.name}`]);
  expect((await b.shell("rm src/a.ts")).deny).toContain(a.name);

  const editWith = (KIWI_TOKEN?: string) =>
    agentIn(root, "claude", "c", { env: { KIWI_URL: url, KIWI_TOKEN } }).edit("src/b.ts");
  expect((await editWith()).warning).toContain("token required");
  expect((await editWith(await token("boss", "--role", "orchestrator"))).warning).toContain("only a generator");
  await a.stop();
  const check = () => kiwi(["check", "src/a.ts"], { cwd: root, env });
  expect(await check()).toMatchObject({ status: 1, stdout: expect.stringContaining(b.name) });
  await b.stop();
  expect((await check()).status).toBe(0);
  expect(await holders(served)).toEqual([]);
  expect(await holders(root)).toEqual([]);
});
