// The commands beside coding agents, which act through their hooks.
import { expect, test } from "vitest";
import { startKiwi, until } from "../support/processes.js";
import { numbered, stage } from "../support/stage.js";

const FILES = Object.fromEntries(["a", "b", "c"].map((name) => [`src/${name}.ts`, numbered(name)]));

test("a run that waits for a folder gets its turn while agents keep taking files in it", async () => {
  const { root, env, a, b, newcomer, text } = await stage(FILES);
  const c = await newcomer();
  await a.edit("src/a.ts", "a1\n", "A\n");
  await b.edit("src/b.ts", "b1\n", "B\n");
  const run = startKiwi(["run", "src/", "--wait", "1m", "--", "sh", "-c", "echo ran >> src/c.ts"], { cwd: root, env });
  await until(() => run.output.stderr.includes("waiting"));

  expect((await c.edit("src/c.ts", "c1\n", "C\n")).deny).toContain("goes next to");
  expect((await a.write("src/more.ts", "A\n")).deny).toBeUndefined();
  await a.stop();
  await a.turn();
  expect((await a.edit("src/a.ts", "a2\n", "A\n")).deny).toContain("goes next to");
  await b.stop();
  // A is at work again, so its lines from the last turn hold their files.
  await until(() => run.output.stderr.includes("uncommitted lines"));
  expect(text("src/c.ts")).not.toContain("ran");
  await a.stop();
  expect((await run.done).status).toBe(0);
  expect((await c.edit("src/c.ts", "c1\n", "C\n")).deny).toBeUndefined();
  expect(text("src/c.ts")).toMatch(/^C\n.*ran\n$/s);
});

test("a run for one copy, and a move, neither stop nor are stopped by agents in another", async () => {
  const { a, worktree } = await stage(FILES);
  const tree = worktree("tree");
  await a.edit("src/a.ts", "a1\n", "A\n");
  const run = startKiwi(["run", "--here", "src/", "--", "sh", "-c", "echo started; exec sleep 60"], { cwd: tree.root });
  await until(() => run.output.stdout);
  expect((await a.edit("src/b.ts", "b1\n", "A\n")).deny).toBeUndefined();
  run.child.kill();
  await run.done;
  expect((await tree.cli("mv", "src", "lib")).status).toBe(0);
  expect((await a.edit("src/a.ts", "a2\n", "A\n")).deny).toBeUndefined();
});

test("what an agent changes through kiwi run and kiwi mv is surely its own to commit", async () => {
  const { a, git } = await stage(FILES);
  expect(await a.run("kiwi run src/ -- sh -c 'echo more >> src/a.ts'")).toMatchObject({ status: 0, printed: "" });
  expect((await a.run("kiwi mv src/b.ts src/moved.ts")).status).toBe(0);
  expect(await a.run("kiwi commit -m mine")).toMatchObject({ status: 0 });
  expect(git("status", "--porcelain")).toBe("");
});
