import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type Checkout, checkout, filesIn, lines } from "./checkout.js";

const KIB = 1024;
const LIMITS = { totalBytes: 1024 * KIB, smallBytes: 16 * KIB, pathBytes: 64 * KIB };

const roomUsed = (copy: Checkout) =>
  filesIn(join(copy.folder, "versions")).reduce((sum, file) => sum + fs.statSync(file).size, 0);

function withLostWork() {
  const copy = checkout();
  copy.options.limits = LIMITS;
  copy.write("B", "lost.txt", lines("precious"));
  copy.run("A", "rm lost.txt");
  return copy;
}

test.each([
  ["large files", 40, 32 * KIB],
  ["a crowd of small files", 400, 3 * KIB],
])("%s leave room for edits, and for lost work", (_, count, size) => {
  const copy = withLostWork();
  for (let n = 0; n < count; n++) copy.save(`data/${n}`, `${n}`.padEnd(size, "x"));
  copy.save("notes.txt", lines("a person's notes"));
  copy.edit("A", "a.txt", "two", "deux");
  copy.status();
  copy.edit("B", "a.txt", "nine", "neuf");
  copy.write("B", "data/new.txt", lines("written"));
  expect(copy.share("B", "a.txt")).toMatch(/two.*neuf/s);
  expect(["person's notes", "written"].map((text) => copy.holding(text).length)).toEqual([1, 1]);
  expect(copy.problems).toEqual([expect.stringMatching(/^did not keep a version of data.*their part of the room/)]);
  copy.restore("B", ["lost.txt"]);
  expect(copy.read("lost.txt")).toBe("precious\n");
});

test("a large file that builds keep replacing takes little room, and pushes out no lost work", () => {
  const copy = withLostWork();
  for (let n = 0; n < 24; n++) copy.run(n % 2 ? "A" : "C", () => copy.save("bundle", `${n}`.padEnd(60 * KIB, "x")));
  expect(roomUsed(copy)).toBeLessThan(400 * KIB);
  copy.restore("B");
  expect([copy.read("lost.txt"), copy.problems]).toEqual(["precious\n", []]);
});

test("a log that every command adds to keeps only its latest versions", () => {
  const copy = checkout();
  copy.options.limits = LIMITS;
  copy.save("run.txt", "start\n".repeat(2000));
  for (let n = 0; n < 24; n++) copy.run("A", () => fs.appendFileSync(copy.file("run.txt"), `run ${n}\n`));
  expect(roomUsed(copy)).toBeLessThan(180 * KIB);
  expect(copy.holding("run 22\n").length).toBeGreaterThan(1);
});

test("among very many files, a crowd has its author, and a file of it is kept once a tool names it", () => {
  const copy = checkout();
  copy.options.limits = { filesRead: 100 };
  copy.run("A", "mkdir data; for n in $(seq 150); do echo row $n. > data/$n; done", { "data/": "write" });
  expect(copy.holding("row 7.")).toEqual([]);
  expect(copy.share("A", "data/7")).toBe("row 7.\n");
  copy.write("B", "data/7", "other\n");
  copy.restore("A");
  expect(copy.read("data/7")).toContain("row 7.\n");
});

test("an untracked file of 2 GiB is listed, and asking for its content names the cause", () => {
  const copy = checkout();
  copy.run(
    "A",
    () => {
      copy.save("huge", "");
      fs.truncateSync(copy.file("huge"), 2 ** 31);
    },
    { huge: "write" },
  );
  expect(copy.status()).toEqual(["huge A +0 -0"]);
  expect(() => copy.shares("A")).toThrow("huge is too large");
  expect(() => copy.undo("A")).toThrow("cannot keep a version of huge");
});
