import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/record/storage/versions.js";
import { scratch } from "../support/scratch.js";
import { Checkout, checkout, filesIn, lines, TEN } from "./checkout.js";

const DAY = 24 * 60 * 60 * 1000;
const KIB = 1024;

const versionFiles = (copy: Checkout) => filesIn(join(copy.folder, "versions"));

test("the limits are those that the manual states", () => {
  expect(LIMITS).toMatchObject({
    fileBytes: 10 * KIB * KIB,
    versionsPerCall: 1000,
    totalBytes: 256 * KIB * KIB,
    keptMs: 7 * DAY,
  });
});

test("nothing is kept of unchanged files", () => {
  const copy = checkout();
  copy.run("A", "touch a.txt");
  expect(copy.holding("seven")).toEqual([]);
});

describe("an ignored file", () => {
  test("is never kept, not even while its edit runs", () => {
    const copy = checkout({ ".gitignore": ".env*\n" });
    const call = copy.beginEdit("A", ".env", { content: "hunter2\n" });
    expect(copy.holding("hunter2")).toEqual([]);
    copy.save(".env", "hunter2\n");
    copy.end(call);
    copy.edit("A", ".env", "hunter2", "hunter22");
    copy.run("A", "cp .env .env.local", { ".env.local": "write" });
    copy.write("A", ".git/token", "hunter2\n");
    expect([copy.status(), copy.holding("hunter2")]).toEqual([[], []]);
  });

  test.each([".gitignore", "conf/.gitignore", ".git/info/exclude", ".git/mine"])(
    "loses its versions by %s",
    (rules) => {
      const copy = checkout();
      copy.git("config", "core.excludesFile", copy.file(".git/mine"));
      copy.write("A", "conf/key", "hunter2\n");
      copy.write("A", "conf/key", "hunter22\n");
      copy.write("A", "conf/gone", "hunter23\n");
      copy.run("B", "rm conf/gone");
      copy.edit("A", "a.txt", "two", "deux");
      copy.save(rules, "key\ngone\n");
      expect(copy.status().filter((each) => each.startsWith("conf/key"))).toEqual([]);
      expect([copy.holding("hunter2"), copy.versions("conf/key"), copy.versions("a.txt").length]).toEqual([[], [], 1]);
    },
  );

  test("that is tracked all the same is kept", () => {
    const copy = checkout();
    copy.save(".git/info/exclude", "*.txt\n");
    copy.edit("A", "a.txt", "two", "deux");
    expect(copy.versions("a.txt")).toHaveLength(1);
  });
});

test("forgetting a file deletes its versions and keeps its authors", () => {
  const copy = checkout();
  copy.edit("A", "a.txt", "two", "hunter2");
  copy.edit("B", "a.txt", "hunter2", "hidden");
  copy.edit("B", "b.txt", "bee", "wasp");
  expect(copy.record((record) => record.forget("a.txt"))).toBe(2);
  expect(copy.status().map((each) => each.split(" +")[0])).toEqual(["a.txt A", "a.txt B", "b.txt B"]);
  expect([copy.holding("hunter2"), copy.versions("a.txt"), copy.versions("b.txt").length]).toEqual([[], [], 1]);
  copy.run("C", "git checkout -q .", { "": "discard" });
  expect(copy.versions("a.txt")).toHaveLength(1);
});

describe("who may read a version", () => {
  const modesOf = (copy: Checkout, text: string) => copy.holding(text).map((file) => fs.statSync(file).mode & 0o777);

  test("only its owner", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.beginEdit("A", "a.txt", { content: "deux two" });
    expect(new Set([...modesOf(copy, "deux"), ...modesOf(copy, "two")])).toEqual(new Set([0o600]));
  });

  test("in a shared repository, those who could read its file", () => {
    const copy = checkout();
    copy.sh("chmod 775 .git; echo open > a; echo group > b; echo private > c; mkdir d; echo inside > d/d");
    copy.sh("chmod 644 a d/d; chmod 640 b; chmod 600 c; chmod 700 d");
    copy.status();
    const modes = ["open\n", "group\n", "private\n", "inside\n"].map((text) => modesOf(copy, text)[0]! & 0o044);
    expect(modes).toEqual([0o044, 0o040, 0, 0]);
  });
});

describe("past a limit", () => {
  test("a large file has an author but no version, and undo leaves it", () => {
    const copy = checkout();
    copy.run("A", () => copy.save("big", Buffer.alloc(LIMITS.fileBytes + 1, "x\n")), { big: "write" });
    expect([copy.status(), copy.versions("big")]).toEqual([["big A +0 -0"], []]);
    expect(copy.problems).toEqual(["did not keep a version of big: a file may have at most 10 MiB"]);
    expect(() => copy.undo("A")).toThrow("cannot keep a version of big");
    copy.run("B", "rm big", { big: "remove" });
    expect(copy.losses).toMatchObject([{ path: "big", authors: ["A"], before: { unkept: true } }]);
  });

  test("a large file that two authors edited could be either's", () => {
    const copy = checkout();
    copy.options.limits = { fileBytes: 20 };
    copy.edit("A", "a.txt", "two", "deux");
    copy.edit("A", "a.txt", "three", "trois!");
    expect(copy.status()).toEqual(["a.txt A +0 -0"]);
    copy.edit("B", "a.txt", "nine", "neuf!");
    expect([copy.status(), copy.losses]).toEqual([["a.txt A|B +0 -0"], []]);
  });

  test("in a file of a million lines, an edit rests on all that came before", () => {
    const copy = checkout({ "a.txt": TEN + "1\n".repeat(1_000_000) });
    copy.edit("A", "a.txt", "two", "deux");
    copy.edit("B", "a.txt", "nine", "neuf");
    expect(copy.shares("B")[0]?.restsOn).toEqual(["A"]);
    copy.undo("B");
    expect(copy.read("a.txt")?.slice(0, TEN.length + 1)).toBe(TEN.replace("two", "deux"));
  });

  test("many files have authors, and those that were left out are kept by later calls", () => {
    const copy = checkout();
    copy.options.limits = { versionsPerCall: 10 };
    copy.edit("B", "a.txt", "two", "deux");
    copy.run("A", "for n in $(seq 10 34); do echo $n > $n.out; done; echo more >> a.txt", { "": "write" });
    expect(copy.problems).toEqual([expect.stringMatching(/and 13 more files: one call keeps at most 10 new versions/)]);
    expect(copy.record((record) => record.versions("a.txt"))).toHaveLength(2);
    expect(copy.status().filter((each) => each.endsWith(".out A +1 -0"))).toHaveLength(25);
    expect(copy.versions("34.out")).toHaveLength(1);
  });

  test("superseded versions go first, oldest first, and lost lines last", () => {
    const copy = checkout();
    copy.options.limits = { totalBytes: 200 * KIB };
    copy.write("B", "lost.txt", lines("precious"));
    copy.run("A", "rm lost.txt");
    copy.write("B", "kept.txt", lines("present"));
    for (let round = 0; round < 20; round++) copy.write("A", "n.txt", `${round}\n`.padStart(20 * KIB, "x"));
    expect(versionFiles(copy).reduce((sum, file) => sum + fs.statSync(file).size, 0)).toBeLessThan(200 * KIB);
    expect(["x0\n", "x18\n", "x19\n", "present"].map((text) => copy.holding(text).length)).toEqual([0, 1, 1, 1]);
    copy.restore("B");
    expect([copy.read("lost.txt"), copy.problems]).toEqual(["precious\n", []]);
  });

  test("when the present versions fill the room, it says so", () => {
    const copy = checkout();
    copy.options.limits = { totalBytes: 64 * KIB };
    for (const name of ["x", "y"]) copy.write("A", name, name.repeat(40 * KIB));
    expect(copy.problems).toEqual([expect.stringMatching(/^did not keep a version of y: all versions together/)]);
    expect(copy.status()).toEqual(["x A +1 -0", "y A +1 -0"]);
  });

  test("a version goes 7 days after it left the tree, and the present one stays", () => {
    const copy = checkout();
    copy.write("A", "n.txt", "older\n");
    copy.write("A", "m.txt", "discarded text\n");
    copy.options.now = Date.now() + 5 * DAY;
    copy.write("A", "n.txt", "newer\n");
    copy.run("B", "rm m.txt");
    copy.options.now += 6 * DAY;
    expect([copy.versions("n.txt").length, copy.versions("m.txt").length]).toEqual([2, 1]);
    copy.options.now += 2 * DAY;
    expect([copy.versions("n.txt").length, copy.record((record) => record.losses())]).toEqual([1, []]);
    expect([copy.holding("older"), copy.holding("discarded text"), copy.status()]).toEqual([[], [], ["n.txt A +1 -0"]]);
  });

  test("a scan that is out of time still records who changed each file", () => {
    const copy = checkout();
    copy.options.limits = { scanMs: -1 };
    copy.run("A", "echo new > n.txt; echo more >> b.txt", { "": "write" });
    expect(copy.problems).toEqual([expect.stringMatching(/no time to read them/)]);
    copy.options.limits = {};
    expect(copy.status()).toEqual(["b.txt A +1 -0", "n.txt A +1 -0"]);
  });
});

describe("a removed worktree", () => {
  function removed() {
    const main = checkout();
    const top = join(scratch(), "w");
    main.git("worktree", "add", "-q", top);
    const copy = new Checkout(top);
    copy.edit("A", "a.txt", "two", "deux");
    copy.write("A", "n.txt", "new\n");
    copy.run("B", () => main.git("worktree", "remove", "--force", top), { "": "discard" });
    return { main, copy };
  }

  test("has lost its changes, which come back in one of the same name", () => {
    const { main, copy } = removed();
    expect(copy.takeLosses().sort()).toEqual(["a.txt A discarded by B", "n.txt A discarded by B"]);
    main.git("worktree", "add", "-q", copy.top);
    copy.restore("A");
    expect([copy.status(), copy.losses, copy.problems]).toEqual([["a.txt A +1 -1", "n.txt A +1 -0"], [], []]);
  });

  test("has no record after 7 days", () => {
    const { main, copy } = removed();
    main.status();
    const isKeptAfter = (days: number) => {
      main.options.now = Date.now() + days * DAY;
      main.status();
      return fs.existsSync(copy.folder);
    };
    expect([isKeptAfter(6), isKeptAfter(8)]).toEqual([true, false]);
  });
});

describe("the record is no danger", () => {
  const picture = (copy: Checkout) =>
    [copy.top, ...(fs.readdirSync(copy.top, { recursive: true }) as string[]).map((name) => copy.file(name))]
      .filter((file) => !file.startsWith(join(copy.top, ".git", "kiwi")))
      .map((file) => [file, fs.lstatSync(file).ctimeMs, fs.lstatSync(file).ino]);

  test("it writes nothing in the tree, the index, refs or objects, and needs none of git's locks", () => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.sh("git stash -q; git commit -q --allow-empty -m x; echo new > n.txt; touch -t 202001010000 b.txt");
    copy.sh("git config core.untrackedCache true; git config core.fsmonitor 'touch ran'");
    copy.sh("touch .git/HEAD.lock .git/refs/heads/main.lock");
    const before = picture(copy);
    copy.run("B", () => {});
    copy.end(copy.beginEdit("B", "b.txt", { content: "" }));
    copy.shares("outside");
    expect([picture(copy), copy.problems]).toEqual([before, []]);
  });

  test.each(["mv $0 $1", "cp -a $0 $1", "cp -al $0 $1"])("it works on after `%s`", (command) => {
    const copy = checkout();
    copy.edit("A", "a.txt", "two", "deux");
    copy.edit("B", "a.txt", "nine", "neuf");
    const top = join(scratch(), "elsewhere");
    copy.sh(command.replace("$0", copy.top).replace("$1", top));
    const moved = new Checkout(top);
    const original = () => (fs.existsSync(copy.top) ? filesIn(copy.top).map((file) => fs.readFileSync(file)) : []);
    const before = original();
    moved.undo("A");
    expect([moved.read("a.txt"), moved.status()]).toEqual([TEN.replace("nine", "neuf"), ["a.txt B +1 -1"]]);
    expect(original()).toEqual(before);
  });

  test("it does not make a deleted repository again", () => {
    const copy = checkout();
    const call = copy.beginCommand("A");
    fs.rmSync(copy.top, { recursive: true });
    copy.end(call);
    expect([fs.existsSync(copy.top), copy.problems.length > 0]).toEqual([false, true]);
  });
});
