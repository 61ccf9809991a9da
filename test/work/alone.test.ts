import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryAround } from "../../src/git/repository.js";
import { withRecord } from "../../src/record/record.js";
import { writeFiles } from "../support/scratch.js";
import { FILES, stage } from "../support/stage.js";

async function withHook(script: string, path = ".git/hooks/pre-commit", files = {}) {
  const scene = await stage({ ...FILES, ...files });
  const hook = `#!/bin/sh\n${script.replace("CHECKOUT", scene.root)}\n`;
  writeFiles(scene.root, { [path]: hook });
  fs.chmodSync(join(scene.root, path), 0o755);
  await scene.a.edit("a.ts", "a1\n", "by a\n");
  await scene.b.edit("a.ts", "a9\n", "broken\n");
  return scene;
}

test.each([
  [".git/hooks", {}],
  [".husky/_", { ".gitignore": ".husky\n" }],
])("a hook in %s that fails over another's lines points to --alone, which commits", async (folder, files) => {
  const script = "cd CHECKOUT && git diff --cached --name-only | grep -q a.ts && ! grep broken a.ts";
  const { a, b, git, authors } = await withHook(script, `${folder}/pre-commit`, files);
  git("config", "core.hooksPath", folder);
  expect(await a.run("kiwi commit -m mine")).toMatchObject({
    status: 1,
    printed: expect.stringMatching(new RegExp(`changes by ${b.name}.*--alone`)),
  });
  expect(await a.run("kiwi commit --alone -m mine")).toMatchObject({ status: 0 });
  expect(git("show", "HEAD:a.ts")).toMatch(/^by a\n(?![\s\S]*broken)/);
  expect(authors()).toEqual({ "a.ts": [b.name] });
  expect(await b.run("kiwi commit --alone -m theirs")).toMatchObject({
    status: 1,
    printed: expect.not.stringContaining("add --alone"),
  });
});

test("with --alone, a hook cannot pass thanks to another's lines", async () => {
  const { a } = await withHook("grep -q broken a.ts");
  expect((await a.run("kiwi commit --alone -m mine")).status).toBe(1);
  expect((await a.run("kiwi commit -m mine")).status).toBe(0);
});

test("with --alone, what hooks stage and write in the message is committed, and the files follow", async () => {
  const format = 'sed "s/by a/BY A/" a.ts >new && mv new a.ts && echo made >made.ts && git add -A';
  const { root, a, b, git, text, authors } = await withHook(format);
  fs.writeFileSync(join(root, ".git/hooks/commit-msg"), '#!/bin/sh\necho "and more" >>"$1"\n', { mode: 0o755 });
  expect(await a.run("kiwi commit --alone -m mine")).toMatchObject({ status: 0 });
  expect(git("show", "-U0", "--format=%B").match(/^(?:[+-]\w.*|and more)/gm)).toEqual([
    "and more",
    "-a1",
    "+BY A",
    "+made",
  ]);
  expect(text("a.ts")).toMatch(/^BY A\n[\s\S]*broken/);
  expect(authors()).toEqual({ "a.ts": [b.name] });
  expect(git("status", "--short").trim()).toBe("M a.ts");
});

test("what runs inside kiwi try is not refused, opens no call, and leaves the checkout alone", async () => {
  const { root, a, b, text, git } = await stage(FILES, { init: true });
  expect(b.briefing).toMatch(/^.*kiwi try.*kiwi commit --branch.*kiwi pull.*$/m);
  await b.edit("a.ts", "a9\n", "by b\n");
  const head = git("rev-parse", "HEAD");
  const command = `kiwi try --by ${b.name} -- sh -c 'git commit -qam all && git reset -q --hard HEAD~ && rm a.ts' 2>&1 | tail`;
  expect((await a.shell(command)).deny).toBeUndefined();
  expect(withRecord(repositoryAround(root)!, (record) => record.calls())).toEqual([]);
  expect(await a.run(command)).toMatchObject({ status: 0, printed: "" });
  expect(await a.run('env X=1 kiwi try -- rm -rf a.ts "$UNSET" >/dev/null')).toMatchObject({ deny: undefined });
  expect([text("a.ts"), git("rev-parse", "HEAD")]).toEqual([expect.stringContaining("by b"), head]);
  expect((await a.shell("kiwi try -- true; rm a.ts")).deny).toBeDefined();
});

const FAILURE = "\x1b[96md.ts\x1b[0m(1,1): error TS2304: no such name\nsee a.ts, b.ts and other/c.ts";

test.each([
  ["claude", "npm test", { hook_event_name: "PostToolUseFailure", error: `Exit code 2\n${FAILURE}` }, true],
  ["claude", "npm test | tail", { tool_response: { stdout: FAILURE, stderr: "" } }, true],
  ["claude", "npm test", { tool_response: { stdout: FAILURE, stderr: "" } }, false],
  ["codex", "npm test", { tool_response: FAILURE }, true],
  ["codex", "npm test", { tool_response: "ok src/d.ts" }, false],
  ["codex", "kiwi try -- npm test >log", { tool_response: FAILURE }, false],
] as const)("%s hears once if `%s` failed in another's file (%#)", async (agent, command, result, isTold) => {
  const { root, a, b, save } = await stage(FILES, { agents: [agent, "claude"] });
  await a.edit("a.ts", "a1\n", "own\n");
  save("b.ts", "a person's\n");
  await b.edit("c.ts", "c1\n", "not named\n");
  await b.edit("src/d.ts", "d1\n", "broken\n");
  await a.listen();
  const call = { session_id: "session-1", cwd: root, tool_name: "Bash", tool_input: { command } };
  const hear = async () => (await a.send({ ...call, hook_event_name: "PostToolUse", ...result })).context;
  expect(await hear()).toEqual(
    isTold ? expect.stringMatching(new RegExp(`lines: src/d.ts \\(${b.name}\\)\\. .*kiwi try`)) : undefined,
  );
  expect(await hear()).toBeUndefined();
});

test("with --alone, only the file in which a hook's changes do not fit is named", async () => {
  const { a, text } = await withHook("for f in a.ts b.ts; do sed 's/.9$/NINE/' $f >new; mv new $f; done; git add -A");
  const { status, printed } = await a.run("kiwi commit --alone -m mine");
  expect([status, printed]).toEqual([1, expect.stringContaining("it changed a.ts next to")]);
  expect(text("b.ts")).toBe(FILES["b.ts"]);
});

test("with --alone in a linked worktree, the repository's hooks run in the folder", async () => {
  const { worktree, sh } = await withHook("! test -e untracked && git diff --cached --name-only | grep b.ts");
  const copy = worktree("topic");
  copy.save("b.ts", "changed\n");
  copy.save("untracked", "");
  const commit = (flag: string) =>
    sh(`cd ${copy.git("rev-parse", "--show-toplevel").trim()} && kiwi commit ${flag} -m x`);
  expect((await commit("")).status).toBe(1);
  expect(await commit("--alone")).toMatchObject({ status: 0, stderr: expect.stringContaining("b.ts") });
});
