import { join } from "node:path";
import { expect, test } from "vitest";
import { holders } from "../support/agents.js";
import { cliAs } from "../support/processes.js";
import { git, scratch, writeFiles } from "../support/scratch.js";
import { stage } from "../support/stage.js";

/** A is at work, and has changed a.ts. */
async function setUp() {
  const { root, a, b } = await stage(
    { "a.ts": "a\n", "b.ts": "b\n", "src/c.ts": "c\n" },
    { agents: ["codex", "claude"] },
  );
  await a.edit("a.ts", "a\n", "changed\n");
  return { root, a, b };
}

test("commands that rewrite a file with a working agent's lines are refused", async () => {
  const { root, a, b } = await setUp();
  for (const command of [
    "echo x > a.ts",
    "sed -i s/a/b/ a.ts",
    "mv a.ts b.ts",
    "rm a.ts",
    "cd src && sh -c 'echo | tee ../*.ts'",
    `rm -rf ${root}/*`,
  ]) {
    expect((await b.shell(command)).deny, command).toContain(`a.ts (${a.name}, working)`);
  }
  expect(await holders(root)).toEqual([`a.ts ${a.name}`]);
});

test("commands that read it pass, and claim what they write", async () => {
  const { root, a, b } = await setUp();
  for (const command of ["cat a.ts", "sed s/a/b/ a.ts", 'grep ">" a.ts', "cp a.ts mine.ts", "if ((( >"]) {
    expect((await b.shell(command)).deny, command).toBeUndefined();
  }
  expect(await holders(root)).toEqual([`a.ts ${a.name}`, `mine.ts ${b.name}`]);
});

test.each(["git reset --hard", "git stash", "git checkout .", "git pull --rebase --autostash", "git rebase --abort"])(
  "%s is refused while another holds a changed file, and once after that",
  async (command) => {
    const { a, b } = await setUp();
    for (const _attempt of [1, 2]) expect((await b.shell(command)).deny).toContain(`a.ts (${a.name}, working)`);
    expect((await a.use({ kind: "shell", command })).deny).toBeUndefined();
    await a.quit();
    expect((await b.shell(command)).deny).toContain(`a.ts (${a.name}, ended)`);
    expect((await b.shell(command)).deny).toBeUndefined();
  },
);

test("another's new file is protected from git clean, and again after each new change", async () => {
  const { a, b } = await setUp();
  for (const content of ["one", "two"]) {
    await a.write("new.ts", `${content}\n`);
    await a.stop();
    expect((await b.shell("git clean -f")).deny).toContain(`new.ts (${a.name}, idle)`);
    expect((await b.run("git clean -f")).deny).toBeUndefined();
  }
});

test("a change still counts when the one who discards it has edited the file since", async () => {
  const { a, b } = await setUp();
  await a.stop();
  await b.edit("a.ts", "changed\n", "changed\nmore\n");
  expect((await b.shell("git restore a.ts")).deny).toContain(a.name);
});

test.each(["loose", "packed"])("what was committed is no longer another's, with %s refs", async (refs) => {
  const { root, a, b } = await setUp();
  if (refs === "packed") git(root, "pack-refs", "--all");
  await a.stop();
  git(root, "commit", "-qam", "a's work");
  await b.write("a.ts", "b's own\n");
  expect((await b.shell("git checkout . && touch new.ts")).deny).toBeUndefined();
  expect(await holders(root)).toEqual([`a.ts ${b.name}`, `new.ts ${b.name}`]);
});

test("discarding only one's own files passes, and so does discarding in another worktree", async () => {
  const { root, a, b } = await setUp();
  writeFiles(root, { "b.ts": "mine\n" });
  expect((await b.shell("git checkout b.ts")).stdout).toBe("");
  const tree = join(scratch(), "tree");
  git(root, "worktree", "add", "-q", tree);
  await b.write(join(tree, "a.ts"), "mine\n");
  await cliAs(a.name, root)("claim", "a.ts");
  expect((await b.shell(`git -C ${tree} reset --hard`)).stdout).toBe("");
});

test("deleting the store is refused while others hold anything", async () => {
  const { root, b } = await setUp();
  expect((await b.shell("rm -rf .kiwi")).deny).toContain("would delete .kiwi/state");
  expect((await b.shell("git clean -fdx -e .kiwi")).deny).toBeUndefined();
  expect(await holders(root)).toHaveLength(1);
});

test("a commit that would take along another's file is refused without any git hook", async () => {
  const { root, a, b } = await setUp();
  writeFiles(root, { "b.ts": "mine\n" });
  const expectRefused = async (commands: Record<string, boolean>) => {
    for (const [command, isRefused] of Object.entries(commands)) {
      const { deny = "" } = await b.shell(command);
      expect(deny.includes(`a.ts (${a.name}, working)`), command).toBe(isRefused);
    }
  };
  await expectRefused({
    "git commit -nam x": true,
    "git commit --no-verify -m \"$(cat <<'END'\nx\nEND\n)\" a.ts": true,
    "cd src && git add -A && git commit -m x": true,
    "git add b.ts && git commit --message a.ts": false,
    "git add . && git reset a.ts && git commit -m x": false,
    "git commit -a --dry-run": false,
  });
  git(root, "add", "-A");
  await expectRefused({
    "git commit -m x": true,
    "git commit -m x b.ts": false,
    "git restore --staged a.ts && git commit -m x": false,
  });
  await b.stop();
  expect((await a.shell("git commit -am x")).deny).toBeUndefined();
});

test.each(["rm src/c.ts", "rm -r src", "git rm -f src/c.ts"])(
  "%s is refused once for what another left uncommitted",
  async (command) => {
    const { root, a, b } = await setUp();
    await a.write("src/c.ts", "changed\n");
    await a.quit();
    expect((await b.shell(command)).deny).toContain(`src/c.ts (${a.name}, ended)`);
    expect(await holders(root)).toEqual([]);
    expect((await b.shell(command)).deny).toBeUndefined();
  },
);

test("moving another's change passes, and so does removing what it committed or deleted", async () => {
  const { root, a, b } = await setUp();
  await a.run("rm src/c.ts");
  await a.quit();
  expect((await b.shell("mv a.ts moved.ts; rm -r src")).deny).toBeUndefined();
  git(root, "commit", "-qam", "a's work");
  expect((await b.shell("rm a.ts")).deny).toBeUndefined();
});
