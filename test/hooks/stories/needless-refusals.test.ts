/** What passes beside a working agent's lines, and what is refused although no line is at stake. */
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isInstalled } from "../../shell/scratch.js";
import { scratch } from "../../support/scratch.js";
import { FILES, stage } from "../../support/stage.js";

const hasPython = isInstalled("python3");
const diff = (at: number, old: string) =>
  `--- a/a.ts\n+++ b/a.ts\n@@ -${at - 1},3 +${at - 1},3 @@\n a${at - 1}\n-${old}\n+theirs\n a${at + 1}\n`;
const FIX = `const fs = require("fs");\nfs.writeFileSync("a.ts", fs.readFileSync("a.ts", "utf8").replace("a15", "theirs"));\n`;

async function besideA(files: Record<string, string> = FILES) {
  const copy = await stage(files);
  await copy.a.edit("a.ts", "a3\n", "mine\n");
  return copy;
}

describe("beside a working agent's line", () => {
  test.each([
    `git apply <<'END'\n${diff(15, "a15")}END`,
    `patch -p1 <<'END'\n${diff(15, "a15")}END`,
    "sed -i.bak s/a15/theirs/ a.ts && rm a.ts.bak",
    `node - <<'END'\n${FIX}END`,
    ...(hasPython ? [`python3 -c "s = open('a.ts').read(); open('a.ts', 'w').write(s.replace('a15', 'theirs'))"`] : []),
  ])("%j passes, and each keeps its line", async (command) => {
    const { a, b, authors, text } = await besideA();
    expect(await b.run(command)).toMatchObject({ status: 0 });
    expect(text("a.ts")).toMatch(/mine[\s\S]*theirs/);
    expect(authors()).toEqual({ "a.ts": [a.name, b.name].sort() });
  });

  test.each([`git apply <<'END'\n${diff(3, "mine")}END`, "sed -i 15d a.ts", "prettier --write .", "mv a.ts z.ts"])(
    "%j is refused, and then so is a substitution",
    async (command) => {
      const { a, b } = await besideA();
      expect((await b.run(command)).deny?.split("\n")[0]).toContain(`a.ts (${a.name}, working)`);
      expect((await b.run("sed -i s/mine/theirs/ a.ts")).deny).toContain("a.ts");
    },
  );

  test("a substitution that does hit the line is reported to both", async () => {
    const { a, b } = await besideA();
    const { status, context } = await b.run("perl -pi -e s/mine/other/ a.ts");
    expect(status).toBe(0);
    expect(context).toContain(a.name);
    expect(await a.listen()).toContain(b.name);
  });

  test("a script is read if the agent wrote it, wherever it is and however it was written", async () => {
    const { a, b, authors } = await besideA();
    const [first, second, third] = ["first", "second", "third"].map((name) => join(scratch(), `${name}.cjs`));
    await b.write(first!, FIX);
    await b.run(`cat > ${second} <<'END'\n${FIX.replace("a15", "a17")}END`);
    await b.run(`node ${first}`);
    await b.run(`node ${second}`);
    expect(authors()).toEqual({ "a.ts": [a.name, b.name].sort() });

    await a.write(third!, FIX.replaceAll("a.ts", "b.ts").replace("a15", "b15"));
    await b.run(`node ${third}`);
    expect(authors()["b.ts"]?.[0]).toContain(" or ");
  });
});

describe("ignored files that no build makes again", () => {
  async function withSecrets() {
    const copy = await stage({ ...FILES, ".gitignore": ".env*\n*.db\ndist/\n.claude/\n", example: "KEY=\n" });
    for (const path of [".env", "src/dev.db", "dist/.env", ".claude/settings.local.json"]) copy.save(path, "secret\n");
    return copy;
  }

  test.each([
    ["rm .env", ".env"],
    ["cp example .env", ".env"],
    ["rm -r src", "src/dev.db"],
    ["git clean -fdx -e .kiwi", ".claude/settings.local.json, .env, src/dev.db"],
  ])("%j is refused once", async (command, files) => {
    const { a } = await withSecrets();
    const { deny } = await a.run(command);
    expect(deny?.split("\n")[0]).toContain(`: ${files}. `);
    expect(deny).not.toContain("secret");
    expect(await a.run(command)).toMatchObject({ status: 0 });
  });

  test("what is built, made by the agent, read or only added to passes", async () => {
    const { a } = await withSecrets();
    const commands = ["rm -r dist", "echo A=1 >> .env", "cat .env", "cp example .env", "echo B=1 > .env"];
    commands.push("cp example .env.test", "echo C=1 >> .env.test", "rm .env.test", "sort -o t.db example", "rm t.db");
    for (const command of commands) expect(await a.run(command), command).toMatchObject({ status: 0 });
    expect((await a.run("rm .env")).deny).toContain(".env");
  });

  test("one that the agent made is the person's once they have filled it in", async () => {
    const { a, save } = await withSecrets();
    await a.run("cp example .env.test");
    save(".env.test", "KEY=secret\n");
    expect((await a.write(".env.test", "KEY=\n")).deny).toContain(".env.test");
  });

  test("removing a clean worktree that has one is refused once", async () => {
    const { a, worktree } = await withSecrets();
    const [full, empty] = [worktree("full"), worktree("empty")];
    full.save(".env", "secret\n");
    empty.save(".claude/settings.local.json", "{}");
    expect(await a.run(`git worktree remove ${empty.root}`)).toMatchObject({ status: 0 });
    expect((await a.run(`git worktree remove ${full.root}`)).deny).toContain(".env");
    expect(await a.run(`git worktree remove ${full.root}`)).toMatchObject({ status: 0 });
  });

  test("one refusal gives all its reasons, and its first line stays short", async () => {
    const { a, b, save } = await withSecrets();
    await a.write("new.ts", "mine\n");
    await a.run("kiwi claim b.ts");
    save("notes.txt", "a person's\n");
    const { deny = "" } = await b.run("echo x >> b.ts; git clean -fdx -e .kiwi");
    for (const name of ["b.ts is held", "new.ts", "notes.txt", ".env"]) expect(deny).toContain(name);
    expect(deny.split("\n")[0]).toMatch(new RegExp(`^Refused by kiwi.{1,60}b\\.ts \\(${a.name}\\)\\. Work on.{1,80}$`));
  });
});

test("an agent that started in a linked worktree is refused once in another copy", async () => {
  const { a, root, worktree } = await stage();
  const side = worktree("side");
  const c = await side.newcomer();
  expect((await c.edit("a.ts", "a1\n", "here\n")).deny).toBeUndefined();
  expect((await c.edit(join(root, "b.ts"), "b1\n", "there\n")).deny).toContain(side.root);
  expect((await c.edit(join(root, "b.ts"), "b1\n", "there\n")).deny).toBeUndefined();
  expect((await c.edit(join(root, "c.ts"), "c1\n", "there\n")).deny).toBeUndefined();
  expect((await a.edit(join(side.root, "c.ts"), "c9\n", "from main\n")).deny).toBeUndefined();
});

test("a notebook edit is judged by its cell", async () => {
  const cell = (id: string, source: string) => ({ cell_type: "code", id, metadata: {}, outputs: [], source });
  const notebook = (first: string) => `${JSON.stringify({ cells: [cell("x", first), cell("y", "y = 1")] }, null, 1)}\n`;
  const { a, b, root } = await stage({ "n.ipynb": notebook("x = 1") });
  await a.write("n.ipynb", notebook("x = 2"));
  const isRefused = async (cell_id: string, edit_mode: string) => {
    const tool_input = { notebook_path: join(root, "n.ipynb"), new_source: "z = 3", cell_id, edit_mode };
    const call = { session_id: "session-2", cwd: root, tool_name: "NotebookEdit", tool_input, tool_use_id: "cell" };
    const { deny } = await b.send({ ...call, hook_event_name: "PreToolUse" });
    await b.send({ ...call, hook_event_name: "PostToolUseFailure" });
    return deny !== undefined;
  };
  for (const [id, mode] of [
    ["y", "replace"],
    ["cell-1", "delete"],
    ["x", "insert"],
  ])
    expect(await isRefused(id!, mode!), mode).toBe(false);
  for (const [id, mode] of [
    ["x", "replace"],
    ["cell-0", "delete"],
  ])
    expect(await isRefused(id!, mode!), mode).toBe(true);
});
