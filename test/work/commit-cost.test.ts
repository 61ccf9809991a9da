import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { interceptGit } from "../faults/disk/calls.js";
import { sharedCopy, TEN } from "../support/authors.js";
import { kiwi } from "../support/processes.js";
import { remoteFor } from "../support/remote.js";
import { scratch, writeFiles } from "../support/scratch.js";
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

  const hook = join(root, ".git/hooks/pre-commit");
  const guard = fs.readFileSync(hook, "utf8");
  for (const edited of [`${guard}exit 1\n`, guard.replace(`[]'*) ;;`, `[]'*) false || exit 1;;`)]) {
    fs.writeFileSync(hook, edited);
    expect((await commit("two\n")).stderr).toMatch("the pre-commit hook failed");
  }
});

test("a commit leaves alone the lock and the files of version 0.2", async () => {
  const { root, a } = await stage();
  const folder = join(root, ".git/kiwi/commit");
  await a.edit("a.ts", "a1\n", "by a\n");
  fs.mkdirSync(join(folder, "in-use"), { recursive: true });
  expect(await a.run("kiwi commit -m work")).toMatchObject({ status: 0 });
  expect(fs.readdirSync(folder)).toEqual(["in-use"]);
});

test("git runs as often for many shared files as for few, in diff, commit and pull", async () => {
  const runsFor = async (count: number) => {
    const names = Array.from({ length: count }, (_, n) => `é ${n}.ts`);
    const all = (text: string) => Object.fromEntries(names.map((name) => [name, `${text}${name}\n`]));
    const { root, a, b, git, hook, read } = sharedCopy(all(TEN));
    const up = remoteFor(root);
    const edit = (author: typeof a, text: string) => author.run(names, () => writeFiles(root, all(text)));
    hook("pre-commit", "true");
    edit(b, TEN.replace("9", "nine"));
    edit(a, TEN.replace("9", "nine").replace("2", "two"));
    git("add", ".");
    up.push(all(TEN.replace("5", "five")));
    let runs = 0;
    const restore = interceptGit((call) => [runs++, call.proceed()][1]);
    try {
      await a.diffAll();
      await a.commit("one", { branch: "topic" });
      await a.pull();
      edit(a, TEN.replace("9", "nine").replace("2", "zwei").replace("5", "five"));
      await a.commit("two", { branch: "topic" });
    } finally {
      restore();
    }
    const last = names.at(-1)!;
    expect(git("show", `topic:${last}`)).toBe(all(TEN.replace("2", "zwei"))[last]);
    expect(git("show", `:${last}`)).toBe(read(last).replace("zwei", "two"));
    return runs;
  };
  const few = await runsFor(2);
  expect(few).toBeGreaterThan(0);
  // The counts differ by a run or two with the files' times. One run for each file would add ten.
  expect((await runsFor(12)) - few).toBeLessThan(5);
});
