import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { by, checkout, lines, TEN } from "./checkout.js";

const DEUX = TEN.replace("two", "deux");

describe("undo", () => {
  test("takes out one author's changes, leaves the other's, and can be reversed", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.write("A", "deep/er/new.txt", lines("new"));
    copy.run("A", "rm b.txt", { "b.txt": "remove" });
    copy.edit("B", "a.txt", "three", "trois");
    const before = copy.status();
    expect(copy.undo("A").files.map(({ path, deleted }) => [path, deleted])).toEqual([
      ["a.txt", false],
      ["b.txt", false],
      ["deep/er/new.txt", true],
    ]);
    expect([copy.read("a.txt"), copy.read("b.txt")]).toEqual([TEN.replace("three", "trois"), "bee\n"]);
    expect(fs.existsSync(copy.file("deep"))).toBe(false);
    copy.restore("A");
    expect([copy.status(), copy.losses]).toEqual([before, []]);
  });

  test("changes no file if one cannot be separated", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.write("A", "new.txt", TEN);
    copy.edit("B", "new.txt", "five\n", "five\nfrom B\n");
    expect(copy.undo("A")).toEqual({ files: [], conflicts: [{ path: "new.txt", authors: ["B"] }] });
    expect(copy.read("a.txt")).toBe(DEUX);
  });

  test("refuses a file that was saved after the scan", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.scanned((record) => {
      copy.replace("a.txt", "nine", "neuf");
      expect(() => record.undo(by("A"), { actor: "A" })).toThrow(/cannot write a.txt|record of a.txt did not match/);
    });
    expect(copy.read("a.txt")).toBe(DEUX.replace("nine", "neuf"));
  });

  test("keeps a file's permissions", () => {
    const copy = checkout();
    fs.chmodSync(copy.file("a.txt"), 0o600);
    copy.edit("A", "a.txt", "two", "deux");
    copy.undo("A");
    expect(fs.statSync(copy.file("a.txt")).mode & 0o777).toBe(0o600);
  });
});

describe("restore", () => {
  test("brings back a person's discarded work, untracked files too", () => {
    const copy = checkout();
    copy.save("a.txt", DEUX);
    copy.save("notes.md", "notes\n");
    copy.run("B", "git reset -q --hard; git clean -qfd", { "": "discard" });
    expect(copy.takeLosses().sort()).toEqual(["a.txt outside discarded by B", "notes.md outside discarded by B"]);
    copy.restore("outside");
    expect([copy.read("a.txt"), copy.read("notes.md")]).toEqual([DEUX, "notes\n"]);
    expect(copy.record((record) => record.losses())).toEqual([]);
  });

  test("merges with what was written since", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.run("B", "git read-tree HEAD; git checkout-index -af");
    expect(copy.losses).toMatchObject([{ foreseen: false, by: ["B", "outside"] }]);
    expect(copy.record((record) => record.losses().map(record.quoteLoss))).toEqual(["-2: (not shown)\n+2: deux\n"]);
    copy.edit("B", "a.txt", "three", "trois");
    copy.restore("A");
    expect(copy.read("a.txt")).toBe(DEUX.replace("three", "trois"));
    expect(copy.status()).toEqual(["a.txt A +1 -1", "a.txt B +1 -1"]);
  });

  test("keeps the new lines of a write that was made from an old text", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.write("B", "a.txt", TEN.replace("nine", "neuf"));
    copy.restore("A");
    expect(copy.read("a.txt")).toBe(DEUX.replace("nine", "neuf"));
  });

  test("takes back an overwrite of the whole file, and keeps that as a version", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.run("B", "echo generated > a.txt");
    const { replaced } = copy.restore("A").files[0]!;
    expect(copy.read("a.txt")).toBe(DEUX);
    copy.scanned((record) => record.restoreVersion("a.txt", replaced!, { actor: "B" }));
    expect(copy.read("a.txt")).toBe("generated\n");
  });

  test("changes nothing where the same line has changed since, and names the version", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.run("B", "git checkout -q .", { "": "discard" });
    copy.sh("sed -i.bak 's/one/uno/; s/two/dos/' a.txt; rm a.txt.bak");
    const { files, conflicts } = copy.restore("A");
    expect([files, copy.read("a.txt")]).toEqual([[], TEN.replace("one\ntwo", "uno\ndos")]);
    copy.scanned((record) => record.restoreVersion("a.txt", conflicts[0]!.version!, { actor: "A" }));
    expect([copy.read("a.txt"), copy.status()]).toEqual([DEUX, ["a.txt A +1 -1"]]);
  });

  test("lists versions newest first, with their authors", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.edit("B", "a.txt", "nine", "neuf");
    copy.replace("a.txt", "five", "cinq");
    expect(copy.versions("a.txt").map(({ actor }) => actor)).toEqual(["outside", "B", "A"]);
    expect(() => copy.record((record) => record.restoreVersion("a.txt", "xyz", { actor: "A" }))).toThrow("no version");
  });

  test("an author who writes its lost lines again has no loss left", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.run("B", "git checkout -q .", { "": "discard" });
    copy.edit("A", "a.txt", "two", "deux");
    expect(copy.record((record) => record.losses())).toEqual([]);
  });
});

test("two authors' lines that one overwrite took come back one after the other", () => {
  const copy = checkout({ "a.ts": "first();\ndescribe(name, () => {\n  old();\n});\n" });
  copy.edit("A", "a.ts", "  old();\n", "  mine();\n");
  copy.edit("B", "a.ts", "});\n", "});\nlast();\n");
  const whole = copy.read("a.ts");
  copy.write("C", "a.ts", "first();\n");
  copy.restore("B");
  expect(copy.restore("A").conflicts).toEqual([]);
  expect(copy.read("a.ts")).toBe(whole);
});

test("an entry whose lines have come back with a commit does not hide a later loss", () => {
  const copy = checkout({ "a.ts": "one();\ntwo();\n" });
  copy.edit("A", "a.ts", "one();\n", "one();\nearly();\n");
  copy.run("B", "git checkout -q a.ts", { "a.ts": "discard" });
  copy.save("a.ts", "one();\nearly();\ntwo();\n");
  copy.git("commit", "-qam", "From elsewhere");
  copy.edit("C", "a.ts", "two();\n", "two();\nlate();\n");
  copy.run("C", "git checkout -q a.ts", { "a.ts": "discard" });
  const shown = copy.scanned((record) => record.lostChanges({ paths: ["a.ts"] }));
  expect(shown.map(({ before, after }) => [before, after].map((each) => String(each?.content)))).toEqual([
    ["one();\nearly();\ntwo();\n", "one();\nearly();\ntwo();\nlate();\n"],
  ]);
  copy.scanned((record) => record.restore({ paths: ["a.ts"] }, { actor: "C" }));
  expect(copy.read("a.ts")).toBe("one();\nearly();\ntwo();\nlate();\n");
});

test("a restored line that HEAD has meanwhile is no longer removed by whoever replaced it", () => {
  const copy = checkout({ "a.ts": "one();\ntwo();\n" });
  copy.edit("A", "a.ts", "one();\n", "one();\nlost();\n");
  copy.run("B", "git checkout -q a.ts", { "a.ts": "discard" });
  copy.save("a.ts", "one();\nlost();\ntwo();\n");
  copy.git("commit", "-qam", "From elsewhere");
  copy.edit("B", "a.ts", "lost();\n", "other();\n");
  copy.edit("C", "a.ts", "one();\n", "one();\nfirst();\n");
  copy.restore("A");
  expect(copy.read("a.ts")).toContain("lost();");
  expect(copy.share("B", "a.ts")).toContain("lost();");
});

test("to restore a moved line leaves another's swapped lines with their author", () => {
  const copy = checkout({ "a.ts": "lock();\none();\ntwo();\nmid();\nalpha();\nbeta();\nend();\n" });
  copy.edit("A", "a.ts", "lock();\none();\ntwo();\n", "one();\ntwo();\nlock();\n");
  copy.run("C", "git checkout -q a.ts", { "a.ts": "discard" });
  copy.edit("B", "a.ts", "beta();\n", "");
  copy.edit("B", "a.ts", "mid();\n", "mid();\nbeta();\n");
  copy.restore("A");
  expect(copy.status()).toEqual(["a.ts A +1 -1", "a.ts B +1 -1"]);
});
