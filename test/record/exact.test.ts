import { describe, expect, test } from "vitest";
import { sharedCopy } from "../support/authors.js";
import { checkout, lines, TEN } from "./checkout.js";

const HEAD = lines("start();", "", "end();");
const BLOCK = lines("if (ready) {", '  log("recieved");', "  count += 1;", "}");
const withBlock = (block: string) => HEAD.replace("\n\n", `\n${block}\n`);

function withAgentsBlock() {
  const copy = checkout({ "a.ts": HEAD });
  copy.edit("A", "a.ts", "start();\n", `start();\n${BLOCK}`);
  return copy;
}

describe("a person's change inside an agent's lines", () => {
  test.each([
    ["a typo", "recieved", "received"],
    ["a number", "+= 1", "+= 20"],
    ["a typo and the wrapping", 'log("recieved");', 'log(\n    "received",\n  );'],
  ])("joins the agent's change if it mends %s", (_, old, text) => {
    const copy = withAgentsBlock();
    copy.replace("a.ts", old, text);
    expect(copy.shares("outside")).toEqual([]);
    expect(copy.share("A", "a.ts")).toBe(copy.read("a.ts"));
    expect(copy.losses).toEqual([]);
  });

  test.each([
    ["rewrites a line", "count += 1;", "count += weightOf(message);"],
    ["replaces a line", "count += 1;", "await flush();"],
    ["crosses its edge", "}\n\nend();", "} else end();"],
  ])("stays theirs if it %s, and neither part goes alone", (_, old, text) => {
    const copy = withAgentsBlock();
    copy.replace("a.ts", old, text);
    expect(copy.shares("A")[0]?.restsOn).toEqual(["outside"]);
    expect(copy.shares("outside")[0]?.restsOn).toEqual(["A"]);
    expect(copy.undo("A").conflicts).toEqual([{ path: "a.ts", authors: ["outside"] }]);
    copy.undo("outside");
    expect(copy.read("a.ts")).toBe(withBlock(BLOCK));
  });

  test("stays theirs if it adds a line, which the agent commits without", () => {
    const copy = withAgentsBlock();
    copy.replace("a.ts", "  count", "  mine();\n  count");
    expect(copy.shares("A")).toMatchObject([{ restsOn: [], after: { content: Buffer.from(withBlock(BLOCK)) } }]);
  });

  test("is a loss if it only puts HEAD's line back", () => {
    const copy = checkout({ "a.ts": lines("let retries = 1;", "", "other();") });
    copy.edit("A", "a.ts", "= 1", "= 3");
    copy.edit("A", "a.ts", "other", "another");
    copy.replace("a.ts", "= 3", "= 1");
    expect(copy.status()).toEqual(["a.ts A +1 -1"]);
    expect(copy.takeLosses()).toEqual(["a.ts A overwritten by outside"]);
  });
});

describe("a rewind gives the agent its earlier lines", () => {
  test("in the whole file", () => {
    const copy = withAgentsBlock();
    copy.edit("A", "a.ts", "  count += 1;\n}\n\nend();", "  throw new Error();\n}\n\nfinish();");
    copy.save("a.ts", withBlock(BLOCK));
    expect(copy.status()).toEqual(["a.ts A +4 -0"]);
    expect(copy.share("A", "a.ts")).toBe(withBlock(BLOCK));
  });

  test.each(["  throw new Error();\n", ""])("from %j, while another's later lines stay", (later) => {
    const copy = withAgentsBlock();
    copy.edit("A", "a.ts", "  count += 1;\n", later);
    copy.edit("B", "a.ts", "end()", "finish()");
    copy.save("a.ts", withBlock(BLOCK).replace("end", "finish"));
    expect(copy.status()).toEqual(["a.ts A +4 -0", "a.ts B +1 -1"]);
    expect(copy.share("A", "a.ts")).toBe(withBlock(BLOCK));
  });
});

describe("another agent's change of an author's line", () => {
  test("leaves the author its earlier form, and it is told so", async () => {
    const { a, b, git } = sharedCopy({ "a.ts": HEAD });
    a.write("a.ts", withBlock(BLOCK));
    b.replace("a.ts", "count += 1", "count += 2");
    expect((await a.commit("Count")).reworded).toEqual([{ path: "a.ts", authors: [b.actor] }]);
    expect(git("show", "HEAD:a.ts")).toBe(withBlock(BLOCK));
    await b.commit("Count twice");
    expect(git("status", "--porcelain")).toBe("");
  });

  test.each([
    ["at once", ["  count += 1;\n", ""]],
    ["after rewording it", ["+= 1", "+= 2"], ["  count += 2;\n", ""]],
  ])("is gone for the author too if it removes it %s", (_, ...edits) => {
    const copy = withAgentsBlock();
    for (const [old, text] of edits) copy.edit("B", "a.ts", old!, text!);
    expect(copy.share("A", "a.ts")).toBe(copy.read("a.ts"));
  });

  test("does not count as rewording the line beside it that it removes", () => {
    const copy = withAgentsBlock();
    copy.edit("B", "a.ts", '"recieved");\n  count += 1;', '"recieved", now);');
    expect(copy.share("A", "a.ts")).toBe(withBlock(BLOCK.replace("  count += 1;\n", "")));
  });
});

test.each([
  ["changes", "deux\n"],
  ["removes", ""],
])("a removal that was discarded does not come back when another agent %s that line", (_, text) => {
  const copy = checkout();
  copy.edit("A", "a.txt", "two\n", "");
  copy.git("checkout", "a.txt");
  copy.edit("B", "a.txt", "two\n", text);
  expect(copy.shares("A")).toEqual([]);
  expect(copy.share("B", "a.txt")).toBe(TEN.replace("two\n", text));
});

test("nor when a person changes it", () => {
  const copy = checkout();
  copy.edit("A", "a.txt", "two\n", "");
  copy.git("checkout", "a.txt");
  copy.status();
  copy.replace("a.txt", "two", "deux");
  expect(copy.status()).toEqual(["a.txt outside +1 -1"]);
});

describe("changes that touch", () => {
  test.each([
    ["above", "deux\n", "new\ndeux\n", "new\ntwo\n"],
    ["below", "deux\n", "deux\nnew\n", "two\nnew\n"],
    ["above, with the text that it had,", "deux\n", "two\ndeux\n", "two\ntwo\n"],
  ])("a line put %s a line that another has changed stays there", (_, old, text, alone) => {
    const copy = checkout();
    copy.edit("B", "a.txt", "two", "deux");
    copy.edit("A", "a.txt", old, text);
    expect(copy.share("A", "a.txt")).toBe(TEN.replace("two\n", alone));
    expect(copy.share("B", "a.txt")).toBe(TEN.replace("two", "deux"));
  });

  test("a line between two hunks of one write is not inside a block", () => {
    const copy = checkout();
    copy.write("B", "a.txt", TEN.replace("one", "un").replace("three", "trois"));
    copy.edit("A", "a.txt", "two", "deux");
    expect(copy.shares("A")[0]?.restsOn).toEqual([]);
    expect(copy.share("A", "a.txt")).toBe(TEN.replace("two", "deux"));
  });

  test("lines on both sides of another's removal keep their sides, or cannot go alone", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two\n", "");
    copy.edit("B", "a.txt", "one\nthree", "un\ntrois");
    expect(copy.share("B", "a.txt")).toBe(TEN.replace("one", "un").replace("three", "trois"));
    copy.edit("A", "a.txt", "six\n", "");
    copy.edit("B", "a.txt", "five\nseven", "twelve");
    expect(copy.shares("B")[0]?.restsOn).toEqual(["A"]);
  });

  test("half a block is neither committed nor left behind", () => {
    const copy = checkout({ "a.ts": lines("one();", "two();", "three();") });
    copy.edit("A", "a.ts", "one();\n", "run(() => {\none();\n");
    copy.edit("B", "a.ts", "three();\n", "three();\n});\n");
    expect(copy.shares("A")[0]?.restsOn).toEqual(["B"]);
    expect(copy.undo("A").conflicts).toEqual([{ path: "a.ts", authors: ["B"] }]);
  });
});

test.each([
  ["dedents a line", "    c()", "c()"],
  ["joins two lines", "b()\n    c", "b()c"],
  ["trims a line", "b() \n", "b()\n"],
])("a person who %s while an edit is open is that line's author", (_, old, text) => {
  const copy = checkout({ "a.py": lines("x = 1", "", "if a:", `    b()${old.endsWith(" \n") ? " " : ""}`, "    c()") });
  const edit = copy.beginEdit("A", "a.py", { replacements: [{ old: "x = 1", new: "x = 2" }] });
  copy.replace("a.py", "x = 1", "x = 2");
  copy.replace("a.py", old, text);
  copy.end(edit);
  expect(copy.status().filter((each) => each.includes("A"))).toEqual(["a.py A +1 -1"]);
  expect(copy.shares("outside")).toHaveLength(1);
});

test("undo during a merge leaves what git merged", async () => {
  const { a, person, git, read } = sharedCopy();
  git("switch", "-qc", "other");
  person.replace("a.ts", "2\n", "theirs\n");
  person.replace("b.ts", "2\n", "merged\n");
  git("commit", "-qam", "Other");
  git("switch", "-q", "-");
  person.replace("a.ts", "2\n", "ours\n");
  git("commit", "-qam", "Ours");
  a.run([], () => expect(() => git("merge", "other")).toThrow());
  const merged = read("b.ts");
  a.replace("b.ts", "9\n", "stray\n");
  await a.undo({ paths: ["b.ts"] });
  expect(read("b.ts")).toBe(merged);
  await expect(a.undo({ paths: ["b.ts"] })).rejects.toThrow(/git merge --abort/);
  expect(read("b.ts")).toBe(merged);
});
