import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { by, type Checkout, checkout, lines, TEN } from "./checkout.js";

const crlf = (text: string) => text.replaceAll("\n", "\r\n");
const modeOf = (copy: Checkout, path: string) => fs.lstatSync(copy.file(path)).mode & 0o777;

describe("where the working file is not the blob", () => {
  const FORMS = {
    autocrlf: ["git config core.autocrlf true", crlf],
    "an eol attribute": ["echo '*.txt text eol=crlf' > .git/info/attributes", crlf],
    "a filter": [
      "echo '*.txt filter=up' > .git/info/attributes; git config filter.up.clean 'tr A-Z a-z'; git config filter.up.smudge 'tr a-z A-Z'",
      (text: string) => text.toUpperCase(),
    ],
  } as const;

  describe.each(Object.entries(FORMS))("with %s", (name, [setUp, form]) => {
    function converted() {
      const copy = checkout();
      copy.sh(`${setUp}; rm a.txt b.txt; git checkout -q .`);
      expect(copy.read("a.txt")).toBe(form(TEN));
      return copy;
    }

    test("only the lines that changed count, and undo is exact", () => {
      const copy = converted();
      copy.edit("A", "a.txt", form("two\n"), form("deux\n"));
      copy.replace("a.txt", form("nine"), form("neuf"));
      copy.run("B", () => copy.save("b.txt", form("bee\nwasp\n")), { "b.txt": "write" });
      expect(copy.status()).toEqual(["a.txt A +1 -1", "a.txt outside +1 -1", "b.txt B +1 -0"]);
      const turns = name === "a filter" ? [["A", "outside"], ["B"]] : [["A"], ["B"], ["outside"]];
      for (const actors of turns) copy.scanned((record) => record.undo(by(...actors), { actor: "A" }));
      expect([copy.read("a.txt"), copy.read("b.txt"), copy.status()]).toEqual([form(TEN), form("bee\n"), []]);
    });

    test("a commit is followed", () => {
      const copy = converted();
      copy.edit("A", "a.txt", form("two"), form("deux"));
      copy.git("add", "a.txt");
      copy.edit("B", "a.txt", form("nine"), form("neuf"));
      copy.git("commit", "-qm", "part");
      expect(copy.status()).toEqual(["a.txt B +1 -1"]);
    });

    test("a deleted file comes back in its working form", () => {
      const copy = converted();
      copy.run("A", "rm a.txt", { "a.txt": "remove" });
      copy.undo("A");
      expect([copy.read("a.txt"), copy.status()]).toEqual([form(TEN), []]);
    });

    test("a file that is deleted and written again differs only where it differs", () => {
      const copy = converted();
      copy.run("A", "rm a.txt", { "a.txt": "remove" });
      copy.write("A", "a.txt", form(TEN.replace("two", "deux")));
      expect(copy.status()).toEqual(["a.txt A +1 -1"]);
    });

    test("discarded lines come back", () => {
      const copy = converted();
      copy.edit("A", "a.txt", form("two"), form("deux"));
      copy.run("B", "git checkout -q .", { "": "discard" });
      copy.restore("A");
      expect(copy.read("a.txt")).toBe(form(TEN.replace("two", "deux")));
    });
  });

  test("a tool that writes LF where git would convert it changes only its own lines", () => {
    const copy = checkout();
    copy.sh("git config core.autocrlf true; rm a.txt; git checkout -q .");
    copy.edit("A", "a.txt", "two", "deux");
    copy.write("B", "a.txt", TEN.replace("two", "deux").replace("nine", "neuf"));
    expect(copy.status()).toEqual(["a.txt A +1 -1", "a.txt B +1 -1"]);
    expect(copy.losses).toEqual([]);
  });
});

describe("what is not plain text", () => {
  test("a mode is a change of its own", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.run("B", "chmod +x a.txt", { "a.txt": "write" });
    expect(copy.shares("A")[0]?.after?.mode).toBe("100644");
    expect(copy.shares("B")[0]?.after).toEqual({ mode: "100755", content: Buffer.from(TEN) });
    copy.undo("B");
    expect([modeOf(copy, "a.txt") & 0o111, copy.status()]).toEqual([0, ["a.txt A +1 -1"]]);
  });

  test("unless git is told to ignore modes", () => {
    const copy = checkout();
    copy.sh("git config core.fileMode false; chmod +x a.txt");
    copy.edit("A", "a.txt", "two", "deux");
    expect(copy.status()).toEqual(["a.txt A +1 -1"]);
    copy.undo("A");
    expect(modeOf(copy, "a.txt") & 0o100).toBe(0o100);
  });

  test("a link is kept as a link, and never followed", () => {
    const copy = checkout({ ".gitignore": ".env\n", ".env": "hunter2\n", "a.txt": TEN });
    copy.run("A", "ln -s .env link; ln -sf nowhere a.txt", { link: "write", "a.txt": "write" });
    expect(copy.holding("hunter2")).toEqual([]);
    copy.run("B", "git reset -q --hard; git clean -qf", { "": "discard" });
    copy.restore("A");
    expect(["link", "a.txt"].map((path) => fs.readlinkSync(copy.file(path)))).toEqual([".env", "nowhere"]);
    copy.undo("A");
    expect([copy.read("a.txt"), copy.read(".env"), copy.status()]).toEqual([TEN, "hunter2\n", []]);
  });

  test("files behind a link that replaced their folder are deleted, and not read through it", () => {
    const copy = checkout({ ".gitignore": "private\n", "private/a.txt": "hunter2\n", "src/a.txt": TEN });
    copy.run("A", "rm -r src; ln -s private src", { "": "write" });
    expect(copy.status()).toEqual(["src A +0 -0", "src/a.txt A +0 -10"]);
    expect(copy.holding("hunter2")).toEqual([]);
    copy.undo("A");
    expect([copy.read("src/a.txt"), copy.read("private/a.txt"), copy.status()]).toEqual([TEN, "hunter2\n", []]);
  });

  test("a binary file is one change", () => {
    const copy = checkout({ "x.bin": "\0one\ntwo\n" });
    copy.write("A", "x.bin", "\0uno\ntwo\n");
    copy.write("B", "x.bin", "\0uno\ndos\n");
    expect([copy.status(), copy.takeLosses()]).toEqual([["x.bin B +0 -0"], ["x.bin A overwritten by B"]]);
    copy.restore("A");
    expect(copy.read("x.bin")).toBe("\0uno\ntwo\n");
    copy.undo("A");
    expect(copy.read("x.bin")).toBe("\0one\ntwo\n");
  });

  test("bytes that are not UTF-8 stay as they are", () => {
    const copy = checkout();
    const latin = Buffer.from(`caf\xe9\n${TEN}`, "latin1");
    copy.write("A", "a.txt", latin);
    copy.edit("B", "a.txt", "nine", "neuf é");
    copy.undo("B");
    expect(copy.bytes("a.txt")).toEqual(latin);
  });

  test("two authors append to a file with no last newline", () => {
    const copy = checkout({ "a.txt": "one" });
    copy.edit("A", "a.txt", "one", "one\nfrom A");
    copy.edit("B", "a.txt", "from A", "from A\nfrom B");
    expect([copy.share("A", "a.txt"), copy.share("B", "a.txt")]).toEqual(["one\nfrom A", "one\nfrom B"]);
    expect(copy.losses).toEqual([]);
  });

  test.each(["sp ace.txt", 'quo"te\\.txt', "new\nline", "tab\t.txt", "é/ü.txt", "-dash", ":(top)*.txt", "__proto__"])(
    "a file can be named %j",
    (name) => {
      const copy = checkout({ [name]: TEN });
      copy.edit("A", name, "two", "deux");
      copy.write("B", `${name}2`, lines("new"));
      expect(copy.status()).toEqual([`${name} A +1 -1`, `${name}2 B +1 -0`]);
      copy.undo("A");
      expect([copy.read(name), copy.problems]).toEqual([TEN, []]);
    },
  );

  test("a file and a folder take each other's place", () => {
    const copy = checkout({ a: "file\n", "b/c": "inside\n" });
    copy.run("A", "rm -r a b; mkdir a; echo x > a/x; echo y > b", { "": "write" });
    copy.undo("A");
    expect([copy.read("a"), copy.read("b/c"), copy.status()]).toEqual(["file\n", "inside\n", []]);
  });

  test("an empty file, a pipe and a nested repository", () => {
    const copy = checkout();
    copy.run("A", "touch empty; mkfifo pipe; git init -q nested; echo x > nested/x", { "": "write" });
    expect([copy.status(), copy.problems]).toEqual([["empty A +0 -0"], []]);
  });
});

test.each([
  ["x", "x\r\nA", "x\r\nA\r\nB", "x\r\nB"],
  ["x", "A\r\nx", "A\r\nx\r\nB", "x\r\nB"],
  ["x", "A\r\nx", "A\r\nB\r\nx", "B\r\nx"],
  ["o\r\nx", "x", "B\r\nx", "o\r\nB\r\nx"],
  ["x\r\no", "x", "B\r\nx", "B\r\nx\r\no"],
  ["o\r\nx\r\np", "x\r\np", "x", "o\r\nx"],
  ["x\r\n", "x", "B\r\nx", "B\r\nx\r\n"],
])("a CRLF file that is at times one line with no ending is shared exactly: %j, %j, %j", (head, byA, byB, onlyB) => {
  const copy = checkout({ f: head });
  copy.write("A", "f", byA);
  copy.write("B", "f", byB);
  expect([copy.share("A", "f"), copy.share("B", "f"), copy.takeLosses()]).toEqual([byA, onlyB, []]);
  for (const [author, without] of Object.entries({ A: onlyB, B: byA })) {
    copy.undo(author);
    expect(copy.read("f")).toBe(without);
    copy.restore(author);
    expect(copy.read("f")).toBe(byB);
  }
  expect(copy.problems).toEqual([]);
});
