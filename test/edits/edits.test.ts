import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { agentIn, claimsIn, holders } from "../support/agents.js";
import { cliAs, until } from "../support/processes.js";
import { git, SHORT_LEASES, SOME_FILES, scratch, scratchRepo, writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";

describe.each(["on the store", "through a server"])("%s", (way) => {
  async function setUp(files: Record<string, string> = SOME_FILES) {
    const root = scratchRepo(files);
    // The server's checkout is another, so nothing can depend on its files.
    const env = way === "on the store" ? {} : { KIWI_URL: (await startServer(scratchRepo(SHORT_LEASES))).url };
    const [a, b] = [agentIn(root, "claude", "a", { env }), agentIn(root, "codex", "b", { env })];
    return { root, env, a, b };
  }

  test("siblings exclude each other, and the end of one frees only its own claims", async () => {
    const { root, env, a } = await setUp();
    const [one, two] = [a.subAgent("one"), a.subAgent("two")];
    await one.edit("src/a.ts");
    await two.edit("src/b.ts");
    await a.edit("README.md");
    expect((await two.edit("src/a.ts")).deny).toContain(one.name);
    await one.stop();
    expect(await holders(root, env)).toEqual([`README.md ${a.name}`, `src/b.ts ${two.name}`]);
    await a.stop();
    expect(await holders(root, env)).toEqual([`src/b.ts ${two.name}`]);
    await a.quit();
    expect(await holders(root, env)).toEqual([]);
  });

  test("a sub-agent works under its parent's claim, which stays", async () => {
    const { root, env, a } = await setUp();
    await cliAs(a.name, root, env)("claim", "src/a.ts");
    const before = await claimsIn(root, env);
    expect((await a.subAgent("one").edit("src/a.ts")).deny).toBeUndefined();
    expect((await a.subAgent("two").edit("src/a.ts")).deny).toBeDefined();
    await a.subAgent("one").stop();
    expect(await claimsIn(root, env)).toEqual(before);
  });

  test("an agent is told to whom and when it lost a lease", async () => {
    const { root, env, a, b } = await setUp({ ...SOME_FILES, ...SHORT_LEASES });
    const claimed = await cliAs(a.name, root, env)("claim", "src/a.ts", "--for", "1s", "--json");
    const loss = `You lost your lease on src/a.ts to ${b.name}: it expired at ${JSON.parse(claimed.stdout).claims[0].expires_at}`;
    await until(async () => !(await b.edit("src/a.ts")).deny);
    expect((await a.edit("src/a.ts")).deny).toContain(loss);
    expect((await cliAs(a.name, root, env)("claim", "src/a.ts")).stderr).toContain(loss);
    await b.stop();
    expect(await a.edit("src/a.ts")).toMatchObject({ deny: undefined, context: expect.stringContaining(loss) });
    expect((await a.edit("src/a.ts")).stdout).toBe("");
  });

  test("overwriting a file that changed since a refusal is refused once", async () => {
    const { root, env, a, b } = await setUp();
    await a.edit("src/a.ts");
    await b.write("src/a.ts");
    writeFiles(root, { "src/a.ts": "changed by a\n" });
    await a.stop();
    expect((await b.write("src/a.ts")).deny).toMatch(/src\/a.ts has changed.*You hold it now. Read it again/);
    expect(await holders(root, env)).toEqual([`src/a.ts ${b.name}`]);
    expect((await b.write("src/a.ts")).deny).toBeUndefined();
  });

  test("so is overwriting one that changed since the agent held it, but not after its own change", async () => {
    const { root, a } = await setUp();
    await a.write("src/a.ts");
    writeFiles(root, { "src/a.ts": "its own\n" });
    await a.stop();
    expect((await a.write("src/a.ts")).deny).toBeUndefined();
    await a.stop();
    writeFiles(root, { "src/a.ts": "a person's\n" });
    expect((await a.shell("echo x > src/a.ts")).deny).toContain("has changed");
  });

  test("folders and ignored files are checked but never claimed", async () => {
    const { root, env, a } = await setUp({ ...SOME_FILES, ".gitignore": "*.log\n" });
    await a.write("out.log");
    await a.shell("rm -rf src2");
    expect(await holders(root, env)).toEqual([]);
    await cliAs("p", root, env)("claim", "--new", "out.log", "src2/a.ts");
    expect((await a.write("out.log")).deny).toContain("out.log is held by p");
    expect((await a.shell("rm -rf src2")).deny).toContain("src2/a.ts is held by p");
  });

  test("another worktree is refused an explicit claim, and only warned of an automatic one", async () => {
    const { root, env, a } = await setUp();
    const tree = join(scratch(), "tree");
    git(root, "worktree", "add", "-q", tree);
    const elsewhere = scratch();
    const [b, c] = [agentIn(elsewhere, "claude", "b", { env }), agentIn(tree, "claude", "c", { env })];
    await cliAs(a.name, root, env)("claim", "src/a.ts");
    expect((await b.edit(join(tree, "src/a.ts"))).deny).toContain(`src/a.ts is held by ${a.name}`);

    await a.edit("src/b.ts");
    const warning = expect.stringContaining(`another worktree: src/b.ts is held by ${a.name}`);
    expect(await b.edit(join(tree, "src/b.ts"))).toMatchObject({ deny: undefined, context: warning, warning });
    // The two that share a copy still exclude each other.
    expect((await c.edit("src/b.ts")).deny).toContain(b.name);
    await b.edit(join(tree, "README.md"));
    await b.stop();
    expect((await c.edit("src/b.ts")).deny).toBeUndefined();
    expect(await holders(root, env)).toEqual([`src/a.ts ${a.name}`, `src/b.ts ${a.name}`]);
    expect(fs.readdirSync(elsewhere)).toEqual([]);
  });

  test("a command that writes thousands of files is checked, and claims none", async () => {
    const { root, env, a } = await setUp();
    expect((await a.shell("touch f{1..2500}")).stdout).toBe("");
    await cliAs("p", root, env)("claim", "--new", "f2400");
    expect((await a.shell("touch f{1..2500}")).deny).toContain("f2400 is held by p");
    expect(await holders(root, env)).toEqual(["f2400 p"]);
  });
});

test("an explicit refusal or release counts as the last sight of a file, and waiting for it does not", async () => {
  const root = scratchRepo();
  const b = agentIn(root, "claude", "b");
  const [person, shell] = [cliAs("p", root), cliAs(b.name, root)];
  await shell("claim", "src/b.ts");
  await shell("release", "src/b.ts");
  await person("claim", "src/a.ts", "src/b.ts");
  await shell("claim", "src/a.ts");
  writeFiles(root, { "src/a.ts": "new\n", "src/b.ts": "new\n" });
  await person("release", "--all");
  await shell("claim", "src/a.ts", "--wait", "1m");
  expect((await b.write("src/a.ts")).deny).toContain("has changed");
  expect((await b.write("src/b.ts")).deny).toContain("has changed");
});

test("an agent that hears only refusals is refused once when its lease was taken", async () => {
  const root = scratchRepo();
  const a = agentIn(root, "gemini", "a");
  await a.edit("src/a.ts");
  await cliAs("p", root)("release", "--force", "src/a.ts");
  expect((await a.edit("src/a.ts")).deny).toContain("You lost your lease on src/a.ts: p forced its release");
  expect((await a.edit("src/a.ts")).deny).toBeUndefined();
});

test("a write goes through a link, and a removal does not", async () => {
  const root = scratchRepo();
  const link = join(scratch(), "link");
  fs.symlinkSync(join(root, "src/a.ts"), link);
  fs.symlinkSync("src/a.ts", join(root, "alias"));
  await cliAs("p", root)("claim", "src/a.ts");
  const a = agentIn(root, "claude", "a");
  expect((await a.write(link)).deny).toContain("src/a.ts is held");
  expect((await a.shell("rm alias")).deny).toBeUndefined();
});

test("KIWI_ROOT names a workspace that has neither git nor .kiwi", async () => {
  const root = scratch(SOME_FILES);
  const env = { KIWI_ROOT: root };
  const a = agentIn(scratch(), "claude", "a", { env });
  await a.edit(join(root, "src/a.ts"));
  expect(await holders(root, env)).toEqual([`src/a.ts ${a.name}`]);
  await a.stop();
  expect(await holders(root, env)).toEqual([]);
});

test("of agents that edit one file at the same moment, exactly one passes", async () => {
  const root = scratchRepo();
  const answers = await Promise.all([..."abcdefgh"].map((id) => agentIn(root, "claude", id).edit("src/a.ts")));
  expect(answers.filter(({ deny }) => !deny).map(({ stdout }) => stdout)).toEqual([""]);
});
