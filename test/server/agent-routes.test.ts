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

test.each([-60 * MINUTE, 60 * MINUTE])("files are dated by the agent's clock, which is %d ms off", async (skew) => {
  const { write, ask, clock } = gateOn(scratchRepo());
  const changedAfter = async (ms: number) => {
    await write("claude:a");
    await ask("claude:a", { op: "end", of: "turn" });
    const replaces = clock.now + skew + ms;
    clock.now += MINUTE;
    return (await write("claude:a", { replaces }, { clock: clock.now + skew })).body.changed;
  };
  expect(await changedAfter(-5000)).toEqual([]);
  expect(await changedAfter(5000)).toEqual(["a.ts"]);
});

test("agents that share a token exclude each other, and one without it is warned", async () => {
  const [served, root] = [scratchRepo(), scratchRepo()];
  const token = async (...args: string[]) => (await kiwi(["token", "create", ...args], { cwd: served })).stdout.trim();
  const { url } = await startServer(served, ["--auth"]);
  const env = { KIWI_URL: url, KIWI_TOKEN: await token("team") };
  const a = agentIn(root, "claude", "a", { env });
  expect((await a.start()).context).toContain(`You are team/${a.name}.`);
  await a.edit("src/a.ts");
  expect((await agentIn(root, "claude", "b", { env }).edit("src/a.ts")).deny).toContain(`team/${a.name}`);

  const editWith = (KIWI_TOKEN?: string) =>
    agentIn(root, "claude", "c", { env: { KIWI_URL: url, KIWI_TOKEN } }).edit("src/b.ts");
  expect((await editWith()).warning).toContain("token required");
  expect((await editWith(await token("boss", "--role", "orchestrator"))).warning).toContain("only a generator");
  await a.stop();
  expect(await holders(served)).toEqual([]);
  expect(await holders(root)).toEqual([]);
});
