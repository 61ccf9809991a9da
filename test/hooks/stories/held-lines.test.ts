import { expect, onTestFinished, test } from "vitest";
import { openClaims } from "../../../src/library.js";
import { until } from "../../support/processes.js";
import { stage } from "../../support/stage.js";

/** A works on with a line from its last turn, so it has no claim. */
async function withUnclaimedLine() {
  const scene = await stage();
  await scene.a.edit("src/d.ts", "d1\n", "by a\n");
  await scene.a.stop();
  await scene.a.turn();
  expect(await scene.claims()).toEqual([]);
  return scene;
}

const waitingFor = async ({ json }: any, agent: any) =>
  (await json("status")).agents.find(({ actor }: any) => actor === agent.name).waiting_for ?? [];

test("a working agent's lines hold a file for run, mv and check, though another has the claim", async () => {
  const { a, b, text, claims, json } = await withUnclaimedLine();
  await b.edit("src/d.ts", "d15\n", "by b\n");
  for (const command of [
    "check src/",
    "mv src/d.ts m.ts",
    "mv src lib --dry-run",
    "run src/d.ts -- cp a.ts src/d.ts",
  ]) {
    expect(await b.spawn(`kiwi ${command}`).done, command).toMatchObject({ status: 1 });
  }
  expect(text("src/d.ts")).toContain("by a\n");
  expect(await claims()).toEqual([`src/d.ts ${b.name}`]);
  await b.stop();
  expect((await json("check", "src/d.ts", "a.ts")).conflicts).toMatchObject([{ path: "src/d.ts", claimed_by: a.name }]);
});

test("lines hold nothing against their author, nor once they are committed", async () => {
  const { a, cli, git } = await withUnclaimedLine();
  expect(await a.spawn("kiwi run src/ -- true").done).toMatchObject({ status: 0 });
  git("commit", "-qam", "by a person");
  expect(await cli("mv", "src/d.ts", "m.ts")).toMatchObject({ status: 0 });
});

test("a run waits for lines, keeps their author free to finish, and starts when the turn ends", async () => {
  const scene = await withUnclaimedLine();
  const { a, b, text } = scene;
  const running = b.spawn("kiwi run src/ --wait 1m -- cp src/d.ts seen.txt").done;
  await until(async () => (await waitingFor(scene, b)).includes(a.name));
  expect((await a.edit("src/d.ts", "d2\n", "more by a\n")).deny).toBeUndefined();
  await a.stop();
  expect(await running).toMatchObject({ status: 0 });
  expect(text("seen.txt")).toContain("more by a\n");
});

test.each(["claim", "lines"])("a wait for a claim and one for lines are a deadlock, with %s first", async (first) => {
  const scene = await withUnclaimedLine();
  const { a, b } = scene;
  await b.run("kiwi claim b.ts");
  expect((await b.edit("src/d.ts", "by a\n", "other\n")).deny).toContain(a.name);
  const waits = [
    { agent: a, path: "b.ts" },
    { agent: b, path: "src/d.ts" },
  ];
  const [early, late] = first === "claim" ? waits : waits.reverse();
  const waiting = early.agent.spawn(`kiwi claim ${early.path} --wait 1m`).done;
  await until(async () => (await waitingFor(scene, early.agent)).includes(late.agent.name));
  expect(await late.agent.spawn(`kiwi claim ${late.path} --wait 20s`).done).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("deadlock"),
  });
  await late.agent.quit();
  expect(await waiting).toMatchObject({ status: 0 });
});

test("the library sees those lines too", async () => {
  const { a, root } = await withUnclaimedLine();
  const client = openClaims({ root, actor: "script" });
  onTestFinished(() => client.close());
  expect(await client.check("src/")).toMatchObject([{ path: "src/d.ts", claimed_by: a.name, fence: 0 }]);
  await expect(client.hold("src/")).rejects.toMatchObject({ code: "conflict" });
  await expect(client.move([{ from: "src", to: "lib" }])).rejects.toMatchObject({ code: "conflict" });
});
