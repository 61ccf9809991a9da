import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mcpOverHttp } from "../../support/mcp.js";
import { start, until } from "../../support/processes.js";
import { scratch } from "../../support/scratch.js";
import { localServer } from "../../support/server.js";
import { FILES, stage } from "../../support/stage.js";
import { bearer, tokensOf } from "../../support/tokens.js";

const NO_SHARING = { ...FILES, ".kiwi/config.json": '{ "share_files": false }' };

const someoneWaits = ({ json }: any) =>
  until(async () => (await json("status")).agents.some(({ state }: any) => state === "waiting"));

test.each([
  ["it was refused a deletion", "src/d.ts", (b: any) => b.run("rm src/d.ts")],
  ["it asks for a further file", "src/d.ts b.ts", (b: any) => b.edit("src/d.ts", "by a\n", "x\n")],
  ["it asks for the folder", "src/", (b: any) => b.edit("src/d.ts", "by a\n", "x\n")],
])("a wait gives claims that end with the turn, when %s", async (_, paths, attempt) => {
  const scene = await stage();
  const { a, b, claims } = scene;
  await a.edit("src/d.ts", "d1\n", "by a\n");
  expect((await attempt(b)).deny).toContain(a.name);
  const waiting = b.run(`kiwi claim ${paths} --wait 1m`);
  await someoneWaits(scene);
  await a.run("kiwi commit -m done");
  expect((await waiting).status).toBe(0);
  await b.stop();
  expect(await claims()).toEqual([]);
});

test("a wait gives an automatic claim though the hook before it has said that the file is free", async () => {
  const { a, b, claims } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await b.edit("a.ts", "by a\n", "x\n");
  await a.stop();
  expect((await b.run("kiwi claim a.ts --wait 1m")).context).toContain("is free now");
  await b.stop();
  expect(await claims()).toEqual([]);
});

test("a wait over HTTP under a token's name minds the lines in the way", async () => {
  const scene = await stage();
  const token = await tokensOf(scene.root).create("team");
  const { url } = await localServer(scene.root, { auth: true });
  const env = { ...scene.env, KIWI_URL: url, KIWI_TOKEN: token };
  const [a, b] = [await scene.newcomer("claude", { env }), await scene.newcomer("claude", { env })];
  await a.edit("a.ts", "a1\n", "by a\n");
  await b.edit("a.ts", "a9\n", "by b\n");
  await b.edit("a.ts", "by a\n", "x\n");
  const { call } = await mcpOverHttp(url, bearer(token));
  const waiting = call("kiwi_claim", { path: "a.ts", wait: "40s", actor: b.name });
  await someoneWaits(scene);
  await call("kiwi_release", { path: "a.ts", actor: a.name });
  expect((await waiting).data).toMatchObject({ claimed_by: `team/${b.name}`, auto: true });
});

test("an edit of other lines keeps an agent's place in line", async () => {
  const { a, b } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await b.edit("a.ts", "by a\n", "x\n");
  await b.edit("a.ts", "a9\n", "by b\n");
  await a.stop();
  expect(await b.listen()).toContain("a.ts, which you were refused, is free");
  expect(await b.listen()).toBeUndefined();
});

test("a holder hears of each wait, but not of one that is over", async () => {
  const { a, b } = await stage(FILES, { agents: ["gemini", "claude"] });
  const contend = async (line: string) => {
    await a.edit("a.ts", `${line}\n`, `new ${line}\n`);
    await b.edit("a.ts", `new ${line}\n`, "x\n");
  };
  for (const line of ["a1", "a3"]) {
    await contend(line);
    expect(await a.listen()).toContain(`${b.name} is waiting for a.ts`);
    await a.run("kiwi commit -m done");
    await b.listen();
  }
  await contend("a5");
  expect((await a.run("kiwi commit -m done")).context).toBeUndefined();
  await contend("a7");
  await b.quit();
  expect(await a.listen()).toBeUndefined();
});

test("a commit hands over an automatic claim that someone waits for", async () => {
  const { a, b, cli, json, claims } = await stage(NO_SHARING);
  for (const name of "abc") await a.edit(`${name}.ts`, `${name}1\n`, "by a\n");
  await b.edit("a.ts", "a9\n", "by b\n");
  const run = cli("run", "b.ts", "--wait", "1m", "--", "true");
  await until(async () => (await json("log")).events.some(({ op }: any) => op === "wait"));
  await a.run("kiwi commit -m done");
  expect((await run).status).toBe(0);
  expect(await claims()).toEqual([`c.ts ${a.name}`]);
  expect(await b.listen()).toContain("a.ts, which you were refused, is free");
});

test("the holder's advice names the claim that is in the way, and works where the holder stands", async () => {
  const { b, root, newcomer } = await stage();
  const a = await newcomer("claude", { cwd: join(root, "src") });
  await a.run("kiwi claim ./");
  await b.edit("src/d.ts", "d9\n", "by b\n");
  const [, advice] = (await a.listen())!.match(/waiting for src\/d\.ts.* run `(.*?)`/)!;
  expect((await a.run(advice!)).status).toBe(0);
  expect((await b.edit("src/d.ts", "d9\n", "by b\n")).deny).toBeUndefined();
});

test("many files make one short notice for each side", async () => {
  const names = Array.from({ length: 12 }, (_, n) => `f${n}.ts`);
  const { a, b } = await stage(Object.fromEntries(names.map((name) => [name, "old\n"])));
  for (const name of names) await a.write(name, "a long line of new text\n".repeat(40));
  await b.run(`sed -i 1d ${names.join(" ")}`);
  expect(await a.listen()).toMatch(/^kiwi: \S+ is waiting for .* and 9 more[^\n]*$/);
  await a.stop();
  const told = (await b.listen())!;
  expect(told).toContain("and 7 more, which you were refused, are free now");
  expect(told.length).toBeLessThan(1500);
});

test.each(["stop", "quit"] as const)("a background command's claim ends with it, after the agent's %s", async (end) => {
  const { a, b, claims } = await stage();
  const signal = join(scratch(), "go");
  const command = `until test -e ${signal}; do sleep 0.05; done; echo generated > a.ts`;
  let running: any;
  await a.use({ kind: "shell", command, background: true }, () => {
    running = a.spawn(command);
  });
  await a[end]();
  expect((await b.edit("a.ts", "a9\n", "by b\n")).deny).toContain("in the background");
  expect(await b.listen()).toBeUndefined();
  expect(await claims()).toEqual([`a.ts ${a.name}`]);
  fs.writeFileSync(signal, "");
  await running.done;
  expect(await claims()).toEqual([]);
  expect(await b.listen()).toMatch(/a\.ts, which you were refused, is free.*generated/s);
});

test("a person clears out an agent whose edit waits for permission", async () => {
  const { a, b, root, cli } = await stage();
  await a.before({ kind: "edit", path: join(root, "a.ts"), replacements: [{ old: "a1\n", new: "by a\n" }] });
  await cli("release", "--by", a.name, "--force");
  expect((await b.edit("a.ts", "a9\n", "by b\n")).deny).toBeUndefined();
});

test("a server notices that an agent has died", async () => {
  const { root, newcomer } = await stage();
  const { child } = start("sleep", ["600"], { cwd: root });
  await (await newcomer("claude", { pid: child.pid })).edit("a.ts", "a1\n", "by a\n");
  const server = await localServer(root);
  expect(await server.list()).toHaveLength(1);
  child.kill("SIGKILL");
  await until(async () => (await server.list()).length === 0);
});

test("a release from the board frees the holder's lines, in its worktree alone", async () => {
  const { a, b, root, worktree } = await stage();
  const other = worktree("w");
  const [c, d] = [await other.newcomer(), await other.newcomer()];
  await a.edit("a.ts", "a1\n", "by a\n");
  await c.edit("a.ts", "a9\n", "by c\n");
  const server = await localServer(root);
  const { fence } = (await server.list()).find(({ claimed_by }) => claimed_by === c.name);
  const body = { paths: ["a.ts"], fence, force: true };
  expect((await server.request("DELETE", "/api/kiwi/claims", { actor: "person", body })).status).toBe(200);
  expect((await d.edit("a.ts", "by c\n", "by d\n")).deny).toBeUndefined();
  expect((await b.edit("a.ts", "by a\n", "by b\n")).deny).toContain(a.name);
});

test("two agents in one file that stop at once leave no claim", async () => {
  const { a, b, claims } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await b.edit("a.ts", "a15\n", "by b\n");
  await Promise.all([b.stop(), a.stop()]);
  expect(await claims()).toEqual([]);
});
