import { describe, expect, test } from "vitest";
import { languageOf } from "../../src/authorship/layout/languages.js";
import { tokensOf } from "../../src/authorship/layout/tokens.js";
import { restsOn } from "../../src/authorship/separate.js";
import { sharedCopy } from "../support/authors.js";
import { by, checkout, lines } from "./checkout.js";

describe("a block's line that is rewritten without being quoted", () => {
  const HEAD = lines("one", "two", "three");
  const CASES = [
    ["its first", "a.sh", "one\nif [ -f config ]; then\n  load\nfi\ntwo\nthree\n", "[ -f config ]", "is_ready"],
    ["its last", "a.sql", "one\ncreate table t (\n  a int\n  );\ntwo\nthree\n", "  );", ") strict;"],
    ["the one above HEAD's lines", "a.rb", "one\nif ready\ntwo\nend\nthree\n", "if ready", "unless waiting"],
  ];

  test.each(CASES)("by an agent stays in its author's commit: %s", (_, path, byA, old, text) => {
    const copy = checkout({ [path]: HEAD });
    copy.write("A", path, byA);
    copy.write("B", path, byA.replace(old, text));
    expect(copy.share("A", path)).toBe(byA);
    expect(copy.shares("B")[0]?.restsOn).toEqual(["A"]);
    expect(copy.undo("A").conflicts).toEqual([{ path, authors: ["B"] }]);
  });

  test("by a person keeps the rest from going alone", () => {
    const copy = checkout({ "a.rb": HEAD });
    copy.edit("A", "a.rb", "two\n", "if ready\ntwo\nend\n");
    copy.replace("a.rb", "if ready", "unless waiting");
    expect(copy.shares("A")[0]?.restsOn).toEqual(["outside"]);
  });

  test("stays too if it is only a bracket", () => {
    const copy = checkout({ "a.sh": HEAD });
    const byA = HEAD.replace("two", "run()\n{\n  load\n  }\ntwo");
    copy.write("A", "a.sh", byA);
    copy.write("B", "a.sh", HEAD.replace("two", "run() {\n\tload\n}\ntwo"));
    expect(copy.share("A", "a.sh")).toBe(byA);
  });
});

describe("a line at the end of another's block", () => {
  test.each([
    ["a.py", lines("def f():", "    one()"), "def g():\n    two()\n", "    mine()\n"],
    ["a.yml", lines("build:", "  one: 1"), "deploy:\n  two: 2\n", "  mine: 3\n"],
    ["a.js", lines("switch (a) {", "  case 1:", "    one();", "}"), "  case 2:\n    two();\n", "    mine();\n"],
  ])("does not join the block above in %s", (path, head, block, line) => {
    const copy = checkout({ [path]: head });
    const byA = head.replace(/one.*\n/, `$&${block}`);
    copy.write("A", path, byA);
    copy.edit("B", path, block, block + line);
    expect(copy.shares("B")[0]?.restsOn).toEqual(["A"]);
    expect(copy.undo("A").conflicts).toEqual([{ path, authors: ["B"] }]);
    expect(copy.shares("A")).toMatchObject([{ restsOn: [], after: { content: Buffer.from(byA) } }]);
  });

  test.each([
    ["only changed the opening line", "def f():\n", "def f(a):\n", "(a):\n", "(a):\n    mine()\n"],
    ["added a block that it follows", "f():\n", "f():\n    if a:\n        b()\n", "b()\n", "b()\n    mine()\n"],
  ])("goes alone if the other %s", (_, old, byA, anchor, byB) => {
    const copy = checkout({ "a.py": lines("def f():", "    one()") });
    copy.edit("A", "a.py", old, byA);
    copy.edit("B", "a.py", anchor, byB);
    const content = Buffer.from(lines("def f():", "    mine()", "    one()"));
    expect(copy.shares("B")).toMatchObject([{ restsOn: [], after: { content } }]);
  });
});

test("the last block of a Python file is not left empty", () => {
  const copy = checkout({ "a.py": lines("if a:", "    b()") });
  copy.edit("A", "a.py", "    b()\n", "    b()\n    c()\n");
  copy.edit("B", "a.py", "    b()\n", "");
  expect(copy.shares("B")[0]?.restsOn).toEqual(["A"]);
});

test("JSON gets no comma too many or too few", () => {
  const copy = checkout({ "a.json": lines("{", '  "a": 1', "}") });
  copy.edit("A", "a.json", "1\n", '1,\n  "b": 2\n');
  copy.replace("a.json", "2\n", '2,\n  "c": 3\n');
  expect(copy.shares("A")[0]?.restsOn).toEqual(["outside"]);
  expect(copy.shares("outside")[0]?.restsOn).toEqual(["A"]);
});

test("text after a lone carriage return is no layout", () => {
  const copy = checkout({ "a.txt": lines("one") });
  copy.write("A", "a.txt", lines("one", "first\rsecond"));
  copy.write("B", "a.txt", lines("one", "first\rother"));
  expect(copy.share("B", "a.txt")).toContain("other");
});

test("an escaped quote opens no string", () => {
  const tokens = tokensOf(['\\"a" b\n'], languageOf("a.ts"));
  expect(tokens?.map(({ kind }) => kind)).not.toContain("string");
});

test("undo has nothing to do once git has ceased to report the file", async () => {
  const { a, git } = sharedCopy();
  a.replace("a.ts", "2\n", "two\n");
  git("update-index", "--skip-worktree", "a.ts");
  await expect(a.undo({ paths: ["a.ts"] })).rejects.toThrow("nothing to undo");
});

test("diff names a whole change that has two authors, and shows no lines of it", async () => {
  const { a, b, git } = sharedCopy({ ".gitattributes": "a.ts filter=upper\n", "a.ts": "1\n2\n3\n" });
  git("config", "filter.upper.clean", "tr a-z A-Z");
  a.replace("a.ts", "1", "one");
  b.replace("a.ts", "3", "three");
  a.write("b.ts", "mine\n");
  const { patch, inseparable } = await a.diff();
  expect(inseparable).toEqual([{ path: "a.ts", authors: [b.actor] }]);
  expect(patch.toString().match(/^[-+]\w+$/gm)).toEqual(["+mine"]);
});

test("once a rewording is overwritten, the line's earlier form is gone for its author too", () => {
  const copy = checkout({ "a.ts": "one();\ntwo();\n" });
  copy.edit("A", "a.ts", "two();\n", "two();\nsay(1);\n");
  copy.edit("B", "a.ts", "say(1);", "say(2);");
  copy.write("C", "a.ts", "one();\ntwo();\nother();\n");
  expect(copy.shares("A")).toEqual([]);
  expect(copy.share("C", "a.ts")).toBe(copy.read("a.ts"));
});

describe("a line's earlier form stays with its rewording", () => {
  const EARLIER = "one();\nsend(user, mail);\ntwo();\n";
  const reworded = (text: string) => {
    const copy = checkout({ "a.ts": "one();\ntwo();\n" });
    copy.edit("A", "a.ts", "one();\n", "one();\nsend(user, mail);\n");
    copy.edit("B", "a.ts", "send(user, mail);\n", text);
    return copy;
  };

  test("when a like line beside that is removed", () => {
    const copy = reworded("check(user, mail);\nsend(user, mail, now);\n");
    copy.edit("C", "a.ts", "check(user, mail);\n", "");
    expect(copy.share("A", "a.ts")).toBe(EARLIER);
  });

  test("when that is reworded again, and the line after it is dropped", () => {
    const copy = reworded("send(user, mail, now);\nother();\n");
    copy.write("C", "a.ts", "one();\nsend(user, mail, now, twice);\ntwo();\n");
    expect(copy.share("A", "a.ts")).toBe(EARLIER);
  });

  test("and not with lines that have its words between them", () => {
    const copy = reworded("send(user, letter);\nlog(user, mail);\nsend(report);\n");
    copy.edit("C", "a.ts", "send(user, letter);\n", "");
    expect(copy.shares("A")).toEqual([]);
  });

  test("and not with a like line, when the rewording is removed", () => {
    const copy = reworded("send(user, mail, now);\ncheck(user, mail);\n");
    copy.edit("C", "a.ts", "send(user, mail, now);\n", "");
    expect(copy.shares("A")).toEqual([]);
  });
});

test("a person's new block is no correction of the short line that it replaces", () => {
  const copy = checkout({ "a.ts": "one();\n" });
  copy.edit("A", "a.ts", "one();\n", "one();\nfirst();\ngo()\nlast();\n");
  copy.replace("a.ts", "go()\n", "if (go) {\n  run();\n}\n");
  expect(copy.share("A", "a.ts")).not.toContain("if (go)");
});

test("a share whose brackets add up, but close the wrong blocks, is not committed", () => {
  const [a, b] = ["A", "B"].map((name, serial) => ({ authors: [name], serial, at: 0, ctime: 0 }));
  const weave = [
    { text: "mode 100644" },
    { text: "function one() {\n", removed: a },
    { text: "describe(name, () => {\n", added: b },
    { text: "next();\n" },
    { text: "}\n", removed: a },
    { text: "});\n", added: b },
  ];
  expect(restsOn(weave, by("B"), languageOf("a.ts"))).toEqual([a]);
});

describe("a person's rewind", () => {
  test.each(["", "later();\n"])("that takes back their own correction loses nothing, with %j added since", (later) => {
    const copy = checkout({ "a.ts": "one();\n" });
    copy.edit("A", "a.ts", "one();\n", "one();\nretry(request, 1);\n");
    copy.replace("a.ts", "request, 1", "request, 6");
    copy.status();
    if (later) copy.edit("A", "a.ts", "one();\n", `${later}one();\n`);
    copy.replace("a.ts", "request, 6", "request, 1");
    expect(copy.share("A", "a.ts")).toBe(copy.read("a.ts"));
    expect(copy.takeLosses()).toEqual([]);
  });

  test.each(["", "later();\n"])(
    "that takes back a renaming in many lines loses nothing, with %j added since",
    (later) => {
      const copy = checkout({ "a.ts": "one();\n" });
      const body = (name: string) =>
        lines(...[..."abcdefghijklmnopqrstu"].map((each) => `on(${name}, ${each.repeat(9)});`));
      copy.edit("A", "a.ts", "one();\n", `one();\n${body("user")}`);
      copy.replace("a.ts", body("user"), body("userIds"));
      copy.status();
      if (later) copy.edit("A", "a.ts", "one();\n", `${later}one();\n`);
      copy.replace("a.ts", body("userIds"), body("user"));
      expect(copy.share("A", "a.ts")).toBe(copy.read("a.ts"));
      expect(copy.takeLosses()).toEqual([]);
    },
  );

  test("is not what another's command does when it writes what an agent has discarded", () => {
    const copy = checkout({ "a.ts": "version(1);\n" });
    copy.edit("A", "a.ts", "version(1)", "version(2)");
    copy.run("A", "git checkout -q a.ts", { "a.ts": "discard" });
    copy.run("B", () => copy.save("a.ts", "version(2);\n"));
    expect(copy.status()).toEqual(["a.ts B|outside +1 -1"]);
  });

  test("to what an agent has itself discarded gives the lines back to that agent", () => {
    const copy = checkout({ "a.ts": "one();\n" });
    copy.edit("A", "a.ts", "one();\n", "one();\nretry(request, 1);\n");
    copy.run("A", "git checkout -q a.ts", { "a.ts": "discard" });
    copy.save("a.ts", "one();\nretry(request, 1);\n");
    expect(copy.share("A", "a.ts")).toBe(copy.read("a.ts"));
  });
});
