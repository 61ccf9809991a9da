import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { git, scratch } from "../support/scratch.js";
import { Checkout, checkout, lines, TEN } from "./checkout.js";

const BOTH = ["a.txt A +1 -1", "a.txt B +1 -0", "new.txt A +1 -0"];

/** The branch `other` is one commit ahead, which changed line five. */
function twoAuthors() {
  const copy = checkout();
  copy.sh(
    "git switch -qc other; sed -i.bak s/five/cinq/ a.txt; rm a.txt.bak; git commit -qam other; git switch -q main",
  );
  copy.edit("A", "a.txt", "two", "deux");
  copy.edit("B", "a.txt", "nine\n", "nine\nand a half\n");
  copy.write("A", "new.txt", lines("fresh"));
  return copy;
}

const MAKERS = {
  "a person": (copy: Checkout, command: string) => {
    copy.sh(command);
    copy.status();
  },
  "a script": (copy: Checkout, command: string) => copy.run("C", command),
  "a foreseen command": (copy: Checkout, command: string) => copy.run("C", command, { "": "git" }),
};

describe.each(Object.entries(MAKERS))("when %s runs git", (_, run) => {
  test("a commit of everything leaves no change", () => {
    const copy = twoAuthors();
    run(copy, "git add -A; git commit -qm all");
    expect(copy.status()).toEqual([]);
    expect(copy.losses.map(({ how }) => how)).toEqual(["committed", "committed", "committed"]);
    expect(copy.record((record) => record.losses())).toEqual([]);
  });

  test("a commit of part of a file leaves the rest with its authors", () => {
    const copy = twoAuthors();
    copy.edit("A", "a.txt", "six", "sechs");
    copy.save(".git/part", TEN.replace("two", "deux"));
    run(copy, "git update-index --cacheinfo 100644,$(git hash-object -w .git/part),a.txt; git commit -qm part");
    expect(copy.status()).toEqual(BOTH);
    expect(copy.share("A", "a.txt")).toBe(TEN.replace("two", "deux").replace("six", "sechs"));
  });

  test("lines that are uncommitted again have their authors again", () => {
    const copy = twoAuthors();
    run(copy, "git add -A; git commit -qm all");
    run(copy, "git reset -q HEAD^");
    expect(copy.status()).toEqual(BOTH);
  });

  test("a stash and its pop keep the authors", () => {
    const copy = twoAuthors();
    run(copy, "git stash -qu");
    expect(copy.status()).toEqual([]);
    expect(copy.losses.map(({ how }) => how)).toEqual(["stashed", "stashed", "stashed"]);
    run(copy, "git stash pop -q");
    expect(copy.status()).toEqual(BOTH);
    expect(copy.record((record) => record.losses())).toEqual([]);
  });

  test("so does a pop on another branch", () => {
    const copy = twoAuthors();
    run(copy, "git stash -qu");
    run(copy, "git switch -q other");
    run(copy, "git stash pop -q");
    expect(copy.status()).toEqual(BOTH);
  });

  test("and one in another worktree", () => {
    const copy = twoAuthors();
    const top = join(scratch(), "w");
    copy.git("worktree", "add", "-q", top, "other");
    const other = new Checkout(top);
    other.status();
    run(copy, "git stash -qu");
    run(other, "git stash pop -q");
    expect(other.status()).toEqual(BOTH);
  });

  test.each([
    "git add -A",
    "git switch -qc third",
    "git switch -qm other",
    "git rebase -q --autostash other",
    "git merge -q --autostash other",
    "git stash -q; git cherry-pick other; git stash pop -q",
    "git add -A; git commit -qm wip; git rebase -q other; git reset -q HEAD^",
  ])("`%s` keeps the authors and loses nothing", (command) => {
    const copy = twoAuthors();
    run(copy, command);
    expect(copy.status()).toEqual(BOTH);
    expect([copy.losses, copy.problems]).toEqual([[], []]);
  });

  test("lines committed on a branch that is then left are not lost", () => {
    const copy = twoAuthors();
    run(copy, "git switch -qc third; git add -A; git commit -qm all; git switch -q main");
    expect(copy.losses.map(({ how }) => how)).toEqual(["committed", "committed", "committed"]);
  });

  test("a hard reset to another commit loses lines, which merge back", () => {
    const copy = twoAuthors();
    run(copy, "git reset -q --hard other; git clean -qfd");
    expect(copy.losses.map(({ how }) => how)).toEqual(["discarded", "discarded", "discarded"]);
    copy.restore("B");
    copy.restore("A");
    expect(copy.status()).toEqual(BOTH);
    expect(copy.read("a.txt")).toBe(
      TEN.replace("two", "deux").replace("five", "cinq").replace("ten", "and a half\nten"),
    );
  });

  test("what a merge or a soft reset leaves uncommitted is no agent's for certain", () => {
    const copy = checkout();
    copy.sh("echo more >> b.txt; git commit -qam more");
    run(copy, "git reset -q --soft HEAD^");
    expect(copy.status()).toEqual([expect.stringMatching(/^b.txt (C\|)?outside \+1 -0$/)]);
  });

  test("a pop that conflicts keeps the lines' author", () => {
    const copy = twoAuthors();
    copy.edit("A", "a.txt", "five", "fünf");
    run(copy, "git stash -q; git switch -q other; git stash pop -q || true");
    expect(copy.share("A", "a.txt")).toContain("fünf");
    expect(copy.share("B", "a.txt")).toContain("and a half");
    expect(copy.problems).toEqual([]);
  });

  test.each(["git mv a.txt m.txt", "mv a.txt m.txt; echo eleven >> m.txt"])("`%s` keeps the authors", (command) => {
    const copy = twoAuthors();
    run(copy, command);
    expect(copy.status()).toEqual(expect.arrayContaining(["m.txt B +1 -0", "m.txt A +1 -1"]));
    expect(copy.losses).toEqual([]);
  });
});

test("a foreseen move of a folder keeps the authors of its files, through a commit of the move", () => {
  const copy = checkout({ "src/a.txt": TEN });
  copy.edit("B", "src/a.txt", "two\n", "two\nfrom B\n");
  copy.run("A", "mv src lib", [
    { path: "src/", how: "remove" },
    { path: "lib/", how: "write", from: "src/" },
  ]);
  expect(copy.status()).toEqual(["lib/a.txt A +10 -0", "lib/a.txt B +1 -0", "src/a.txt A +0 -10"]);
  expect(copy.shares("A")).toMatchObject([{ path: "lib/a.txt", restsOn: [] }, { after: undefined }]);
  expect(copy.share("A", "lib/a.txt")).toBe(TEN);
  copy.sh("git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:src/a.txt),lib/a.txt");
  copy.sh("git rm -q --cached src/a.txt; git commit -qm move");
  expect(copy.status()).toEqual(["lib/a.txt B +1 -0"]);
});

test("an edit after a commit that no hook saw is all that is left", () => {
  const copy = twoAuthors();
  copy.sh("git add -A; git commit -qm all");
  copy.edit("B", "a.txt", "deux", "zwei");
  expect(copy.record((record) => record.changes().map(({ authors }) => authors))).toEqual([["B"]]);
  expect(copy.losses.filter(({ how }) => how !== "committed")).toEqual([]);
});

test("an edit and a commit in one command leave nothing, and lose nothing", () => {
  const copy = checkout();
  copy.edit("A", "a.txt", "two", "deux");
  copy.run("A", "echo eleven >> a.txt; git commit -qam all", { "a.txt": "write" }, { commits: true });
  expect([copy.status(), copy.losses]).toEqual([[], []]);
});

test.each([[[]], [["--object-format=sha256"]]])("a repository with no commit yet has a record: init %s", (flags) => {
  const top = scratch();
  git(top, "init", "-q", ...flags);
  const copy = new Checkout(top);
  copy.write("A", "a.txt", TEN);
  copy.edit("B", "a.txt", "ten\n", "ten\neleven\n");
  expect(copy.status()).toEqual(["a.txt A +10 -0", "a.txt B +1 -0"]);
  copy.sh("git add -A; git commit -qm first");
  copy.edit("A", "a.txt", "two", "deux");
  expect([copy.status(), copy.problems]).toEqual([["a.txt A +1 -1"], []]);
});
