import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openClaims } from "../../src/index.js";
import { kiwi } from "../support/processes.js";
import { git, scratch, scratchRepo, writeFiles } from "../support/scratch.js";
import { addWorktree, commitAll, conflictsIn, everyFile, numbered, replace } from "./support.js";

function twoWorktrees(files: Record<string, string> = {}) {
  const main = scratchRepo({ "a.txt": numbered(30), "b.txt": numbered(30, "other"), ...files });
  return { main, topic: addWorktree(main, "topic") };
}

function inConflict() {
  const { main, topic } = twoWorktrees();
  replace(main, "a.txt", "line 20\n", "main's\n");
  replace(topic, "a.txt", "line 20\n", "topic's\n");
  return { main, topic };
}

const pathsIn = (top: string) => conflictsIn(top).map(({ path }) => path);

describe("what is reported", () => {
  test("each side's lines, by their numbers in its own file", () => {
    const { main, topic } = inConflict();
    replace(topic, "a.txt", "line 2\n", "line 2\nmore\nand more\n");
    replace(main, "a.txt", "line 25\n", "");
    replace(topic, "a.txt", "line 25\n", "late\n");
    expect(conflictsIn(main)).toEqual([
      {
        ...{ path: "a.txt", kind: "contents", lines: [20, 24] },
        ...{ branches: ["main", "topic"], worktrees: [null, "topic"], actors: ["outside"] },
      },
    ]);
    const [seen] = conflictsIn(topic, true);
    expect(seen).toMatchObject({ branches: ["topic", "main"], lines: [22, 27] });
    expect(seen!.sides!.map(({ excerpts }) => excerpts[0]!.lines[0])).toEqual([22, 20]);
    expect(seen!.sides![0]!.excerpts.flatMap(({ text }) => text)).toEqual(expect.arrayContaining(["topic's", "late"]));
  });

  test("every two of three worktrees", () => {
    const { main } = inConflict();
    replace(addWorktree(main, "third"), "a.txt", "line 20\n", "third's\n");
    expect(conflictsIn(main).map(({ branches }) => branches.join())).toEqual([
      "main,third",
      "main,topic",
      "third,topic",
    ]);
  });

  test("binary files, links and odd names, but no ignored file", () => {
    const { main, topic } = twoWorktrees({ ".gitignore": "*.log\n" });
    for (const top of [main, topic]) {
      writeFiles(top, { "image.bin": `\0${top}`, 'a "b"\\ é.txt': top, "run.log": top, "same.txt": "same\n" });
      fs.symlinkSync(top, join(top, "link"));
    }
    expect(pathsIn(main)).toEqual(['a "b"\\ é.txt', "image.bin", "link"]);
  });

  test("follows the repository's ways of merging and its line ends", () => {
    const crlf = numbered(30).replaceAll("\n", "\r\n");
    const { main, topic } = twoWorktrees({ ".gitattributes": "b.txt merge=union\n", "kept.txt": crlf });
    git(main, "config", "core.autocrlf", "true");
    for (const top of [main, topic]) replace(top, "b.txt", "other 1\n", `${top}\n`);
    writeFiles(main, { "a.txt": crlf.replace("line 1\r", "first\r"), "kept.txt": crlf.replace("line 1\r", "first\r") });
    for (const path of ["a.txt", "kept.txt"]) replace(topic, path, "line 30", "last");
    commitAll(topic);
    expect(conflictsIn(main)).toEqual([]);
  });
});

describe("a branch that has landed", () => {
  test.each([
    ["merged", ["merge", "--no-edit", "topic"]],
    ["squashed", ["merge", "--squash", "topic"]],
    ["picked", ["cherry-pick", "main..topic"]],
  ])("%s: later changes to its lines conflict with nothing, until it changes them again", (_, command) => {
    const { main, topic } = twoWorktrees();
    replace(topic, "a.txt", "line 20\n", "topic's\n");
    commitAll(topic);
    replace(topic, "b.txt", "other 20\n", "topic's\n");
    commitAll(topic);
    replace(main, "a.txt", "line 1\n", "first\n");
    commitAll(main);
    git(main, ...command);
    commitAll(main, "a message of one's own");
    replace(main, "a.txt", "topic's\n", "later\n");
    expect(pathsIn(main)).toEqual([]);
    commitAll(main);
    expect(pathsIn(topic)).toEqual([]);
    replace(topic, "a.txt", "topic's\n", "again\n");
    expect(pathsIn(topic)).toEqual(["a.txt"]);
  });

  test("squashed with a conflict resolved, under git's own message", () => {
    const { main, topic } = inConflict();
    for (const top of [main, topic]) commitAll(top);
    expect(() => git(main, "merge", "--squash", "topic")).toThrow();
    writeFiles(main, { "a.txt": numbered(30).replace("line 20", "both") });
    git(main, "commit", "-a", "--no-edit");
    expect(pathsIn(main)).toEqual([]);
  });
});

describe("odd worktrees", () => {
  test("detached and locked", () => {
    const { main, topic } = inConflict();
    git(topic, "switch", "--detach");
    git(main, "worktree", "lock", topic);
    expect(conflictsIn(main)).toMatchObject([{ branches: ["main", "topic (detached)"] }]);
  });

  test("missing, without a commit, and with no history in common", () => {
    const { main } = inConflict();
    fs.rmSync(addWorktree(main, "gone"), { recursive: true });
    for (const name of ["unborn", "unrelated"]) {
      const top = addWorktree(main, name);
      git(top, "switch", "--orphan", `${name}-root`);
      writeFiles(top, { "a.txt": "another\n" });
      if (name === "unrelated") commitAll(top);
    }
    expect(conflictsIn(main)).toMatchObject([{ branches: ["main", "topic"] }]);
  });

  test.each(["merge", "rebase"])("stopped in a %s, whose markers are nobody's work", (command) => {
    const { main, topic } = inConflict();
    for (const top of [main, topic]) commitAll(top);
    expect(() => git(topic, command, "main")).toThrow();
    expect(pathsIn(main)).toEqual([]);
    for (const top of [main, topic]) replace(top, "b.txt", "other 3\n", `${top}\n`);
    expect(conflictsIn(main)).toMatchObject([{ path: "b.txt", branches: ["main", "topic"] }]);
  });

  test("of a bare repository", () => {
    const bare = join(scratch(), "bare.git");
    git(scratchRepo({ "a.txt": "a\n" }), "clone", "-q", "--bare", ".", bare);
    const tops = ["one", "two"].map((name) => addWorktree(bare, name));
    for (const top of tops) writeFiles(top, { "a.txt": top });
    expect(pathsIn(tops[0]!)).toEqual(["a.txt"]);
  });
});

test("writes nothing in any worktree, index or ref, or among git's objects, nor does a merge driver", () => {
  const { main, topic } = twoWorktrees({ ".gitattributes": "b.txt merge=noisy\n" });
  git(main, "config", "merge.noisy.driver", "touch driver-ran; false");
  git(main, "config", "core.splitIndex", "true");
  for (const top of [main, topic]) {
    for (const path of ["a.txt", "b.txt"]) replace(top, path, " 20\n", ` ${top}\n`);
    writeFiles(top, { "new.txt": top });
  }
  git(topic, "add", "a.txt");
  const before = everyFile(main, topic);
  expect(pathsIn(main)).toEqual(["a.txt", "b.txt", "new.txt"]);
  expect(everyFile(main, topic)).toEqual(before);
});

test("the command, the library and the status agree, and only `sides` gives content", async () => {
  const { main, topic } = inConflict();
  const conflicts = conflictsIn(main);
  const json = await kiwi(["conflicts", "--json"], { cwd: main });
  expect([json.status, JSON.parse(json.stdout)]).toEqual([1, { conflicts }]);
  expect((await kiwi(["conflicts", "--sides"], { cwd: main })).stdout).toBe(
    "a.txt:20  main and topic  outside\n  main (outside), at 20\n    main's\n  topic (outside), at 20\n    topic's\n",
  );
  const client = openClaims({ root: main, actor: "someone" });
  expect(await client.conflicts()).toEqual(conflicts);
  expect((await client.status()).conflicts).toEqual(conflicts);
  await client.close();
  git(topic, "checkout", ".");
  expect(await kiwi(["conflicts"], { cwd: topic })).toMatchObject({
    status: 0,
    stdout: "no conflicts between worktrees\n",
  });
});
