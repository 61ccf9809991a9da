import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentIn } from "../support/agents.js";
import { cliAs, KIWI, kiwi, start } from "../support/processes.js";
import { git, scratch, scratchRepo, writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";

const B = { CLAUDE_CODE_SESSION_ID: "b" };
const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/** A holds two files. `sh` runs a script in which `git commit` is guarded. */
async function setUp(env = {}) {
  const root = scratchRepo({ "café.ts": LINES, "old.ts": "old\n", "mine.ts": "mine\n" });
  const guard = `#!/bin/sh\nexec "${process.execPath}" "${KIWI}" check --staged\n`;
  fs.writeFileSync(join(root, ".git/hooks/pre-commit"), guard, { mode: 0o755 });
  await cliAs("a", root, env)("claim", "café.ts", "old.ts", "--note", "mid-refactor");
  const sh = (script: string, who: object = B, cwd = root) =>
    start("sh", ["-ec", script], { cwd, env: { ...env, ...who } }).done;
  return { root, sh };
}

test.each([
  ["an edit", "echo x >> café.ts; git commit -am x", "café.ts"],
  ["an edit named in the command", "echo x >> café.ts; git commit -m x café.ts", "café.ts"],
  ["a rename", "git mv old.ts new.ts; git commit -m x", "old.ts"],
  ["a removal", "git rm -q old.ts; git commit -m x", "old.ts"],
  ["everything", "echo x >> old.ts; echo x >> mine.ts; mkdir sub; cd sub; git add -A; git commit -m x", "old.ts"],
])("committing %s of another's is refused by name", async (_what, script, path) => {
  const { root, sh } = await setUp();
  const { status, stderr } = await sh(script);
  expect(status).toBe(1);
  expect(stderr).toMatch(new RegExp(`${path} is held by a until .*mid-refactor.*git restore --staged`, "s"));
  expect(git(root, "rev-list", "--count", "HEAD")).toBe("1\n");
});

test("one's own files pass, and so do links, wherever they lead", async () => {
  const { sh } = await setUp();
  const script = "echo x >> mine.ts; ln -s old.ts link; ln -s ../outside out; git add -A; git commit -m x";
  expect(await sh(script)).toMatchObject({ status: 0, stderr: "" });
  expect((await sh("echo x >> old.ts; git commit -am x", { KIWI_ACTOR: "a" })).status).toBe(0);
});

test("a merge that only carries held files passes, but not one that changes them further", async () => {
  const { sh } = await setUp();
  await sh(`git checkout -qb side; echo side >> café.ts; git rm -q old.ts; echo side > mine.ts; git commit -nam side
    git checkout -q main; printf 'main\n${LINES}' > café.ts; echo main > mine.ts; git commit -nam main`);
  expect((await sh("git merge side")).stdout).toContain("CONFLICT");
  const changed = await sh("echo both > mine.ts; git add mine.ts; echo more >> café.ts; git commit -am merge");
  expect(changed.stderr).toContain("café.ts is held by a");
  expect(await sh("git commit -m merge")).toMatchObject({ status: 0, stderr: "" });
});

test("a working agent's lines refuse an agent beside it, only warn a person, and are nothing to another worktree", async () => {
  const { root, sh } = await setUp();
  const tree = join(scratch(), "tree");
  git(root, "worktree", "add", "-q", tree);
  const write = { kind: "write" as const, path: "mine.ts", content: "by c\n" };
  await agentIn(root, "codex", "c").use(write, () => writeFiles(root, { "mine.ts": write.content }));
  const commit = "echo x >> mine.ts; git commit -am x";
  expect(await sh(commit)).toMatchObject({ status: 1, stderr: expect.stringContaining("kiwi commit") });
  expect(await sh(commit, {})).toMatchObject({ status: 0, stderr: expect.stringContaining("still editing: mine.ts") });
  expect(await sh(commit, B, tree)).toMatchObject({ status: 0, stderr: "" });
  expect((await sh("echo x >> old.ts; git commit -am x", {}, tree)).status).toBe(1);
});

test("a shell that cannot tell a sub-agent from its parent commits the family's files", async () => {
  const { root, sh } = await setUp();
  await agentIn(root, "claude", "b").subAgent("one").edit("mine.ts");
  expect(await sh("echo x >> mine.ts; git commit -am x")).toMatchObject({ status: 0, stderr: "" });
});

test("it takes any number of paths through a server", async () => {
  const { url } = await startServer(scratchRepo());
  const { root, sh } = await setUp({ KIWI_URL: url });
  writeFiles(root, Object.fromEntries(Array.from({ length: 2500 }, (_, n) => [`many/${n}`, ""])));
  expect((await sh("rm old.ts; git add -A; git commit -m x")).stderr).toContain("old.ts is held by a");
});

test("it goes on refusing with broken settings, and over lines with the server down", async () => {
  const { root, sh } = await setUp();
  const write = { kind: "write" as const, path: "mine.ts", content: "by c\n" };
  await agentIn(root, "codex", "c").use(write, () => writeFiles(root, { "mine.ts": write.content }));
  const server = await startServer(scratchRepo());
  server.child.kill("SIGKILL");
  await server.done;
  expect((await sh("git commit -am x", { ...B, KIWI_URL: server.url })).stderr).toContain("Refused");
  writeFiles(root, { ".kiwi/config.json": "{ nonsense" });
  expect((await sh("git rm -q old.ts; git commit -m x")).stderr).toMatch(/config.json.*old.ts is held/s);
});

test("it works before the first commit, and says when there is no repository", async () => {
  const cwd = scratch({ "a.ts": "" });
  expect(await kiwi(["check", "--staged"], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("not a git repository"),
  });
  git(cwd, "init", "-q");
  git(cwd, "add", "-A");
  await cliAs("a", cwd)("claim", "a.ts");
  const { status, stdout } = await kiwi(["check", "--staged", "--json", "--root", cwd], { cwd: scratch() });
  expect([status, JSON.parse(stdout)]).toMatchObject([1, { conflicts: [{ path: "a.ts" }], warnings: [] }]);
});
