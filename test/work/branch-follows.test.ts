import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sharedCopy, TEN } from "../support/authors.js";
import { git as gitIn, scratch } from "../support/scratch.js";
import { stage } from "../support/stage.js";

const NEW = "export const first = 1;\nexport const second = 2;\n";
const branch = "one";

/** `a` has put a changed a.ts and a new file on the branch. */
async function sent() {
  const copy = sharedCopy();
  const { a, git, root } = copy;
  a.replace("a.ts", "2\n", "two\n");
  a.write("new.ts", NEW);
  await a.commit("first", { branch });
  return {
    ...copy,
    onBranch: () => git("diff", "--name-status", "--no-renames", `HEAD...${branch}`).replaceAll("\t", " "),
    move: (from: string, path: string) =>
      a.run([from, { path, how: "write", from }], () => fs.renameSync(join(root, from), join(root, path))),
    review(path: string, change: (text: string) => string) {
      const folder = join(scratch(), "review");
      git("worktree", "add", "-q", folder, branch);
      fs.writeFileSync(join(folder, path), change(git("show", `${branch}:${path}`)));
      gitIn(folder, "commit", "-qam", "review");
      git("worktree", "remove", folder);
    },
  };
}

test("a deleted or reverted file leaves the branch, also by name and as the only change", async () => {
  const { a, onBranch } = await sent();
  a.remove("new.ts");
  a.write("a.ts", TEN);
  expect(await a.commit("x", { branch, paths: ["new.ts"] })).toMatchObject({
    files: [{ path: "new.ts" }],
    warnings: ["this takes off the branch the lines that are no longer in new.ts"],
  });
  expect(onBranch()).toBe("M a.ts\n");
  await expect(a.commit("here")).rejects.toThrow(/no uncommitted changes/);
  await a.commit("x", { branch });
  expect(onBranch()).toBe("");
  await expect(a.commit("x", { branch })).rejects.toThrow(/no uncommitted changes/);
});

test("a revert keeps what others put on the branch, in the file and in HEAD", async () => {
  const { a, b, git, review } = await sent();
  review("a.ts", (text) => text.replace("5\n", "five\n"));
  b.replace("a.ts", "9\n", "nine\n");
  await b.commit("b", { branch });
  a.replace("a.ts", "two\n", "2\n");
  b.replace("a.ts", "7\n", "seven\n");
  await b.commit("b", { paths: ["a.ts"] });
  await a.commit("x", { branch });
  expect(git("show", "one:a.ts")).toBe(TEN.replace("5", "five").replace("9", "nine"));
});

test.each([(text: string) => `${text}more\n`, (text: string) => `more\n${text}`])(
  "a file that another has added to on the branch is not deleted there (%#)",
  async (change) => {
    const { a, review } = await sent();
    review("new.ts", change);
    a.remove("new.ts");
    await expect(a.commit("x", { branch })).rejects.toThrow(/do not merge with one.*new\.ts/);
  },
);

test("a renamed new file stays on its branch, and is renamed there", async () => {
  const { a, move, onBranch, git } = await sent();
  move("new.ts", "second.ts");
  move("second.ts", "third.ts");
  expect((await a.status()).changes.find(({ path }) => path === "third.ts")?.authors[0]?.branches).toEqual([branch]);
  await expect(a.commit("here")).rejects.toThrow(/nothing to commit.*third\.ts \(one\)/);
  await a.commit("x", { branch });
  expect([onBranch(), git("show", "one:third.ts")]).toEqual(["M a.ts\nA third.ts\n", NEW]);
});

test("a file that is deleted and written anew replaces the branch's", async () => {
  const { a, git } = await sent();
  a.remove("new.ts");
  a.write("new.ts", "other\n");
  await a.commit("x", { branch });
  expect(git("show", "one:new.ts")).toBe("other\n");
});

test("what others take out of the files stays on the branch, as does a person's unnamed new file", async () => {
  const { a, b, person, onBranch } = await sent();
  b.remove("new.ts");
  person.write("a.ts", TEN);
  person.write("notes", "mine\n");
  await person.commit("x", { branch, paths: ["notes"] });
  person.replace("b.ts", "9\n", "nine\n");
  await person.commit("x", { branch });
  a.replace("b.ts", "2\n", "two\n");
  await a.commit("x", { branch });
  expect(onBranch()).toBe("M a.ts\nM b.ts\nA new.ts\nA notes\n");
});

test.each([
  "git stash -q",
  "git reset -q --hard",
  "kiwi undo",
  "kiwi undo a.ts",
  "git restore a.ts",
  "git checkout -- . && git clean -fdq",
])("after `%s`, the lines stay on the branch until their file is named alone", async (command) => {
  const { a, git } = await stage();
  const onBranch = () => git("diff", "--name-only", "HEAD", branch);
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.run("kiwi commit --branch one -m x");
  expect(await a.run(command)).toMatchObject({ status: 0 });
  await a.edit("b.ts", "b1\n", "by a\n");
  const fix = await a.run("kiwi commit --branch one -m x a.ts b.ts");
  expect([onBranch(), fix.printed]).toEqual([
    "a.ts\nb.ts\n",
    expect.stringMatching(/the branch keeps .* a\.ts\. To take/),
  ]);
  const revert = await a.run("kiwi commit --branch one -m x a.ts");
  expect([onBranch(), revert.printed]).toEqual(["b.ts\n", expect.stringMatching(/this takes off the branch .* a\.ts/)]);
});

test.each([[["git restore a.ts", "echo fix >> a.ts"]], [["git checkout -- . && echo fix >> a.ts"]]])(
  "a fix in a file that was cleared is added to the branch's lines: %j",
  async (commands) => {
    const { a, git } = await stage();
    await a.edit("a.ts", "a1\n", "by a\n");
    await a.run("kiwi commit --branch one -m x");
    for (const command of [...commands, "kiwi commit --branch one -m x a.ts"])
      expect(await a.run(command)).toMatchObject({ status: 0 });
    expect(git("show", "one:a.ts")).toMatch(/^by a\n.*fix\n$/s);
  },
);

test("lines that come back from the stash are on their branch again", async () => {
  const { a, b, git } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  for (const command of ["kiwi commit --branch one -m x", "git stash -q", "git stash pop -q"]) await a.run(command);
  await b.edit("a.ts", "a9\n", "by b\n");
  expect((await a.run("kiwi commit -m here")).printed).toMatch("left out lines that are on a branch");
  await a.edit("a.ts", "by a\n", "reworded\n");
  expect(await a.run("kiwi commit --branch one -m x")).toMatchObject({ status: 0 });
  expect(git("show", "one:a.ts")).toMatch(/^reworded\na2\n/);
});

test("a person's stash takes nothing off their branch, and once it is back nothing is said of it", async () => {
  const { person, git } = sharedCopy();
  person.replace("a.ts", "2\n", "two\n");
  await person.commit("x", { branch });
  git("stash", "-q");
  await expect(person.commit("x", { branch })).rejects.toThrow(/nothing to commit.*the branch keeps/);
  person.replace("b.ts", "2\n", "two\n");
  expect((await person.commit("x", { branch })).files).toMatchObject([{ path: "b.ts" }]);
  git("stash", "pop", "-q");
  person.replace("a.ts", "9\n", "nine\n");
  expect((await person.commit("x", { branch })).warnings).toEqual([]);
  expect(git("show", "one:a.ts")).toBe(TEN.replace("2", "two").replace("9", "nine"));
});

test.each(["git", "kiwi"])("a branch that %s makes again under its old name has none of the old lines", async (by) => {
  const { a, b, git, onBranch } = await sent();
  git("branch", "-D", branch);
  if (by === "git") git("branch", branch);
  b.replace("b.ts", "2\n", "two\n");
  await b.commit("x", { branch });
  a.remove("new.ts");
  a.write("new.ts", NEW);
  await a.commit("x", { branch });
  expect(onBranch()).toBe("M a.ts\nM b.ts\nA new.ts\n");
});
