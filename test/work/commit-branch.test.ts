import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedCopy, TEN } from "../support/authors.js";
import { git as gitIn, scratch } from "../support/scratch.js";

const sharesIn = async (author, path: string) =>
  (await author.status()).changes
    .find((file) => file.path === path)
    ?.authors.map(({ actor, branches }) => [actor, branches]);

describe("commit --branch", () => {
  test("makes the branch at HEAD, and leaves HEAD, the index, the files and their authors", async () => {
    const { root, a, b, git, read } = sharedCopy();
    a.replace("a.ts", "2\n", "two\n");
    a.write("new.ts", "new\n");
    b.replace("a.ts", "3\n", "three\n");
    git("add", "a.ts");
    const state = () => [git("rev-parse", "HEAD"), fs.readFileSync(join(root, ".git/index")), read("a.ts")];
    const before = state();

    expect((await a.commit("x", { branch: "one", dryRun: true })).files).toHaveLength(2);
    expect(git("branch", "--list", "one")).toBe("");
    const { branch, commit } = await a.commit("first", { branch: "one" });
    expect([branch, `${commit}\n`, git("rev-parse", "one^")]).toEqual(["one", git("rev-parse", "one"), before[0]]);
    expect(git("show", "one:a.ts", "one:new.ts")).toBe(`${TEN.replace("2", "two")}new\n`);
    expect(state()).toEqual(before);
    expect(await sharesIn(a, "a.ts")).toEqual([
      [a.actor, ["one"]],
      [b.actor, undefined],
    ]);
    await expect(a.commit("again", { branch: "one" })).rejects.toThrow(/one has all of those changes/);
  });

  test("refuses a branch that is checked out, and a bad name", async () => {
    const { a, git } = sharedCopy();
    a.write("new.ts", "new\n");
    git("worktree", "add", "-q", "-b", "there", join(scratch(), "there"));
    for (const branch of ["there", git("branch", "--show-current").trim()])
      await expect(a.commit("x", { branch })).rejects.toThrow(/is checked out/);
    for (const branch of ["", "a..b", "-x", "HEAD"])
      await expect(a.commit("x", { branch })).rejects.toThrow(/invalid branch name/);
  });

  test("adds only what is new, and reverts nothing that others put there", async () => {
    const { a, b, git } = sharedCopy();
    a.write("a.ts", TEN.replace("2\n", "two\n").replace("5\n", "5\nfive\n").replace("9\n", "nine\n"));
    await a.commit("first", { branch: "one" });
    const review = join(scratch(), "review");
    git("worktree", "add", "-q", review, "one");
    fs.writeFileSync(join(review, "a.ts"), git("show", "one:a.ts").replace("two", "TWO"));
    gitIn(review, "commit", "-qam", "review");
    git("worktree", "remove", review);
    b.replace("a.ts", "7\n", "seven\n");
    await b.commit("b", { branch: "one" });

    a.replace("a.ts", "five\n", "");
    a.replace("a.ts", "nine", "neun");
    await a.commit("second", { branch: "one" });
    expect(git("show", "one:a.ts")).toBe("1\nTWO\n3\n4\n5\n6\nseven\n8\nneun\n10\n");
    a.replace("a.ts", "two", "zwei");
    await expect(a.commit("third", { branch: "one" })).rejects.toThrow(/do not merge with one.*a\.ts/);
  });

  test("one author's later commit keeps the lines that went there with another's", async () => {
    const { a, b, person, git } = sharedCopy();
    a.replace("a.ts", "2\n", "two\n");
    b.replace("a.ts", "5\n", "five\n");
    await person.commit("both", { branch: "one", by: [a.actor, b.actor] });
    a.replace("a.ts", "9\n", "nine\n");
    await a.commit("more", { branch: "one" });
    expect(git("show", "one:a.ts")).toBe("1\ntwo\n3\n4\nfive\n6\n7\n8\nnine\n10\n");
  });

  test("commits elsewhere leave those lines out, unless their paths are named", async () => {
    const { a, git, hook } = sharedCopy();
    a.replace("a.ts", "2\n", "two\n");
    a.write("new.ts", "new\n");
    await a.commit("first", { branch: "one" });
    await expect(a.commit("here")).rejects.toThrow(/nothing to commit.*a\.ts \(one\)/);
    a.replace("a.ts", "3\n", "three\n");
    await a.commit("second", { branch: "other" });
    expect(git("diff", "--name-only", "HEAD", "other")).toBe("a.ts\n");
    expect(git("show", "other:a.ts")).toBe(TEN.replace("3", "three"));

    a.replace("a.ts", "9\n", "nine\n");
    hook("pre-commit", "git add a.ts");
    expect((await a.commit("here")).warnings.join()).toMatch(/left out lines that are on a branch/);
    hook("pre-commit", "true");
    expect(git("show", "HEAD:a.ts")).toBe(TEN.replace("9", "nine"));
    expect(await sharesIn(a, "a.ts")).toEqual([[a.actor, ["one", "other"]]]);

    a.replace("a.ts", "two", "zwei");
    await expect(a.commit("here")).rejects.toThrow(/build on lines that are on a branch.*a\.ts \(one\)/);
    await a.commit("named", { paths: ["a.ts", "new.ts"] });
    expect(git("status", "-s")).toBe("");
  });

  test("another's commit at the same place leaves the lines on their branch", async () => {
    const { a, b, git } = sharedCopy();
    a.write("a.ts", `${TEN}first\n`);
    b.write("a.ts", `${TEN}first\nsecond\n`);
    await a.commit("a", { branch: "one" });
    await b.commit("b");
    a.replace("a.ts", "2\n", "two\n");
    await a.commit("here");
    expect(git("show", "HEAD:a.ts")).toBe(`${TEN.replace("2", "two")}second\n`);
    await expect(a.commit("a", { branch: "one" })).rejects.toThrow(/has all/);
  });

  test("the branch is forgotten once HEAD has the lines, they are undone, or it is deleted", async () => {
    const { a, git, read, root } = sharedCopy();
    a.replace("a.ts", "2\n", "two\n");
    await a.commit("first", { branch: "one" });
    a.replace("a.ts", "9\n", "nine\n");
    git("reset", "-q", git("commit-tree", "-p", "HEAD", "-m", "squashed", "one^{tree}").trim());
    expect(await sharesIn(a, "a.ts")).toEqual([[a.actor, undefined]]);

    await a.commit("second", { branch: "two" });
    await a.undo();
    a.replace("a.ts", "5\n", "five\n");
    await a.commit("third", { branch: "two" });
    expect(git("show", "two:a.ts")).toBe(read("a.ts").replace("9", "nine"));

    git("branch", "-D", "two");
    expect(await sharesIn(a, "a.ts")).toEqual([[a.actor, undefined]]);
    await a.commit("here");
    expect(gitIn(root, "status", "-s")).toBe("");
  });

  test("a hook that fails leaves no branch", async () => {
    const { a, git, hook } = sharedCopy();
    a.write("new.ts", "new\n");
    hook("pre-commit", "git diff --cached --name-only; exit 1");
    await expect(a.commit("x", { branch: "one" })).rejects.toThrow(/new\.ts/);
    expect(git("branch", "--list", "one")).toBe("");
  });
});

test("with --alone, the hooks of a commit to a branch see only its lines", async () => {
  const { a, b, git, hook } = sharedCopy();
  a.replace("a.ts", "2\n", "two\n");
  b.replace("a.ts", "9\n", "broken\n");
  hook("pre-commit", "grep -q two a.ts && ! grep -q broken a.ts");
  await expect(a.commit("x", { branch: "one" })).rejects.toThrow(/--alone/);
  await a.commit("x", { branch: "one", alone: true });
  expect(git("show", "one:a.ts")).toBe(TEN.replace("2", "two"));
});
