import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../../support/processes.js";
import { scratch } from "../../support/scratch.js";
import { FILES, stage } from "../../support/stage.js";

/** A program that kiwi cannot see into. */
const script = (body: string) => `sh ${join(scratch({ "script.sh": body }), "script.sh")}`;

test("status gives each file its author, also once the turns have ended", async () => {
  const { a, b, save, json } = await stage(FILES, { agents: ["claude", "codex"], processes: true });
  await a.edit("a.ts", "a1\n", "one\n");
  await b.run(`python3 -c "open('b.ts', 'w').write('new\\n')"`);
  save("c.ts", `${FILES["c.ts"]}mine\n`);
  await a.stop();
  await b.stop();
  const { agents, changes } = await json("status");
  expect(agents).toMatchObject(
    [a, b].map(({ name }) => ({ actor: name, state: "idle", branch: "main", worktree: null })),
  );
  expect(changes).toMatchObject([
    { path: "a.ts", authors: [{ actor: a.name, added: 1, removed: 1, certain: true }] },
    { path: "b.ts", authors: [{ actor: b.name, added: 1, removed: 20, certain: true }] },
    { path: "c.ts", authors: [{ actor: "outside", added: 1, removed: 0, certain: true }] },
  ]);
});

test.each([
  ["a script that works out the name", () => script("n=a; echo other > $n.ts")],
  ["git's plumbing", () => "git read-tree HEAD && git checkout-index -a -f"],
])("an overwrite by %s is told to both, logged, and can be mended", async (_, command) => {
  const { a, b, text, json } = await stage();
  await a.edit("a.ts", "a1\n", "precious\n");
  const harm = await b.run(command());
  expect(harm.deny).toBeUndefined();
  expect(harm.context).toMatch(new RegExp(`${a.name} in a.ts.*kiwi restore a.ts`));
  const told = await a.listen();
  expect(told).toMatch(new RegExp(`a.ts.*${b.name}.*kiwi restore a.ts.*precious`, "s"));
  expect([await a.listen(), await b.listen()]).toEqual([undefined, undefined]);
  expect((await json("log")).events).toContainEqual(
    expect.objectContaining({ op: "overwrite", actor: b.name, holder: a.name }),
  );
  expect(await a.run("kiwi restore a.ts")).toMatchObject({ status: 0 });
  expect(text("a.ts")).toContain("precious\n");
  expect(await a.listen()).toBeUndefined();
});

test("an overwrite typed into a running shell, which raises no hook, is told to both", async () => {
  const { a, b, save, text } = await stage(FILES, { agents: ["claude", "codex"] });
  await a.edit("a.ts", "a1\n", "precious\n");
  await b.before({ kind: "shell", command: "bash" }, "never ends");
  save("a.ts", "typed\n");
  expect((await b.run("node -e 0")).context).toMatch(new RegExp(`${a.name} in a.ts.*kiwi restore a.ts`));
  expect(await a.listen()).toMatch(new RegExp(`a.ts.*${b.name}.*kiwi restore a.ts`));
  await a.run("kiwi restore a.ts");
  expect(text("a.ts")).toContain("precious\n");
});

test("when both sides of an overwrite restore the file, the second does not reverse the first", async () => {
  const { a, b, text, json, cli } = await stage();
  await a.edit("a.ts", "a1\n", "precious\n");
  await b.run(script("n=a; echo other > $n.ts"));
  expect(await a.run("kiwi restore a.ts")).toMatchObject({ status: 0 });
  const advice = `kiwi restore a.ts --by ${b.name}`;
  expect(await b.listen()).toContain(advice);
  expect(await b.run("kiwi restore a.ts")).toMatchObject({ status: 1 });
  expect(text("a.ts")).toContain("precious\n");
  expect((await json("status")).lost).toEqual([]);
  await cli(...advice.split(" ").slice(1));
  expect(text("a.ts")).toBe("other\n");
});

test("the command that undo prints reverses it, though the author lost other lines earlier", async () => {
  const { a, b, text, cli, git } = await stage();
  await a.edit("a.ts", "a1\n", "first\n");
  await a.stop();
  await b.edit("a.ts", "first\n", "by b\n");
  git("commit", "-qam", "all");
  await a.edit("a.ts", "a15\n", "third\n");
  const before = text("a.ts");
  const { stdout } = await cli("undo", "--by", a.name);
  await cli(...stdout.trim().split("back: kiwi ")[1]!.split(" "));
  expect(text("a.ts")).toBe(before);
});

test("restore names files as they must be typed in the current folder", async () => {
  const { sh } = await stage();
  expect((await sh("cd src && kiwi restore d.ts")).stderr).toContain("kiwi restore d.ts --list");
});

test("a command that changes a held file unforeseen is reported though no line is lost", async () => {
  const { a, b, json } = await stage();
  await a.run("kiwi claim a.ts");
  expect((await b.run(script("echo more >> a.ts"))).context).toMatch(
    new RegExp(`a.ts \\(${a.name}\\).*kiwi undo a.ts`),
  );
  expect(await a.listen()).toMatch(new RegExp(`a.ts, which you hold.*${b.name}`));
  expect((await json("log")).events[0]).toMatchObject({ op: "overwrite", path: "a.ts" });
});

test("what an agent wrote only through a script is guarded too", async () => {
  const { a, b } = await stage();
  await a.run(script("echo generated >> a.ts"));
  for (const _ of [1, 2])
    expect((await b.run("git checkout -- .")).deny).toContain(`a.ts (perhaps ${a.name}, working)`);
});

test("a person's work is refused once to a reset, and one command brings it back", async () => {
  const { b, save, text, cli, json } = await stage();
  save("a.ts", "mine\n");
  save("notes.md", "notes\n");
  const command = "git reset --hard && git clean -fd";
  expect((await b.run(command)).deny).toMatch(/once.*a\.ts.*notes\.md/s);
  const repeat = await b.run(command);
  expect(repeat).toMatchObject({ deny: undefined, status: 0, warning: expect.stringContaining("kiwi restore") });
  expect(text("notes.md")).toBeUndefined();
  expect((await json("log")).events.map(({ op }: any) => op)).toEqual(
    expect.arrayContaining(["refuse", "override", "overwrite"]),
  );
  expect((await cli("restore", "--by", "outside")).status).toBe(0);
  expect([text("a.ts"), text("notes.md")]).toEqual(["mine\n", "notes\n"]);
  expect((await b.run(command)).deny).toContain("once");
});

test("a save during a command is uncertain, and is committed only on request", async () => {
  const { b, save, authors, git } = await stage();
  await b.edit("b.ts", "b1\n", "one\n");
  await b.use({ kind: "shell", command: "npm test c.ts" }, () => save("c.ts", "saved\n"));
  expect(authors()["c.ts"]).toEqual([`${b.name} or outside`]);
  expect(await b.run("kiwi commit -m mine")).toMatchObject({ status: 1, printed: expect.stringContaining("c.ts") });
  expect(await b.run("kiwi commit -m mine --uncertain skip")).toMatchObject({ status: 0 });
  expect(git("status", "--porcelain")).toBe(" M c.ts\n");
});

test("files from two generators at once are either agent's", async () => {
  const { a, b, save, authors } = await stage();
  await a.use({ kind: "shell", command: "make one > named.ts" }, () =>
    b.use({ kind: "shell", command: "make two" }, () => {
      for (const path of ["named.ts", "one.ts", "two.ts"]) save(path, `${path}\n`);
    }),
  );
  const either = [[a.name, b.name, "outside"].sort().join(" or ")];
  expect(authors()).toEqual({ "named.ts": [a.name], "one.ts": either, "two.ts": either });
});

test("undo takes out one author's changes and leaves the other's", async () => {
  const { a, b, cli, git, text } = await stage();
  for (const name of "abc") await a.edit(`${name}.ts`, `${name}1\n`, "by a\n");
  await b.edit("b.ts", "b2\n", "by b\n");
  await a.stop();
  await b.stop();
  expect((await cli("undo", "--by", a.name)).status).toBe(0);
  expect(git("status", "--porcelain")).toBe(" M b.ts\n");
  expect(text("b.ts")).toBe(FILES["b.ts"].replace("b2\n", "by b\n"));
});

test.each(["mv a.ts m.ts", "git mv a.ts m.ts", "kiwi mv a.ts m.ts"])(
  "after %s the lines are still their author's",
  async (move) => {
    const { a, b, authors } = await stage();
    await b.edit("a.ts", "a1\n", "by b\n");
    await b.stop();
    expect(await a.run(move)).toMatchObject({ deny: undefined, status: 0 });
    expect(authors()["m.ts"]).toContain(b.name);
    expect(await b.listen()).toBeUndefined();
    await b.stop();
    expect((await a.run("rm m.ts")).deny).toMatch(/once.*by b/s);
    expect((await a.run("rm m.ts")).status).toBe(0);
  },
);

test("a write that never happens makes no author", async () => {
  const { a, save, authors } = await stage();
  await a.run("if false; then echo x > a.ts; fi");
  save("a.ts", "mine\n");
  expect(authors()).toEqual({ "a.ts": ["outside"] });
});

test("ignored files are never kept, and the hook says what else was not", async () => {
  const { a, root, save, json } = await stage({ ...FILES, ".gitignore": ".env\n" });
  const { context } = await a.use({ kind: "shell", command: "./generate" }, () => {
    save(".env", "SECRET=1\n");
    fs.mkdirSync(join(root, "out"));
    for (let n = 0; n < 1100; n++) fs.writeFileSync(join(root, "out", `${n}.txt`), `${n}\n`);
  });
  expect(context).toMatch(/not ke(?:ep|pt)/);
  expect((await json("restore", ".env", "--list")).versions).toEqual([]);
});

test("of calls that report no end, an exact edit is the agent's and a command's write is uncertain", async () => {
  const { a, b, root, save, authors } = await stage();
  await a.before({ kind: "edit", path: join(root, "a.ts"), replacements: [{ old: "a1\n", new: "one\n" }] });
  save("a.ts", FILES["a.ts"].replace("a1\n", "one\n"));
  await a.before({ kind: "shell", command: "echo x > b.ts" });
  save("b.ts", "x\n");
  await a.stop();
  expect(authors()).toEqual({ "a.ts": [a.name], "b.ts": [`${a.name} or outside`] });
  expect((await b.write("b.ts", "y\n")).deny).toContain("once");
});

test("what a kiwi run changes belongs to its actor", async () => {
  const { sh, authors } = await stage();
  await sh("kiwi --actor tool run a.ts -- sh -c 'echo more >> a.ts'");
  await until(() => authors()["a.ts"]);
  expect(authors()["a.ts"]?.[0]).toMatch(/^tool/);
});

test("a file that another's hook finds empty, in the middle of an edit's write, keeps its authors", async () => {
  const { a, b, root, text, save, authors } = await stage();
  await b.edit("a.ts", "a15\n", "from b\n");
  const replacements = [{ old: "a5\n", new: "from a\n" }];
  await a.use({ kind: "edit", path: `${root}/a.ts`, replacements }, async () => {
    const edited = text("a.ts")!.replace("a5\n", "from a\n");
    save("a.ts", "");
    expect((await b.run("./missing.sh")).context).toBeUndefined();
    save("a.ts", edited);
  });
  expect(authors()).toEqual({ "a.ts": [a.name, b.name].sort() });
});

test("a command that discards two authors' lines is told of both, and not of one or the other", async () => {
  const { a, b, sh } = await stage({ "a.ts": "one\ntwo\n", "reset.sh": "git checkout -q a.ts\n" });
  await sh("echo mine >> a.ts");
  await a.edit("a.ts", "one", "first");
  const { context } = await b.run("sh reset.sh");
  expect(context).toMatch(/uncommitted lines of (outside \(.*\) and \S+|\S+ and outside \(.*\)) in a\.ts/);
});

test("a save after a command that was declined is not taken for the agent's", async () => {
  const { a, save, authors } = await stage();
  await a.read("a.ts");
  await a.shell("sed -i s/a1/one/ a.ts");
  save("a.ts", `${FILES["a.ts"]}mine\n`);
  await a.turn();
  expect(authors()).toEqual({ "a.ts": [`${a.name} or outside`] });
  expect(await a.run("kiwi commit -m mine")).toMatchObject({ status: 1 });
});

test("a file that another's script has only just emptied is not reported as lost", async () => {
  const { a, b, text, save, authors } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  const heard = await b.use({ kind: "shell", command: "./codemod" }, async () => {
    const rewritten = `${text("a.ts")}more\n`;
    save("a.ts", "");
    expect((await a.edit("b.ts", "b1\n", "by a\n")).context).toBeUndefined();
    expect((await a.shell("./tests")).context).toBeUndefined();
    save("a.ts", rewritten);
    await a.stop();
  });
  expect(heard.context ?? "").not.toContain("restore");
  expect(authors()["a.ts"]).toContain(a.name);
});

test("a script that leaves a file empty is told so, though another's command runs", async () => {
  const { a, b } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.shell("./tests");
  expect((await b.run(script(": > a.ts"))).context).toContain("kiwi restore a.ts");
});

test("notices that are due together stay under 1,500 characters, and each comes once", async () => {
  const names = ["one", "two", "three", "four", "five", "six"].map((name) => `${name.repeat(12)}.ts`);
  const { a, b } = await stage();
  for (const name of names) await a.write(name, `${"a long line of precious work ".repeat(5)}\n`.repeat(9));
  for (const name of names) await b.run(script(`echo other > ${name}`));
  const heard: string[] = [];
  const next = async () => (await a.shell("ls")).context;
  for (let told = await next(); told; told = await next()) heard.push(told);
  expect(heard.filter((told) => told.length >= 1500)).toEqual([]);
  expect(
    heard
      .join()
      .match(/(?<=kiwi restore )\w+\.ts/g)
      ?.sort(),
  ).toEqual(names.toSorted());
});

test("a secret can be forgotten after its worktree was removed", async () => {
  const { worktree, git, sh, cli } = await stage();
  const [gone, other] = [worktree("gone"), worktree("other")];
  await (await gone.newcomer()).write("key.txt", "hunter2\n");
  await (await other.newcomer()).write("key.txt", "harmless\n");
  git("worktree", "remove", "--force", gone.root);
  expect((await sh("grep -rl hunter2 .git/kiwi")).stdout).not.toBe("");
  expect((await cli("restore", "key.txt", "--forget")).status).toBe(0);
  expect((await sh("grep -rl hunter2 .git/kiwi")).stdout).toBe("");
  expect((await sh("grep -rl harmless .git/kiwi")).stdout).not.toBe("");
});

test.each(["mv", "git mv", "kiwi mv"])("undo of a %s takes another's lines back to the old name", async (move) => {
  const { a, b, text, authors, json } = await stage();
  await a.edit("a.ts", "a3\n", "");
  await b.edit("a.ts", "a1\n", "before\n");
  await b.stop();
  await a.run(`${move} a.ts m.ts`);
  await a.edit("m.ts", "a9\n", "by a\n");
  await b.edit("m.ts", "a20\n", "a20\nafter\n");
  await b.stop();
  expect(await a.run("kiwi undo m.ts")).toMatchObject({ status: 1 });
  await a.run("chmod +x m.ts");
  const moved = text("m.ts");
  const undone = await a.run("kiwi undo --uncertain include");
  expect(undone).toMatchObject({ status: 0, context: undefined });
  expect([text("a.ts"), text("m.ts")]).toEqual([`${FILES["a.ts"].replace("a1\n", "before\n")}after\n`, undefined]);
  expect(authors()).toEqual({ "a.ts": [b.name] });
  expect([await b.listen(), (await json("status")).lost]).toEqual([undefined, []]);
  await a.run(undone.printed!.split("back: ")[1]!);
  expect([text("a.ts"), text("m.ts")]).toEqual([undefined, moved]);
  expect(authors()["m.ts"]).toContain(b.name);
});

test("forgetting a secret that was just taken out leaves the other lines with their author", async () => {
  const { a, save, cli, authors } = await stage();
  save("a.ts", `${FILES["a.ts"]}SECRET\n`);
  await a.run("echo more >> a.ts");
  save("a.ts", `${FILES["a.ts"]}more\n`);
  await cli("restore", "a.ts", "--forget");
  expect(authors()).toEqual({ "a.ts": [a.name] });
});

test("an author hears of an overwrite typed into a running shell when it next edits any file", async () => {
  const { a, b, save } = await stage(FILES, { agents: ["claude", "codex"] });
  await a.edit("a.ts", "a1\n", "precious\n");
  await b.before({ kind: "shell", command: "bash" }, "never ends");
  save("a.ts", "typed\n");
  expect((await a.edit("b.ts", "b1\n", "one\n")).context).toMatch(new RegExp(`a.ts.*${b.name}.*kiwi restore a.ts`));
});

test("undoing a staged rename does not stage the lines of another that go back with it", async () => {
  const { a, b, git, text } = await stage();
  await b.edit("a.ts", "a2\n", "by b\n");
  await b.stop();
  await a.run("git mv a.ts m.ts");
  expect(await a.run("kiwi undo")).toMatchObject({ status: 0 });
  expect([text("a.ts"), text("m.ts")]).toEqual([expect.stringContaining("by b\n"), undefined]);
  expect(git("diff", "--cached", "--", "a.ts")).toBe("");
});

test("undoing a move over a tracked file does not leave another's lines in that file", async () => {
  const { a, b, text } = await stage();
  await b.edit("a.ts", "a1\n", "by b\n");
  await b.quit();
  await a.run("mv -f a.ts b.ts");
  const moved = text("b.ts");
  expect(await a.run("kiwi undo")).toMatchObject({ status: 1, printed: expect.stringContaining(b.name) });
  expect([text("a.ts"), text("b.ts")]).toEqual([undefined, moved]);
});

test("a commit does not delete a line whose changed form another has overwritten", async () => {
  const { a, save, text, git } = await stage();
  await a.edit("a.ts", "a1\n", "  a1\n");
  await a.edit("a.ts", "a2\n", "a2\nnew by a\n");
  save("a.ts", text("a.ts").replace("  a1\n", "something else\n"));
  expect(await a.run("kiwi commit -m work")).toMatchObject({ status: 0 });
  expect(git("show", "HEAD:a.ts")).toMatch(/^a1\na2\nnew by a\n/m);
});
