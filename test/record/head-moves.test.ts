import { describe, expect, test } from "vitest";
import { type Checkout, checkout, TEN } from "./checkout.js";

/** Commits this content, and leaves the file as it is. */
function commitAs(copy: Checkout, content: string) {
  const working = copy.read("a.txt")!;
  copy.save("a.txt", content);
  copy.git("commit", "-qam", "Part");
  copy.save("a.txt", working);
}

describe("once a part of a file is committed", () => {
  const HEAD = TEN.replace("ten", "dix");

  test("two authors' changes that touch keep their order", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.edit("B", "a.txt", "three", "trois");
    copy.edit("A", "a.txt", "ten", "dix");
    commitAs(copy, HEAD);
    expect(copy.share("A", "a.txt")).toBe(HEAD.replace("two", "deux"));
    expect(copy.share("B", "a.txt")).toBe(HEAD.replace("three", "trois"));
  });

  test("an author still has the line that another reworded", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two\n", "two\nlet a = 1\nuse(a)\n");
    copy.edit("B", "a.txt", "a = 1", "a = 2");
    copy.edit("A", "a.txt", "ten", "dix");
    commitAs(copy, HEAD);
    expect(copy.share("A", "a.txt")).toBe(HEAD.replace("two\n", "two\nlet a = 1\nuse(a)\n"));
    expect(copy.shares("B")[0]?.restsOn).toEqual(["A"]);
  });

  test.each([
    ["its author", "A"],
    ["another agent", "B"],
  ])("a staged line that %s has rewritten since is replaced, and not doubled", (_, rewriter) => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.git("add", "a.txt");
    copy.edit(rewriter, "a.txt", "deux", "zwei");
    copy.edit("C", "a.txt", "three", "trois");
    copy.edit("A", "a.txt", "nine", "neuf");
    copy.git("commit", "-qm", "Staged");
    expect(copy.share(rewriter, "a.txt")).toMatch(/^one\nzwei\nthree\n/);
    expect(copy.share("C", "a.txt")).toMatch(/^one\ndeux\ntrois\nfour\n/);
    expect(copy.shares("outside")).toEqual([]);
  });

  test("so is a line that was formatted only in the commit", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "say('two')");
    commitAs(copy, TEN.replace("two", 'say("two")'));
    expect(copy.share("A", "a.txt")).toBe(copy.read("a.txt"));
  });
});

describe("once a commit is taken back", () => {
  test.each(["B", "outside"])("code that %s had only laid out anew is its author's again", (formatter) => {
    const copy = checkout({ "a.ts": "one();\ntwo();\n" });
    copy.edit("A", "a.ts", "two();", "say('two')");
    copy.git("commit", "-qam", "Say");
    if (formatter === "outside") copy.replace("a.ts", "say('two')", 'say("two");');
    else copy.run(formatter, () => copy.replace("a.ts", "say('two')", 'say("two");'), { "a.ts": "write" });
    copy.edit("C", "a.ts", "one();", "zero();\none();");
    copy.git("reset", "-q", "--soft", "HEAD~1");
    expect(copy.share("A", "a.ts")).toBe('one();\nsay("two");\n');
    expect(copy.share("C", "a.ts")).toBe("zero();\none();\ntwo();\n");
    expect(copy.shares(formatter)).toEqual([]);
  });
});

test("a common line that an agent writes is its own, though another once lost the same line", () => {
  const copy = checkout({ "a.ts": "one();\nnext();\ntwo();\n" });
  copy.edit("A", "a.ts", "one();\n", "next();\none();\n");
  copy.save("a.ts", "one();\nnext();\ntwo();\n");
  copy.edit("B", "a.ts", "two();\n", "two();\nthree();\nnext();\n");
  expect(copy.share("B", "a.ts")).toBe(copy.read("a.ts"));
});

test.each(["B", "outside"])(
  "a common line that %s stashes and brings back on a new HEAD is still its author's",
  (who) => {
    const copy = checkout({ "a.ts": "flush();\nwork();\none();\ntwo();\nend();\n" });
    const stash = (command: string) =>
      who === "outside"
        ? copy.sh(command)
        : copy.run(who, command, { "a.ts": command.includes("pop") ? "git" : "stash" });
    copy.edit("A", "a.ts", "work();\n", "work();\nflush();\n");
    stash("git stash -q");
    copy.edit("B", "a.ts", "end();", "finish();");
    copy.run("B", "git commit -qam Finish");
    stash("git stash pop -q");
    expect(copy.status()).toEqual(["a.ts A +1 -0"]);
  },
);

test("a common line that a person types is theirs, though an agent has the like in the stash", () => {
  const copy = checkout({ "a.ts": "flush();\nwork();\none();\nend();\n" });
  copy.edit("A", "a.ts", "work();\n", "work();\nflush();\n");
  copy.run("A", "git stash -q", { "a.ts": "stash" });
  copy.replace("a.ts", "end();\n", "end();\nmine();\nflush();\n");
  expect(copy.status()).toEqual(["a.ts outside +2 -0"]);
});
