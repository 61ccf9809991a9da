import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { forTerminal } from "../../src/cli/patch-output.js";
import { sharedCopy, TEN } from "../support/authors.js";
import { git as gitIn, scratch } from "../support/scratch.js";

test("applied to HEAD, the patch gives what a commit would, whatever git's diff settings", async () => {
  const { root, a, b, git } = sharedCopy({ "a.ts": TEN, "gone.ts": "x\n", run: "r\n", "old.ts": "some\nlines\n" });
  for (const setting of ["diff.noprefix", "diff.mnemonicPrefix", "color.ui"]) git("config", setting, "true");
  a.replace("a.ts", "2\n", "two\r\n");
  b.replace("a.ts", "3\n", "three\n");
  a.write("latin é.txt", Buffer.from("caf\xe9", "latin1"));
  a.write("image.bin", Buffer.from([0, 1, 2]));
  a.remove("gone.ts");
  a.run(["run", "link", "old.ts", "new.ts"], () => {
    fs.chmodSync(join(root, "run"), 0o755);
    fs.symlinkSync("a.ts", join(root, "link"));
    fs.renameSync(join(root, "old.ts"), join(root, "new.ts"));
  });
  const objects = git("count-objects");
  const { patch } = await b.diff({ by: a.actor });
  expect(git("count-objects")).toBe(objects);
  expect(patch.toString()).toContain("rename from old.ts");

  const clone = scratch();
  git("clone", "-q", ".", clone);
  fs.writeFileSync(join(clone, ".git/patch"), patch);
  gitIn(clone, "apply", "--index", ".git/patch");
  await a.commit("a");
  expect(gitIn(clone, "write-tree")).toBe(git("rev-parse", "HEAD^{tree}"));
});

test("says what it left out as uncertain, and what rests on another's lines", async () => {
  const { a, b, person } = sharedCopy();
  a.write("new.ts", "one\ntwo\n");
  b.replace("new.ts", "two", "zwei");
  b.run([], () => person.write("b.ts", "saved\n"));
  const diff = await b.diff();
  expect(diff).toMatchObject({ uncertain: [{ path: "b.ts" }], inseparable: [{ path: "new.ts", authors: [a.actor] }] });
  expect(diff.patch.toString()).not.toContain("saved");
  expect((await b.diff({ paths: "b.ts" })).patch.toString()).toContain("+saved");
  expect((await person.diff({ uncertain: "skip" })).patch).toHaveLength(0);
});

test("a mistyped path is an error, and not an empty patch", async () => {
  await expect(sharedCopy().a.diff({ paths: "typo.ts" })).rejects.toThrow("file not found");
});

test("on a terminal it has git's colours, and a file's lines cannot act", () => {
  const patch = Buffer.from("diff --git a/a b/a\n--- a/a\n@@ -1 +1 @@\n--- x\n+\ty\x1b[2J\r\n");
  const lines = forTerminal(patch, true).split("\n");
  expect(lines.map((line) => line.slice(2, line.indexOf("m")))).toEqual(["1", "1", "36", "31", "32", ""]);
  expect(forTerminal(patch, false)).toMatch(/\+\ty\\\w+\[2J\^M\n$/);
});
