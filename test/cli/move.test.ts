import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openClaims } from "../../src/index.js";
import { cliAs, KIWI, kiwi, start } from "../support/processes.js";
import { git, leaseFiles, scratch, scratchRepo, writeFiles } from "../support/scratch.js";

const plan = (...pairs: string[]) =>
  JSON.stringify({ moves: pairs.map((pair) => ({ from: pair.split(" ")[0], to: pair.split(" ")[1] })) });
const read = (root: string, ...paths: string[]) =>
  paths.map((path) => fs.readFileSync(join(root, path), "utf8")).join("");

test("it moves into a folder as mv does, through git where files are tracked, and keeps unstaged edits unstaged", async () => {
  const root = scratchRepo();
  writeFiles(root, { "src/a.ts": "edited\n", "src/untracked.ts": "" });
  const result = await cliAs("A", join(root, "src"))("mv", "a.ts", "untracked.ts", "../lib/");
  expect(result).toMatchObject({
    status: 0,
    stdout: "moved src/a.ts -> lib/a.ts\nmoved src/untracked.ts -> lib/untracked.ts\n",
  });
  expect(git(root, "status", "--porcelain")).toBe("RM src/a.ts -> lib/a.ts\n?? lib/untracked.ts\n");
  expect(leaseFiles(root)).toEqual({});
});

test.each(["src/", "src/a.ts", "lib/", "lib/x/deep.ts"])(
  "a claim on %s refuses the move and names its holder",
  async (held) => {
    const root = scratchRepo();
    await cliAs("B", root)("claim", "--new", held);
    for (const flags of [["--dry-run"], []]) {
      const result = await cliAs("A", root)("mv", "src", "lib/x", ...flags);
      expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining(`${held} is held by B`) });
    }
    expect(git(root, "status", "--porcelain")).toBe("");
  },
);

test("a plan may swap files, with a BOM in front, and each claim follows its file", async () => {
  const cwd = scratchRepo({ a: "A", b: "B", c: "C" });
  await cliAs("A", cwd)("claim", "a", "--note", "the A");
  const input = `\ufeff${plan("a b", "b c", "c a")}\r\n`;
  expect((await kiwi(["mv", "--plan", "-", "--actor", "A"], { cwd, input })).status).toBe(0);
  expect(read(cwd, "a", "b", "c")).toBe("CAB");
  expect(git(cwd, "diff", "--name-only")).toBe("");
  expect(Object.values(leaseFiles(cwd))).toMatchObject([{ path: "b", note: "the A" }]);
});

test.each([
  [plan("src/a.ts src/b.ts"), "the destination exists"],
  [plan("src/a.ts x", "src/b.ts x"), "another move has the same destination"],
  [plan("src src/inner"), "the destination is in a folder that is moved away"],
  [plan("src/a.ts README.md/x"), "README.md is not a folder"],
  [plan("src/a.ts ../out"), "outside the workspace"],
  ['{"moves":[{"from":"a"}]}', 'move 1 needs "from" and "to"'],
])("the plan %s moves nothing", async (input, cause) => {
  const cwd = scratchRepo();
  expect(await kiwi(["mv", "--plan", "-"], { cwd, input })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(cause),
  });
  expect(git(cwd, "status", "--porcelain")).toBe("");
});

test("a symbolic link is moved, and not its target", async () => {
  const root = scratchRepo();
  fs.symlinkSync("README.md", join(root, "link"));
  await cliAs("B", root)("claim", "README.md");
  await cliAs("A", root)("mv", "link", "renamed");
  expect(fs.readlinkSync(join(root, "renamed"))).toBe("README.md");
  expect(read(root, "README.md")).toBe("read me\n");
});

test("when git fails, everything is put back", async () => {
  const root = scratchRepo();
  await cliAs("A", root)("claim", "src/a.ts");
  writeFiles(root, { ".git/index.lock": "" });
  const result = await cliAs("A", root)("mv", "src/a.ts", "src/b.ts", "new/deep/");
  expect(result).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/nothing was moved: git update-index failed.*index.lock/),
  });
  expect(read(root, "src/a.ts", "src/b.ts")).toBe("a\nb\n");
  expect(fs.existsSync(join(root, "new"))).toBe(false);
  expect(Object.keys(leaseFiles(root))).toEqual(["src/a.ts"]);
});

test("after a kill in mid-move no file is lost, and the next run says how things stand", async () => {
  const cwd = scratchRepo({ one: "1", two: "2" });
  await kiwi(["claim", "one", "--note", "mine"], { cwd });
  const dieAtSecondMove = `const fs = require("fs"), rename = fs.renameSync;
    fs.renameSync = (from, to) => (from.endsWith("two") ? process.kill(process.pid, "SIGKILL") : rename(from, to));`;
  const preload = join(scratch({ "die.cjs": dieAtSecondMove }), "die.cjs");
  await start(process.execPath, ["-r", preload, KIWI, "mv", "one", "two", "lib/"], { cwd }).done;
  expect(read(cwd, "lib/one", "two")).toBe("12");
  const next = await kiwi(["mv", "two", "lib/"], { cwd });
  expect(next).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("moved: one -> lib/one\nkiwi: not moved: two -> lib/two"),
  });
  expect(Object.values(leaseFiles(cwd))).toMatchObject([{ path: "lib/one", note: "mine" }]);
});

test("two moves under one name exclude each other", async () => {
  const cwd = scratchRepo({ one: "1", two: "2" });
  const guard = openClaims({ root: cwd, actor: "A" });
  await guard.claim("target", { create: true, hold: "move-under-way" });
  await guard.close();
  expect((await cliAs("A", cwd)("mv", "two", "target")).status).toBe(1);
});

test("a sub-agent's move takes its parent's claim along", async () => {
  const root = scratchRepo();
  await cliAs("A", root)("claim", "src/a.ts", "--note", "mine");
  await cliAs("A/one", root)("mv", "src/a.ts", "src/z.ts");
  expect(Object.values(leaseFiles(root))).toMatchObject([{ path: "src/z.ts", claimed_by: "A", note: "mine" }]);
});

test.each([
  ["trees", "trees/one is a checkout of its own"],
  [".kiwi", "it holds kiwi's state"],
])("%s is not moved, since the claims in it would be lost", async (folder, cause) => {
  const root = scratchRepo();
  git(root, "worktree", "add", "-q", "trees/one");
  await cliAs("B", root)("claim", "README.md");
  expect(await cliAs("A", root)("mv", folder, "x")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(cause),
  });
});

test.runIf(process.platform === "linux")("git's index ends up as git mv would leave it", async () => {
  const indexAfter = async (move: (root: string) => unknown) => {
    const root = scratchRepo({ "lib/private": "p", "lib/quiet": "q", "lib/empty": "", "lib/é": "e" });
    fs.writeFileSync(Buffer.concat([Buffer.from(`${root}/lib/`), Buffer.from([0xe9])]), "latin");
    git(root, "add", "-A");
    git(root, "update-index", "--skip-worktree", "lib/private");
    git(root, "update-index", "--assume-unchanged", "lib/quiet");
    writeFiles(root, { "lib/private": "edited", "lib/new": "n" });
    git(root, "add", "-N", "lib/new");
    await move(root);
    return git(root, "ls-files", "-sv") + git(root, "status", "--porcelain");
  };
  const expected = await indexAfter((root) => git(root, "mv", "lib", "lib2"));
  expect(await indexAfter((root) => cliAs("A", root)("mv", "lib", "lib2"))).toBe(expected);
});

test("from another worktree than the root that was named, paths still start from the current folder", async () => {
  const root = scratchRepo();
  const tree = join(scratch(), "tree");
  git(root, "worktree", "add", "-q", tree);
  await cliAs("A", join(tree, "src"), { KIWI_ROOT: root })("mv", "a.ts", "z.ts");
  expect([root, tree].map((top) => git(top, "status", "--porcelain"))).toEqual(["", "R  src/a.ts -> src/z.ts\n"]);
});
