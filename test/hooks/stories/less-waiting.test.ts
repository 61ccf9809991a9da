import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { start, until } from "../../support/processes.js";
import { scratch } from "../../support/scratch.js";
import { FILES, stage } from "../../support/stage.js";

const MINUTE = 60_000;
const NO_SHARING = { ...FILES, ".kiwi/config.json": '{ "share_files": false }' };

afterEach(() => vi.useRealTimers());

function later(ms: number) {
  const now = Date.now();
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true }).setSystemTime(now + ms);
}

test("two agents add lines at one place, in opposite orders, and each commits its own", async () => {
  const { a, b, json, git } = await stage(FILES, { agents: ["claude", "codex"], processes: true });
  const results = [await a.edit("a.ts", "a5\n", "a5\nby a\n"), await b.edit("b.ts", "b5\n", "b5\nby b\n")];
  const [{ fence }] = (await json("ls")).claims;
  results.push(await b.edit("a.ts", "a5\n", "a5\nby b\n"), await a.edit("b.ts", "b5\n", "b5\nby a\n"));
  for (const result of results) expect(result).toMatchObject({ deny: undefined, context: undefined });
  const { claims } = await json("ls");
  expect(claims).toMatchObject([
    { path: "a.ts", claimed_by: b.name },
    { path: "b.ts", claimed_by: a.name },
  ]);
  expect(claims[0].fence).toBeGreaterThan(fence);
  await b.run("kiwi commit -m b");
  expect(git("show", "--format=", "-U0").match(/^\+by.*/gm)).toEqual(["+by b", "+by b"]);
});

test("with share_files off, an automatic claim excludes for the whole turn", async () => {
  const { a, b } = await stage(NO_SHARING);
  await a.edit("a.ts", "a1\n", "by a\n");
  expect((await b.edit("a.ts", "a9\n", "by b\n")).deny).toContain(`a.ts is held by ${a.name}`);
  await a.stop();
  expect(await b.listen()).toContain("a.ts, which you were refused, is free");
  expect((await b.edit("a.ts", "a9\n", "by b\n")).deny).toBeUndefined();
});

test("two writes to one file never overlap", async () => {
  const { a, b, root, save, text } = await stage();
  const tool = { kind: "edit" as const, path: join(root, "a.ts"), replacements: [{ old: "a1\n", new: "by a\n" }] };
  await a.before(tool, "slow");
  expect((await b.edit("a.ts", "a9\n", "by b\n")).deny).toMatch(/writing a.ts right now.*try again/);
  const waiting = b.edit("a.ts", "a9\n", "by b\n");
  save("a.ts", FILES["a.ts"].replace("a1\n", "by a\n"));
  await a.after(tool, "slow");
  expect((await waiting).deny).toBeUndefined();
  expect(text("a.ts")).toMatch(/by a.*by b/s);
});

test.each(["kiwi commit -m done a.ts", "kiwi release a.ts"])(
  "a refused agent hears that the file is free after %s",
  async (handOver) => {
    const { a, b } = await stage();
    await a.edit("a.ts", "a1\n", "by a\n");
    // The claim goes to the second agent, and the first one's lines are guarded all the same.
    await b.edit("a.ts", "a9\n", "by b\n");
    for (const _ of [1, 2])
      expect((await b.edit("a.ts", "by a\n", "changed\n")).deny).toMatch(
        new RegExp(`${a.name}, working.*\\+1: by a`, "s"),
      );
    expect(await b.listen()).toBeUndefined();
    expect(await a.listen()).toMatch(new RegExp(`${b.name} is waiting for a.ts.*kiwi commit.*kiwi release a.ts`));
    expect(await a.run(handOver)).toMatchObject({ status: 0, context: undefined });
    expect(await b.listen()).toMatch(/a\.ts, which you were refused, is free.*by a/s);
    expect(await b.edit("a.ts", "by a\n", "changed\n")).toMatchObject({ deny: undefined, context: undefined });
  },
);

test.each([
  ["commits", (a: any) => a.run("kiwi commit -m done")],
  ["ends its turn", (a: any) => a.stop()],
])("a wait after a refusal ends when the author %s, and gives an automatic claim", async (_, handOver) => {
  const { a, b, json, claims } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await b.edit("a.ts", "by a\n", "by b\n");
  const waiting = b.run("kiwi claim a.ts --wait 1m --json");
  await until(async () => (await json("status")).agents.some(({ state }: any) => state === "waiting"));
  await handOver(a);
  expect(await waiting).toMatchObject({ status: 0, printed: expect.stringMatching(/"auto": ?true/) });
  expect((await b.edit("a.ts", "by a\n", "by b\n")).deny).toBeUndefined();
  await b.stop();
  expect(await claims()).toEqual([]);
});

test("a wait for lines runs out though the waiter has the claim, and two such waits are a deadlock", async () => {
  const { a, b, json } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await b.edit("a.ts", "a9\n", "by b\n");
  await b.edit("a.ts", "by a\n", "other\n");
  expect(await b.run("kiwi claim a.ts --wait 200ms")).toMatchObject({
    status: 1,
    printed: expect.stringContaining("ran out"),
  });
  const first = b.run("kiwi claim a.ts --wait 1m --for 5m");
  await until(async () => (await json("status")).agents.some(({ state }: any) => state === "waiting"));
  await a.edit("a.ts", "by b\n", "other\n");
  expect(await a.run("kiwi claim a.ts --wait 1m")).toMatchObject({
    status: 1,
    printed: expect.stringContaining("deadlock"),
  });
  await a.run("kiwi commit -m done");
  expect((await first).status).toBe(0);
  expect((await json("ls")).claims).toEqual([expect.not.objectContaining({ auto: true })]);
});

test("the holder hears of a person's wait, and a person can clear an agent out", async () => {
  const { a, b, cli } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await cli("--actor", "someone", "claim", "a.ts", "--wait", "200ms");
  expect(await a.listen()).toContain("someone is waiting for a.ts");
  await cli("release", "--by", a.name, "--force");
  expect((await b.edit("a.ts", "by a\n", "by b\n")).deny).toBeUndefined();
});

test.each([
  ["with", FILES],
  ["without", NO_SHARING],
])("every hook renews all of an agent's claims, %s sharing, and ten silent minutes end them", async (_, files) => {
  const { a, b } = await stage(files);
  await a.edit("a.ts", "a1\n", "by a\n");
  for (let step = 0; step < 4; step++) {
    later(7 * MINUTE);
    await (step % 2 ? a.listen() : a.edit("b.ts", `b${step + 1}\n`, "by a\n"));
  }
  expect((await b.edit("a.ts", "by a\n", "by b\n")).deny).toContain(`${a.name}`);
  later(11 * MINUTE);
  expect((await b.edit("a.ts", "by a\n", "by b\n")).deny).toBeUndefined();
  expect(await a.listen()).toMatch(new RegExp(`a.ts were edited by ${b.name}`));
});

test("a sub-agent's hooks renew its parent's claims", async () => {
  const { a, b } = await stage(NO_SHARING);
  await a.edit("a.ts", "a1\n", "by a\n");
  const sub = await a.subAgent("one");
  for (let step = 0; step < 3; step++) {
    later(7 * MINUTE);
    await sub.listen();
  }
  expect((await b.edit("a.ts", "a9\n", "by b\n")).deny).toContain(`held by ${a.name}`);
});

test.each(["claude", "codex", "gemini"] as const)(
  "a command of %s in the background keeps its files until it ends",
  async (agent) => {
    const { a, b, claims, authors, sh } = await stage(FILES, { agents: [agent, "claude"] });
    const signal = join(scratch(), "go");
    const command = `until test -e ${signal}; do sleep 0.05; done; echo generated > a.ts`;
    let running: any;
    await a.use({ kind: "shell", command, background: true }, () => {
      running = a.spawn(command);
    });
    await a.stop([command]);
    expect(await claims()).toEqual([`a.ts ${a.name}`]);
    expect((await b.edit("a.ts", "a9\n", "by b\n")).deny).toContain("in the background");
    expect((await b.edit("b.ts", "b9\n", "by b\n")).deny).toBeUndefined();
    await sh(`touch ${signal}`);
    await running.done;
    expect((await b.edit("a.ts", "generated\n", "generated\nby b\n")).deny).toBeUndefined();
    expect(authors()["a.ts"]).toEqual([a.name, b.name].sort());
  },
);

test("an agent that is killed blocks nobody, and its changes stay its own", async () => {
  const { root, newcomer, claims, authors } = await stage(NO_SHARING);
  const { child, done } = start("sleep", ["600"], { cwd: root });
  const doomed = await newcomer("claude", { pid: child.pid });
  await doomed.edit("a.ts", "a1\n", "by a\n");
  await doomed.edit("b.ts", "b1\n", "by a\n");
  expect(await claims()).toHaveLength(2);
  child.kill("SIGKILL");
  await done;
  expect(await claims()).toEqual([]);
  expect((await (await newcomer()).run("sed -i s/a9/x/ a.ts")).status).toBe(0);
  expect(authors()["b.ts"]).toEqual([doomed.name]);
});

test("a session that is open in two terminals outlasts the first that exits", async () => {
  const { root, newcomer, claims } = await stage();
  const open = () => newcomer("claude", { id: "resumed", pid: start("sleep", ["600"], { cwd: root }).child.pid });
  const [first, second] = [await open(), await open()];
  await first.edit("a.ts", "a1\n", "by a\n");
  await second.quit();
  expect(await claims()).toHaveLength(1);
  await first.quit();
  expect(await claims()).toEqual([]);
});

test("a turn that ends in an error releases its claims", async () => {
  const { a, claims } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.fail();
  expect(await claims()).toEqual([]);
});

test("a sub-agent's shell releases its own claims, and not its parent's", async () => {
  const { a, claims } = await stage();
  await a.edit("a.ts", "a1\n", "by parent\n");
  const sub = await a.subAgent("one");
  await sub.edit("b.ts", "b1\n", "by child\n");
  await sub.run("kiwi release --all");
  expect(await claims()).toEqual([`a.ts ${a.name}`]);
});

test("each worktree has its own holder, and a waiter waits for the one in its copy", async () => {
  const { a, worktree, claims } = await stage();
  const other = worktree("w");
  const [c, d] = [await other.newcomer(), await other.newcomer()];
  await a.edit("a.ts", "a1\n", "by a\n");
  await c.edit("a.ts", "a9\n", "by c\n");
  expect(await claims()).toEqual([`a.ts ${a.name}`, `a.ts ${c.name}`].sort());
  await a.stop();
  expect((await d.edit("a.ts", "by c\n", "by d\n")).deny).toContain(c.name);
  expect(await d.run("kiwi claim a.ts --wait 200ms")).toMatchObject({
    status: 1,
    printed: expect.stringContaining(c.name),
  });
});

test("an edit that never reports its end stops holding up undo once its file is released", async () => {
  const { a, b, root, cli, text } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await b.before(
    { kind: "edit", path: join(root, "a.ts"), replacements: [{ old: "a9\n", new: "by b\n" }] },
    "declined",
  );
  await cli("release", "--by", b.name, "--force");
  expect(await cli("undo", "--by", a.name)).toMatchObject({ status: 0, stderr: "" });
  expect(text("a.ts")).toBe(FILES["a.ts"]);
});
