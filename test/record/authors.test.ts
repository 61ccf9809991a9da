import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { checkout, lines, TEN } from "./checkout.js";

describe("who wrote a change", () => {
  test("an edit, a foreseen command and a person's save each have their author", () => {
    const copy = checkout();
    expect(copy.edit("A", "a.txt", "two\n", "deux\nzwei\n")).toEqual(["a.txt"]);
    expect(copy.run("B", "echo more >> b.txt", { "b.txt": "write" })).toEqual(["b.txt"]);
    copy.save("c.txt", lines("sea"));
    expect(copy.status()).toEqual(["a.txt A +2 -1", "b.txt B +1 -0", "c.txt outside +1 -0"]);
    expect([copy.losses, copy.problems]).toEqual([[], []]);
  });

  test("two insertions at one place are separated", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two\n", "two\nfrom A\n");
    copy.edit("B", "a.txt", "three\n", "from B\nthree\n");
    expect(copy.share("A", "a.txt")).toBe(TEN.replace("two\n", "two\nfrom A\n"));
    expect(copy.share("B", "a.txt")).toBe(TEN.replace("two\n", "two\nfrom B\n"));
  });

  test("a command that was foreseen to write, and did not, is no author", () => {
    const copy = checkout();
    expect(copy.run("A", "true", { "a.txt": "write" })).toEqual([]);
    copy.replace("a.txt", "one", "uno");
    expect(copy.status()).toEqual(["a.txt outside +1 -1"]);
  });

  test("a change that nobody foresaw may be that of each running command, or a person's", () => {
    const copy = checkout();
    const calls = [copy.beginCommand("A", { "a.out": "write" }), copy.beginCommand("B")];
    copy.sh("echo a > a.out; echo x > x.out");
    expect(calls.map((call) => copy.end(call).sort())).toEqual([["a.out", "x.out"], ["x.out"]]);
    expect(copy.status()).toEqual(["a.out A +1 -0", "x.out A|B|outside +1 -0"]);
  });

  test("an edit during another's command is certain", () => {
    const copy = checkout();
    const command = copy.beginCommand("B");
    const edit = copy.beginEdit("A", "a.txt", { replacements: [{ old: "two", new: "deux" }] });
    copy.replace("a.txt", "two", "deux");
    expect(copy.end(command)).toEqual([]);
    expect(copy.end(edit)).toEqual(["a.txt"]);
    expect(copy.status()).toEqual(["a.txt A +1 -1"]);
  });

  test("a save between an edit and its after-event is not the editor's for certain", () => {
    const copy = checkout();
    const edit = copy.beginEdit("A", "a.txt", { replacements: [{ old: "two", new: "deux" }] });
    copy.replace("a.txt", "two", "deux");
    copy.replace("a.txt", "nine", "neuf");
    copy.end(edit);
    expect(copy.share("A", "a.txt")).toBe(TEN.replace("two", "deux"));
  });

  test("an edit that a save has partly replaced may be either's, also if another's hook sees it first", () => {
    const copy = checkout();
    const edit = copy.beginEdit("A", "a.txt", { replacements: [{ old: "two", new: "deux\ndos" }] });
    copy.replace("a.txt", "two", "deux\nzwei");
    copy.status();
    copy.end(edit);
    expect(copy.status()).toEqual(["a.txt A|outside +2 -1"]);
  });

  test.each(["git checkout -q a.txt", "rm a.txt"])("%s during an edit is not the editor's own doing", (command) => {
    const copy = checkout();
    copy.edit("A", "a.txt", "nine", "neuf");
    const edit = copy.beginEdit("A", "a.txt", { replacements: [{ old: "two", new: "deux" }] });
    copy.sh(command);
    copy.end(edit);
    expect(copy.losses).toMatchObject([{ authors: ["A"], by: ["outside"], how: "discarded" }]);
  });

  test("several edits of one file that are open at once each get their lines, in whatever order they ran", () => {
    const copy = checkout();
    const first = copy.beginEdit("A", "a.txt", { replacements: [{ old: "two", new: "deux" }] });
    const second = copy.beginEdit("B", "a.txt", { replacements: [{ old: "nine", new: "neuf" }] });
    copy.replace("a.txt", "nine", "neuf");
    copy.end(second);
    copy.replace("a.txt", "two", "deux");
    copy.end(first);
    expect(copy.status()).toEqual(["a.txt A +1 -1", "a.txt B +1 -1"]);
  });

  test.each([
    ["takes the line break along", { old: "  two", new: "" }, "one\nthree\n", "+0 -1"],
    ["fits the indentation", { old: "two \nthree", new: "deux\nthree" }, "one\n  deux\nthree\n", "+1 -1"],
    ["drops spaces at the end", { old: "two", new: "deux  " }, "one\n  deux\nthree\n", "+1 -1"],
  ])("an edit is certain though its tool %s", (_, replacement, written, counts) => {
    const copy = checkout({ "a.txt": "one\n  two\nthree\n" });
    const edit = copy.beginEdit("A", "a.txt", { replacements: [replacement] });
    copy.save("a.txt", written);
    copy.end(edit);
    expect(copy.status()).toEqual([`a.txt A ${counts}`]);
  });

  test("a patch is followed hunk by hunk, from its heading on", () => {
    const copy = checkout({ "a.txt": lines("f:", "  x", "g:", "  x", "  x") });
    const hunk = { old: "  x\n", new: "  y\n", lines: true };
    const edit = copy.beginEdit("A", "a.txt", { replacements: [{ ...hunk, after: "g:" }, hunk] });
    copy.save("a.txt", lines("f:", "  x", "g:", "  y", "  y"));
    copy.end(edit, false);
    expect(copy.status()).toEqual(["a.txt A +2 -2"]);
  });

  test("an edit that never ran is no author of a later save", () => {
    const copy = checkout();
    const edit = copy.beginEdit("A", "a.txt", { replacements: [{ old: "two", new: "deux" }] });
    copy.replace("a.txt", "nine", "neuf");
    copy.end(edit, false);
    expect(copy.status()).toEqual(["a.txt outside +1 -1"]);
  });

  test("with no after-event, foreseen writes are still attributed", () => {
    const copy = checkout();
    const calls = [copy.beginEdit("A", "n.txt", { content: "new\n" }), copy.beginCommand("A", { "b.txt": "write" })];
    copy.sh("echo new > n.txt; echo more >> b.txt");
    copy.record((record) => record.close(calls, { seen: false }));
    expect(copy.status()).toEqual(["b.txt A +1 -0", "n.txt A +1 -0"]);
  });

  test("a cancelled call explains nothing", () => {
    const copy = checkout();
    const call = copy.beginCommand("A", { "b.txt": "write" });
    copy.record((record) => record.cancel(call));
    copy.sh("echo more >> b.txt");
    expect(copy.status()).toEqual(["b.txt outside +1 -0"]);
  });

  test("a background command is the author only of its foreseen files", () => {
    const copy = checkout();
    const call = copy.beginCommand("A", { "gen.txt": "write" });
    copy.record((record) => record.toBackground(call));
    copy.sh("echo made > gen.txt; echo more >> b.txt");
    expect(copy.status()).toEqual(["b.txt outside +1 -0", "gen.txt A +1 -0"]);
  });

  test("a call ends with its process, and what it left is uncertain", () => {
    const copy = checkout();
    const { pid } = spawnSync("true");
    copy.beginCommand("A", { "b.txt": "write" }, { process: { pid, started: "" } });
    copy.sh("echo more >> b.txt");
    expect(copy.status()).toEqual(["b.txt A|outside +1 -0"]);
    expect(copy.record((record) => record.calls())).toEqual([]);
  });

  test("a second write of the same size, at once, is seen", () => {
    const copy = checkout();
    for (let round = 0; round < 20; round++) {
      copy.write("A", "n.txt", `A${round % 10}\n`);
      const { atime, mtime } = fs.statSync(copy.file("n.txt"));
      copy.save("n.txt", `P${"xyz"[round % 3]}\n`);
      fs.utimesSync(copy.file("n.txt"), atime, mtime);
      expect(copy.share("outside", "n.txt")).toBe(`P${"xyz"[round % 3]}\n`);
    }
  });
});

describe("what an edit would hit", () => {
  const hit = (copy: ReturnType<typeof checkout>, edit: any) =>
    copy.scanned((record) => record.changesHitBy("a.txt", edit)?.map((each) => `${each.authors} ${each.diff()}`));

  test("only the lines that it changes, not those that it quotes around them", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two\n", "two\nfirst\nsecond\n");
    expect(hit(copy, { replacements: [{ old: "second\nthree", new: "second\ntrois" }] })).toEqual([]);
    expect(hit(copy, { replacements: [{ old: "second", new: "2nd" }] })).toEqual(["A +4: second\n"]);
    expect(hit(copy, { content: TEN })).toEqual(["A +3: first\n+4: second\n"]);
    expect(hit(copy, { replacements: [{ old: "absent", new: "" }] })).toBeUndefined();
  });

  test("not a replaced line, if it only writes the same text above the replacement", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    expect(hit(copy, { replacements: [{ old: "deux\n", new: "two\ndeux\n" }] })).toEqual([]);
    expect(hit(copy, { replacements: [{ old: "deux\n", new: "two\n" }] })).toHaveLength(1);
  });

  test("a line that replaces another's rests on it", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.edit("B", "a.txt", "deux", "zwei");
    expect(copy.takeLosses()).toEqual(["a.txt A edited by B"]);
    expect(copy.shares("B")[0]?.restsOn).toEqual(["A"]);
    expect(copy.undo("A").conflicts).toEqual([{ path: "a.txt", authors: ["B"] }]);
    copy.undo("B");
    expect(copy.read("a.txt")).toBe(TEN.replace("two", "deux"));
    expect(copy.status()).toEqual(["a.txt A +1 -1"]);
  });
});

describe("a formatter", () => {
  test("leaves lines with their authors, and owns only what it did to HEAD's", () => {
    const copy = checkout({ "a.js": lines("let a=1", "", "let z = 26;") });
    copy.edit("A", "a.js", "\n\n", "\n\ncall('x',y)\n");
    copy.edit("B", "a.js", "26;\n", "26;\nlet  b=2\n");
    const formatted = lines("let a = 1;", "", "call(", '  "x",', "  y,", ");", "let z = 26;", "let b = 2;");
    copy.run("C", () => copy.save("a.js", formatted), { "": "write" });
    expect(copy.status()).toEqual(["a.js A +4 -0", "a.js B +1 -0", "a.js C +1 -1"]);
    expect(copy.share("B", "a.js")).toBe(lines("let a=1", "", "let z = 26;", "let b = 2;"));
    expect(copy.losses).toEqual([]);
  });

  test("that sorts imports moves them with their authors", () => {
    const copy = checkout({ "a.js": lines("import m;", "", "body") });
    copy.edit("A", "a.js", "import m;\n", "import m;\nimport a;\n");
    copy.run("B", () => copy.save("a.js", lines("import a;", "import m;", "", "body")), { "a.js": "write" });
    expect(copy.status()).toEqual(["a.js A +1 -0"]);
    expect(copy.losses).toEqual([]);
  });

  test("that deletes another's line has lost it", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two\n", "two\nunused\n");
    copy.run("B", "sed -i.bak /unused/d a.txt; rm a.txt.bak", { "a.txt": "write" });
    expect(copy.takeLosses()).toEqual(["a.txt A discarded by B"]);
  });

  test("is needed: other white space is a change", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two\n", "two\nadded\n");
    copy.edit("B", "a.txt", "added", "  added");
    expect(copy.takeLosses()).toEqual(["a.txt A edited by B"]);
  });
});
