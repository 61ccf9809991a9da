import { expect, test } from "vitest";
import { FILES, stage } from "../../support/stage.js";

const WITH_SCRIPT = { ...FILES, "tidy.sh": "git stash clear\n" };

test("when a script drops another worktree's stash, both sides are told, and the lines come back", async () => {
  const { b, worktree } = await stage(WITH_SCRIPT);
  const other = worktree("w");
  const a = await other.newcomer();
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.write("new.bin", "\0by a");
  await a.run("git stash -u");
  expect((await other.json("status")).lost).toEqual([]);

  expect((await b.run("sh tidy.sh")).context).toMatch(`lines of ${a.name} in new.bin, a.ts were discarded`);
  expect(await a.listen()).toMatch(/your uncommitted lines in new\.bin, a\.ts were discarded.*kiwi restore/);
  expect(await a.run("kiwi restore a.ts new.bin")).toMatchObject({ status: 0 });
  expect(other.text("new.bin")).toBe("\0by a");
  expect(other.authors()).toEqual({ "a.ts": [a.name], "new.bin": [a.name] });
});

test("a person is shown how to get back a stash that an agent dropped", async () => {
  const { a, save, git, json, cli, text } = await stage();
  save("a.ts", `${FILES["a.ts"]}by a person\n`);
  await a.run("./build");
  git("stash");
  expect((await a.run("git stash drop")).warning).toMatch(/your uncommitted lines in a\.ts.*kiwi restore a\.ts/);
  expect((await json("status")).lost).toMatchObject([{ path: "a.ts", authors: ["outside"], by: [a.name] }]);
  await cli("restore", "a.ts");
  expect(text("a.ts")).toContain("by a person");
});

test("an agent hears that a person dropped its stash", async () => {
  const { a, git } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.run("git stash");
  git("stash", "drop");
  expect((await a.run("./build")).context).toMatch(/lines in a\.ts were discarded/);
});

test.each([
  "git stash pop",
  "git stash apply && git stash drop",
  "git stash pop && git stash",
  "git switch -c topic && git stash pop && git commit -am work && git switch -",
  "cd $OTHER && git stash pop",
  "cd $OTHER && git stash pop && git commit -am work && git switch -c next main",
  "git stash pop && git mv a.ts z.ts",
  "git mv a.ts z.ts && git commit -m rename && git stash pop",
  "git stash pop && sed -i 's/^by a/  by  a;/' a.ts",
  "git branch keep stash@{0} && git stash drop",
])("nothing is lost by %s", async (command) => {
  const { a, b, save, worktree, json } = await stage();
  await b.quit();
  const other = worktree("w");
  save("b.ts", `${FILES["b.ts"]}by a person\n`);
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.run("git stash");
  const heard = await a.run(command.replace("$OTHER", other.root));
  expect(heard).toMatchObject({ status: 0, context: undefined, warning: undefined });
  expect((await json("status")).lost.filter(({ how }) => how === "discarded")).toEqual([]);
});

test.each([
  ["one of its lines is in the file anyway", "echo 'import x' >> a.ts && git stash clear"],
  ["git has pruned it", "git stash clear && git gc -q --prune=now"],
])("a dropped entry is reported though %s", async (_, script) => {
  const { a, b, json } = await stage({ ...FILES, "tidy.sh": script });
  await a.edit("a.ts", "a1\n", "import x\nby a\n");
  await a.run("git stash");
  await b.run("sh tidy.sh");
  expect((await json("status")).lost).toMatchObject([{ path: "a.ts", how: "discarded", authors: [a.name] }]);
});

test("an agent that pops one entry is not blamed for another that goes meanwhile", async () => {
  const { a, b, git, json } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.run("git stash");
  await b.edit("b.ts", "b1\n", "by b\n");
  await b.run("git stash");
  await b.use({ kind: "shell", command: "git stash pop" }, () => ["pop", "drop"].map((verb) => git("stash", verb)));
  expect((await json("status")).lost).toMatchObject([{ path: "a.ts", by: [b.name, "outside"] }]);
});

test("an agent that drops its own stash hears nothing", async () => {
  const { a, json } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.run("git stash");
  expect(await a.run("git stash drop")).toMatchObject({ status: 0, context: undefined });
  expect((await json("status")).lost).toEqual([]);
});
