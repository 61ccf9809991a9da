import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { until } from "../../support/processes.js";
import { scratch } from "../../support/scratch.js";
import { FILES, stage } from "../../support/stage.js";

const hasPreCommit = spawnSync("pre-commit", ["--version"]).status === 0;

/** A repository whose commit hook says when it has begun, and then waits to be told to end. */
async function withSlowHook(tool: "pre-commit" | "lint-staged" | "plain") {
  const signals = scratch();
  const task = `touch ${signals}/begun; until test -e ${signals}/go; do sleep 0.05; done; exit ${tool === "lint-staged" ? 1 : 0}`;
  const local = "{ id: slow, name: slow, entry: sh task.sh, language: system }";
  const settings = {
    "pre-commit": { ".pre-commit-config.yaml": `repos:\n  - repo: local\n    hooks:\n      - ${local}\n` },
    "lint-staged": { ".lintstagedrc.json": '{ "*.ts": "sh task.sh" }', "package.json": "{}\n" },
    plain: {},
  }[tool];
  const day = await stage({ ...FILES, "task.sh": task, ...settings });
  if (tool === "pre-commit") await day.sh("pre-commit install");
  else {
    const line = tool === "plain" ? "sh task.sh" : "lint-staged";
    fs.writeFileSync(join(day.root, ".git/hooks/pre-commit"), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  }
  await day.sh("kiwi init --agent claude && git add -A && git commit -qnm kiwi");
  const begun = () => until(() => fs.existsSync(join(signals, "begun")));
  return { ...day, begun, finish: () => fs.writeFileSync(join(signals, "go"), "") };
}

describe.each(["pre-commit", "lint-staged"] as const)("with %s", (tool) => {
  const ways = ["git add b.ts && git commit -m mine", "kiwi commit -m mine", "a person"];
  test.skipIf(tool === "pre-commit" && !hasPreCommit).each(ways)(
    "edits before and during a commit by %s stay",
    async (way) => {
      const { a, b, sh, begun, finish, text, authors } = await withSlowHook(tool);
      await a.edit("a.ts", "a1\n", "before\n");
      await b.edit("b.ts", "b1\n", "by b\n");
      const committing = way === "a person" ? sh("git add b.ts && git commit -m mine") : b.run(way);
      await begun();
      const during = a.edit("a.ts", "a9\n", "during\n");
      await a.listen();
      finish();
      await committing;
      // On a slow machine the commit outlasts the wait, and the agent tries again as it is told to.
      if ((await during).deny) await a.edit("a.ts", "a9\n", "during\n");
      expect(text("a.ts")).toMatch(/before.*during/s);
      expect(authors()["a.ts"]).toEqual([a.name]);
      expect(await a.listen()).toBeUndefined();
    },
  );
});

test("an edit is refused while a commit goes on, and a commit that dies holds nobody up", async () => {
  const { a, b, begun, finish } = await withSlowHook("plain");
  await b.edit("b.ts", "b1\n", "by b\n");
  const git = b.spawn("exec git commit -am mine");
  await begun();
  expect((await a.edit("a.ts", "a1\n", "by a\n")).deny).toMatch(/is making a commit.*Try again/);
  git.child.kill("SIGKILL");
  await until(() => git.child.signalCode);
  expect((await a.edit("a.ts", "a1\n", "by a\n")).deny).toBeUndefined();
  finish();
  await git.done;
});
