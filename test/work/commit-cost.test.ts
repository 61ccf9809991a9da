import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { kiwi } from "../support/processes.js";
import { scratch } from "../support/scratch.js";
import { FILES, stage } from "../support/stage.js";

test("a commit starts no hook that has only the guard, asks git nothing twice, and leaves its file's times staged", async () => {
  const { root, env, save, git } = await stage(FILES, { init: true });
  const commit = async (text: string) => {
    const trace = join(scratch(), "trace");
    save("a.ts", text);
    const result = await kiwi(["commit", "-m", "work"], { cwd: root, env: { ...env, GIT_TRACE: trace } });
    return { ...result, runs: fs.readFileSync(trace, "utf8") };
  };
  const { status, runs } = await commit("one\n");
  expect([status, runs.match(/git version/g)?.length]).toEqual([0, 1]);
  expect(runs).not.toMatch(/pre-commit|read-tree|ls-files|update-index.*--refresh/);
  expect(git("ls-files", "--debug", "a.ts")).toMatch("size: 4");

  fs.appendFileSync(join(root, ".git/hooks/pre-commit"), "exit 1\n");
  expect((await commit("two\n")).stderr).toMatch("the pre-commit hook failed");
});

test("a commit leaves alone the lock and the files of version 0.2", async () => {
  const { root, a } = await stage();
  const folder = join(root, ".git/kiwi/commit");
  await a.edit("a.ts", "a1\n", "by a\n");
  fs.mkdirSync(join(folder, "in-use"), { recursive: true });
  expect(await a.run("kiwi commit -m work")).toMatchObject({ status: 0 });
  expect(fs.readdirSync(folder)).toEqual(["in-use"]);
});
