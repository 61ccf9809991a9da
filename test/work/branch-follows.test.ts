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
  await a.undo({ paths: ["a.ts"] });
  expect((await a.commit("x", { branch, paths: ["new.ts"] })).files).toMatchObject([{ path: "new.ts" }]);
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
  ["git stash -q", "a.ts\nb.ts\n"],
  ["git reset -q --hard", "a.ts\nb.ts\n"],
  ["kiwi undo", "a.ts\nb.ts\n"],
  ["git checkout a.ts", "b.ts\n"],
  ["git restore a.ts", "b.ts\n"],
])("after `%s`, the branch has %j", async (command, files) => {
  const { a, git } = await stage();
  await a.edit("a.ts", "a1\n", "by a\n");
  expect(await a.run(`kiwi commit --branch one -m x`)).toMatchObject({ status: 0 });
  expect(await a.run(command)).toMatchObject({ status: 0 });
  await a.edit("b.ts", "b1\n", "by a\n");
  expect(await a.run(`kiwi commit --branch one -m x`)).toMatchObject({ status: 0 });
  expect(git("diff", "--name-only", "HEAD", branch)).toBe(files);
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
