import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { kiwi } from "../support/processes.js";
import { git, scratch } from "../support/scratch.js";
import { FILES, stage } from "../support/stage.js";

const hasReftable = spawnSync("git", ["init", "-h"]).stdout.includes("ref-format");
const realGit = spawnSync("sh", ["-c", "command -v git"]).stdout.toString().trim();

/** A PATH whose git runs this shell code first. */
function pathWithGit(code: string) {
  const bin = scratch();
  fs.writeFileSync(join(bin, "git"), `#!/bin/sh\n${code}\nexec "${realGit}" "$@"\n`, { mode: 0o755 });
  return bin + delimiter + process.env.PATH;
}

describe.each(["files", "reftable"])("with refs in %s", (format) => {
  const it = test.skipIf(format === "reftable" && !hasReftable);
  const staged = async (...args: Parameters<typeof stage>) => {
    const copy = await stage(...args);
    if (format === "reftable") {
      const init = "rm -rf .git/HEAD .git/config .git/refs .git/logs && git init -q -b main --ref-format=reftable";
      expect(await copy.sh(`${init} && git commit -q --no-verify -m first`)).toMatchObject({ status: 0 });
    }
    return copy;
  };

  it("dropping another's stash is refused", async () => {
    const { a, b } = await staged();
    await a.edit("a.ts", "a1\n", "by a\n");
    await a.run("git stash");
    expect((await b.run("git stash drop")).deny).toMatch(a.name);
  });

  it("what a person stashes, or commits before a switch, is not discarded", async () => {
    const { a, sh, json } = await staged();
    await a.edit("a.ts", "a1\n", "by a\n");
    await sh("git stash");
    await a.edit("b.ts", "b1\n", "by a\n");
    await sh("git switch -c topic && git commit -am work && git switch main");
    expect((await json("status")).lost.filter(({ how }) => how !== "stashed")).toEqual([]);
  });

  it.each(["git save", "sh save.sh"])("a commit made by %s is its agent's", async (command) => {
    const { a, b, git } = await staged({ ...FILES, "save.sh": "git commit -am work" });
    git("config", "alias.save", "!sh save.sh");
    await a.edit("a.ts", "a1\n", "by a\n");
    expect(await a.run(command)).toMatchObject({ status: 0 });
    expect((await b.run("git reset --hard HEAD~1")).deny).toMatch(a.name);
  });

  it("a commit is not put down to a command that only ran meanwhile", async () => {
    const { a, b, sh } = await staged(FILES, { init: true });
    await a.edit("a.ts", "a1\n", "by a\n");
    await b.use({ kind: "shell", command: "./build" }, () => a.run("git commit -am work"));
    expect((await a.run("git reset --hard HEAD~1")).deny).toBeUndefined();
    await b.use({ kind: "shell", command: "./build" }, () => sh("git commit --allow-empty -m person"));
    expect((await a.run("git reset --hard HEAD~1")).deny).toBeUndefined();
  });
});

test("the reflogs cost a command's hooks no process while they stay as they are", async () => {
  const log = join(scratch(), "log");
  const { a, save, git } = await stage(FILES, { processes: true, env: { PATH: pathWithGit(`echo "$@" >>${log}`) } });
  save("b.ts", "by a person\n");
  git("stash");
  await a.run("./build");
  expect(fs.readFileSync(log, "utf8")).toMatch("--walk-reflogs");
  fs.writeFileSync(log, "");
  await a.run("./build");
  expect(fs.readFileSync(log, "utf8")).not.toMatch("--walk-reflogs");
});

test("when git refuses the repository, each command fails with git's reason, and a hook only warns", async () => {
  const { root, env, a, newcomer } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  const refusing = { ...env, GIT_TEST_ASSUME_DIFFERENT_OWNER: "1" };
  for (const command of ["status", "diff", "commit -m x", "undo", "restore a.ts", "check --staged", "doctor"]) {
    const { status, stdout, stderr } = await kiwi(command.split(" "), { cwd: root, env: refusing });
    expect([command, status === 0, stdout]).toEqual([command, false, ""]);
    expect(stderr).toMatch("safe.directory");
  }
  const c = await newcomer("claude", { env: refusing });
  const heard = await c.run("./build");
  expect(heard.deny).toBeUndefined();
  expect(`${c.briefing} ${heard.context}`).toMatch("safe.directory");
});

test("a git that is too old is named, with the version that is needed", async () => {
  const { root, env } = await stage();
  const PATH = pathWithGit('[ "$1" = version ] && echo git version 2.25.1 && exit\nexit 129');
  for (const command of ["init", "doctor", "status", "diff", "commit -m x", "undo"]) {
    const { stderr } = await kiwi(command.split(" "), { cwd: root, env: { ...env, PATH } });
    expect(stderr).toMatch("this is git 2.25.1. Install git 2.30 or later");
  }
});

test.runIf(process.platform === "linux")("a file whose name is not UTF-8 is named", async () => {
  const { sh, cli, save, git } = await stage();
  await sh("echo x > $'caf\\xe9' && git add . && git commit -m name && echo y >> $'caf\\xe9'");
  save("a.ts", "changed\n");
  save("\ufffd", "a name that only looks broken\n");
  git("add", "\ufffd");
  for (const command of ["commit -m x", "commit -m x", "undo", "status", "diff"]) {
    const { stdout, stderr } = await cli(...command.split(" "));
    expect(stdout + stderr).toMatch('not UTF-8: "caf\\351"');
  }
  expect(git("status", "-s").trim()).toBe('M "caf\\351"');
});

test("versions that were cut short are reported, and a changed file is kept again", async () => {
  const { a, root, cli, git, text } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.edit("b.ts", "b1\n", "by a\n");
  git("checkout", "a.ts");
  await cli("status");
  const versions = join(root, ".git/kiwi/changes/versions");
  for (const name of fs.readdirSync(versions)) fs.truncateSync(join(versions, name), 3);
  for (const _ of [1, 2]) expect((await cli("status")).stdout).toMatch("is damaged");
  expect((await cli("restore", "a.ts")).stderr).toMatch("a.ts is damaged");
  git("checkout", "b.ts");
  expect(await cli("restore", "b.ts")).toMatchObject({ status: 0 });
  expect(text("b.ts")).toMatch("by a");
});

test.each([".bare", "."])("status in a bare repository at %s shows its worktrees", async (folder) => {
  const { root, env } = await stage();
  const top = scratch();
  git(top, "clone", "-q", "--bare", root, folder);
  if (folder !== ".") fs.writeFileSync(join(top, ".git"), `gitdir: ${folder}\n`);
  git(top, "worktree", "add", "-q", "w");
  git(top, "config", "core.bare", "yes");
  fs.writeFileSync(join(top, "w/a.ts"), "changed\n");
  const { stdout } = await kiwi(["status", "--json"], { cwd: top, env });
  expect(JSON.parse(stdout)).toMatchObject({
    changes: [{ path: "a.ts" }],
    worktrees: [{ worktree: "w" }],
    problems: [],
  });
});

test.each(["echo new > n.ts && git add -N n.ts", "git mv a.ts z.ts && echo more >> z.ts"])(
  "undo leaves nothing in the index after %s",
  async (command) => {
    const { a, git } = await stage();
    await a.run(command);
    expect(await a.run("kiwi undo")).toMatchObject({ status: 0 });
    expect(git("status", "-s")).toBe("");
  },
);

test("a file that was only renamed has no changed lines", async () => {
  const { a, json } = await stage();
  await a.run("git mv a.ts z.ts");
  const authors = [{ actor: a.name, added: 0, removed: 0 }];
  expect((await json("status")).changes).toMatchObject([{ authors }, { kind: "renamed", authors }]);
});

test("a renamed file's edits are counted, and its other lines are not", async () => {
  const { a, b, json } = await stage();
  await a.run("git mv a.ts z.ts");
  await a.edit("z.ts", "a2\n", "two\nmore\n");
  expect((await b.edit("z.ts", "two\n", "zwei\n")).deny).toContain(a.name);
  expect((await b.edit("z.ts", "a9\n", "nine\n")).deny).toBeUndefined();
  const [old, renamed] = (await json("status")).changes;
  expect(old.authors).toMatchObject([{ actor: a.name, added: 0, removed: 1 }]);
  expect(renamed.authors).toMatchObject([
    { actor: a.name, added: 2, removed: 0 },
    { actor: b.name, added: 1, removed: 1 },
  ]);
  expect(await a.run("kiwi commit -m rename")).toMatchObject({ status: 0 });
  expect((await json("status")).changes).toMatchObject([{ path: "z.ts", authors: [{ actor: b.name, added: 1 }] }]);
});

test.each([
  ["an included file", "git config -f .git/more core.fileMode false && git config include.path more", "100644"],
  ["another section", "git config other.filemode false", "100755"],
])("the executable bit counts as git says, with a setting in %s", async (_, setUp, mode) => {
  const { sh, cli, git } = await stage();
  await sh(`${setUp} && chmod +x a.ts && echo more >> a.ts`);
  await cli("commit", "-m", "x");
  expect(git("ls-tree", "HEAD", "a.ts")).toMatch(mode);
});

test.each(["diff", "commit --dry-run", "undo"])("%s says so when it finds the record damaged", async (command) => {
  const { a, sh, cli } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await sh("for file in $(find .git/kiwi/changes -type f); do : > $file; done");
  expect((await cli(...command.split(" "))).stderr).toMatch("is damaged");
});

test("work in a submodule is not passed off as no changes", async () => {
  const { a, cli, git, env } = await stage();
  const inner = await stage(undefined, { env });
  git("-c", "protocol.file.allow=always", "submodule", "add", inner.root, "lib");
  git("commit", "-m", "add a submodule");
  await a.write("lib/new.ts", "by a\n");
  expect((await cli("status")).stdout).toMatch("changes in the submodule lib");
  expect((await a.run("kiwi commit -m x")).printed).toMatch("changes in the submodule lib");
});
