import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { type Checkout, checkout, filesIn, lines } from "./checkout.js";

const lacks = (program: string) => Boolean(spawnSync(program, ["--version"]).error);

describe.skipIf(lacks("git-crypt"))("a file that git-crypt encrypts", () => {
  function encrypted() {
    const copy = checkout();
    copy.save(".gitattributes", "*.key filter=git-crypt\n");
    copy.save("a.key", lines("secret one", "secret two", "secret three"));
    copy.sh("git-crypt init; git-crypt export-key .git/exported; git add -A; git commit -qm keys");
    return copy;
  }
  const inPlain = (copy: Checkout) =>
    filesIn(copy.file(".git/kiwi")).filter((file) => fs.readFileSync(file).includes("secret"));

  test("is never in the record as plain text, and its lost lines come back", () => {
    const copy = encrypted();
    const call = copy.beginEdit("A", "a.key", { replacements: [{ old: "secret two", new: "secret deux" }] });
    expect(inPlain(copy)).toEqual([]);
    copy.replace("a.key", "secret two", "secret deux");
    copy.end(call);
    copy.edit("A", "a.txt", "two", "deux");
    copy.run("B", "git checkout a.key", { "a.key": "discard" });
    expect([inPlain(copy), copy.holding("deux").length]).toEqual([[], 1]);
    copy.restore("A");
    expect([copy.read("a.key"), copy.problems]).toEqual([lines("secret one", "secret deux", "secret three"), []]);
    expect(inPlain(copy)).toEqual([]);
  });

  test("cannot be read from the record while the repository is locked", () => {
    const copy = encrypted();
    copy.write("A", "b.key", lines("secret lost"));
    copy.run("B", "rm b.key");
    copy.edit("A", "a.key", "two", "deux");
    copy.sh("git commit -qam more; git-crypt lock");
    expect([inPlain(copy), copy.status(), copy.problems]).toEqual([[], [], []]);
    expect(copy.record((record) => record.losses().map(record.quoteLoss)).join()).not.toContain("secret");
    copy.sh("git-crypt unlock .git/exported");
    copy.restore("A", ["b.key"]);
    expect(copy.read("b.key")).toBe("secret lost\n");
  });
});

test.skipIf(lacks("git-lfs"))("looking at files that Git LFS tracks stores nothing in its folder", () => {
  const copy = checkout();
  copy.save("a.bin", "round 0\r\n");
  copy.sh("git lfs install --local; git lfs track '*.bin'; git add -A; git commit -qm large");
  const stored = () => filesIn(copy.file(".git/lfs/objects"));
  const before = stored();
  for (const round of [1, 2]) copy.run("A", () => copy.save("a.bin", `round ${round}\r\n`), { "a.bin": "write" });
  expect(copy.share("A", "a.bin")).toBe("round 2\r\n");
  expect(stored()).toEqual(before);
});
