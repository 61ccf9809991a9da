import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedCopy, TEN } from "../support/authors.js";
import { remoteFor } from "../support/remote.js";
import { writeFiles } from "../support/scratch.js";

function pulling(files: Record<string, string> = { "a.ts": TEN, "b.ts": TEN }) {
  const copy = sharedCopy(files);
  const { a, git, root } = copy;
  const changedBy = async (author) =>
    Buffer.from((await author.diff()).patch)
      .toString()
      .match(/^[-+](?![-+]).*/gm) ?? [];
  const state = async () => [
    git("rev-parse", "HEAD"),
    git("ls-files", "-s"),
    git("diff"),
    git("status", "-s", "--ignored").replace("!! .kiwi/\n", ""),
    git("stash", "list"),
    git("worktree", "list"),
    (await a.status()).changes,
  ];
  return { ...copy, up: remoteFor(root), changedBy, state };
}

const fn = (name: string) => `\nfunction ${name}() {\n  log();\n  return "${name}";\n}\n`;

describe("pull", () => {
  test("does not drop a staged deletion of a file that is still there", async () => {
    const { a, git, up, state } = pulling();
    git("rm", "-q", "--cached", "a.ts");
    up.push({ "a.ts": TEN.replace("3", "drei") });
    const before = await state();
    await expect(a.pull()).rejects.toThrow(/conflict with upstream.*a\.ts/);
    expect(await state()).toEqual(before);
  });

  test("keeps each line its author's, and what was staged staged, where changes adjoin", async () => {
    const { a, b, person, git, read, up, changedBy } = pulling();
    a.replace("a.ts", "2\n", "two\n");
    git("add", "a.ts");
    b.replace("a.ts", "4\n", "");
    b.write("new.ts", "new\n");
    person.replace("a.ts", "10\n", "10\nmine\n");
    const commit = up.push({ "a.ts": `${TEN.replace("3", "drei")}theirs\n`, "b.ts": "b\n", "c/d.ts": "d\n" });

    const pulled = await a.pull();
    expect([pulled.commit, pulled.files.map(({ status }) => status)]).toEqual([
      commit,
      ["modified", "modified", "added"],
    ]);
    expect(read("a.ts")).toBe("1\ntwo\ndrei\n5\n6\n7\n8\n9\n10\ntheirs\nmine\n");
    expect(git("show", ":a.ts")).toBe(`${TEN.replace("2\n3", "two\ndrei")}theirs\n`);
    expect(git("status", "-s")).toBe("MM a.ts\n?? new.ts\n");
    expect(await Promise.all([a, b, person].map(changedBy))).toEqual([["-2", "+two"], ["-4", "+new"], ["+mine"]]);
    expect([(await a.status()).lost, git("stash", "list")]).toEqual([[], ""]);
    expect(await a.pull()).toMatchObject({ from: commit, commit, files: [] });
  });

  test.each<[string, (copy: ReturnType<typeof pulling>) => unknown, RegExp]>([
    ["one line", ({ up }) => up.push({ "a.ts": TEN.replace("2", "zwei"), "c.ts": "c\n" }), /a\.ts \(claude:aaaaaa\)/],
    ["a line that went here", ({ up }) => up.push({ "a.ts": TEN.replace("8", "acht") }), /a\.ts \(codex:bbbbbb\)/],
    ["a line that went there", ({ up }) => up.push({ "a.ts": TEN.replace("2\n", "") }), /a\.ts \(claude:aaaaaa\)/],
    ["a deleted file", ({ up }) => [up.git("rm", "-q", "a.ts"), up.publish()], /a\.ts \(claude:aaaaaa, codex:bbbbbb\)/],
    ["two new files", ({ up, b }) => [b.write("n.ts", "x\n"), up.push({ "n.ts": "y\n" })], /n\.ts \(codex/],
    ["a file and a folder", ({ up, b }) => [b.write("n", "x\n"), up.push({ "n/m": "y\n" })], /n \(codex/],
    ["a folder and a file", ({ up, b }) => [b.write("n/m", "x\n"), up.push({ n: "y\n" })], /n\/m \(codex/],
    [
      "an ignored file",
      ({ up, root }) => [
        writeFiles(root, { ".git/info/exclude": ".env\n", ".env": "key\n" }),
        up.push({ ".env": "y\n" }),
      ],
      /\.env \(outside\)/,
    ],
    [
      "two forms of one function",
      ({ up, b }) => [b.write("b.ts", TEN + fn("f")), up.push({ "b.ts": TEN + fn("f").replace('"f"', "1") })],
      /b\.ts \(codex/,
    ],
    [
      "a local commit",
      async ({ up, b }) => [
        b.write("b.ts", "here\n"),
        await b.commit("mine", { paths: ["b.ts"] }),
        up.push({ "b.ts": "there\n" }),
      ],
      /local commit conflicts.*\(mine\), in b\.ts \(/,
    ],
  ])("changes nothing on a conflict over %s", async (_, arrange, message) => {
    const copy = pulling();
    copy.a.replace("a.ts", "2\n", "two\n");
    copy.b.replace("a.ts", "8\n", "");
    await arrange(copy);
    const before = await copy.state();
    await expect(copy.a.pull()).rejects.toThrow(message);
    expect(await copy.state()).toEqual(before);
    expect(copy.git("rev-parse", "@{u}")).toBe(copy.up.git("rev-parse", "HEAD"));
  });

  test.each(["before", "after"])("lines that upstream has drop out, with another's %s them", async (side) => {
    const { a, b, git, read, up, changedBy } = pulling({ "a.ts": TEN + fn("old") });
    const base = TEN + fn("old");
    a.write("a.ts", base + fn("first"));
    b.write("a.ts", side === "after" ? base + fn("first") + fn("second") : base + fn("second") + fn("first"));
    const file = read("a.ts");
    up.push({ "a.ts": base.replace("5", "five") + fn("first") });
    await b.pull();
    expect(read("a.ts")).toBe(file.replace("5", "five"));
    expect([await changedBy(a), (await changedBy(b)).length]).toEqual([[], 5]);
    await b.commit("second");
    expect(git("status", "-s")).toBe("");
  });

  test("an author may go on with lines that are on a branch, and upstream may change them", async () => {
    const { a, b, git, read, up, changedBy } = pulling();
    a.write("a.ts", TEN.replace("2", "two") + fn("first"));
    a.write("b.ts", `${TEN}one line\n`);
    b.replace("a.ts", "10\n", `10\n${fn("second")}`);
    await a.commit("first", { branch: "first" });
    await b.commit("second", { branch: "second" });
    git("push", "-q", "origin", "first");
    a.replace("a.ts", "two", "zwei");
    a.replace("a.ts", 'log();\n  return "first"', 'return "first"');
    const file = read("a.ts");
    up.squash("first");
    up.push({ "b.ts": `${TEN}reworded upstream\n` });
    await a.pull();
    expect([read("a.ts"), read("b.ts")]).toEqual([file, `${TEN}reworded upstream\n`]);
    expect(await changedBy(a)).toEqual(["-two", "+zwei", "-  log();"]);
    const [{ authors }] = (await a.status()).changes as any;
    expect(Object.fromEntries(authors.map(({ actor, branches }) => [actor, branches]))).toEqual({
      [b.actor]: ["second"],
    });
    await expect(b.commit("again", { branch: "second" })).rejects.toThrow(/has all/);
  });

  test("keeps CRLF, modes and binary files, and a change that only the index has", async () => {
    const { a, git, read, up, root } = pulling({
      "a.ts": TEN,
      "b.ts": TEN,
      ".gitattributes": "a.ts eol=crlf\n",
      bin: "\0a",
    });
    const crlf = (text: string) => text.replaceAll("\n", "\r\n");
    a.write("a.ts", crlf(TEN.replace("2", "two")));
    a.run(["bin"], () => fs.chmodSync(join(root, "bin"), 0o755));
    writeFiles(root, { "b.ts": TEN.replace("9", "staged") });
    git("add", "b.ts");
    writeFiles(root, { "b.ts": TEN });
    up.push({ "a.ts": crlf(TEN.replace("3", "three")), "b.ts": TEN.replace("2", "two"), bin: "\0b" });
    await a.pull();
    expect([read("a.ts"), read("b.ts"), read("bin")]).toEqual([
      crlf(TEN.replace("2\n3", "two\nthree")),
      TEN.replace("2", "two"),
      "\0b",
    ]);
    expect(git("show", ":b.ts")).toBe(TEN.replace("2", "two").replace("9", "staged"));
    expect(git("diff", "--summary")).toMatch(/100644 => 100755 bin/);
  });

  test("an insertion between two staged edits passes", async () => {
    const { a, git, up } = pulling();
    a.replace("a.ts", "2\n", "two\n");
    a.replace("a.ts", "3\n", "three\n");
    git("add", "a.ts");
    up.push({ "a.ts": TEN.replace("2\n", "2\ntheirs\n") });
    await a.pull();
    expect([git("show", ":a.ts"), git("status", "-s")]).toEqual([
      TEN.replace("2\n3", "two\ntheirs\nthree"),
      "M  a.ts\n",
    ]);
  });

  test("lines follow a file that upstream has renamed", async () => {
    const { a, b, git, read, up, changedBy } = pulling({ "a.ts": TEN, "b.ts": fn("b") });
    a.replace("a.ts", "2\n", "two\n");
    git("add", "a.ts");
    b.replace("a.ts", "9\n", "nine\n");
    up.git("rm", "-q", "a.ts");
    up.push({ "src/moved.ts": TEN.replace("3", "three") });
    await a.pull();
    expect(read("src/moved.ts")).toBe(TEN.replace("2\n3", "two\nthree").replace("9", "nine"));
    expect(git("show", ":src/moved.ts")).toBe(TEN.replace("2\n3", "two\nthree"));
    expect([git("status", "-s"), (await a.status()).lost]).toEqual(["MM src/moved.ts\n", []]);
    expect([await changedBy(a), await changedBy(b)]).toEqual([
      ["-2", "+two"],
      ["-9", "+nine"],
    ]);

    b.remove("b.ts");
    up.git("mv", "b.ts", "c.ts");
    up.publish();
    await a.pull();
    expect(git("status", "-s")).toBe(" D c.ts\nMM src/moved.ts\n");
    await b.undo();
    b.remove("c.ts");
    b.write("d.ts", fn("b"));
    up.git("mv", "c.ts", "d.ts");
    up.publish();
    await a.pull();
    expect(git("status", "-s")).toBe("M  src/moved.ts\n");
  });

  test("takes a remote and a branch, and says what is missing", async () => {
    const { a, git, up } = pulling();
    git("branch", "--unset-upstream");
    const commit = up.push({ "c.ts": "c\n" });
    await expect(a.pull()).rejects.toThrow(/no upstream branch.*kiwi pull REMOTE BRANCH/);
    await expect(a.pull({ remote: "origin", branch: "missing" })).rejects.toThrow(/cannot fetch.*missing/);
    await expect(a.pull({ remote: "--all" })).rejects.toThrow(/invalid remote/);
    expect((await a.pull({ remote: "origin", branch: up.branch })).commit).toBe(commit);
  });

  test("stops for another's explicit claim on a file that it would change", async () => {
    const { a, b, up } = pulling();
    await b.claims.claim("b.ts");
    up.push({ "b.ts": "b\n" });
    await expect(a.pull()).rejects.toThrow(/already claimed/);
    await b.pull();
  });
});
