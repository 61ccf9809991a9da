import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { authorIn, sharedCopy, TEN } from "../support/authors.js";
import { git as gitIn, scratch } from "../support/scratch.js";

/** Two agents have each changed a line of `a.ts`. */
function sharedFile() {
  const copy = sharedCopy();
  copy.a.replace("a.ts", "2\n", "two\n");
  copy.b.replace("a.ts", "9\n", "nine\n");
  return { ...copy, onlyA: TEN.replace("2", "two"), both: TEN.replace("2", "two").replace("9", "nine") };
}

describe("what is committed", () => {
  test("is the author's lines alone, and no file changes", async () => {
    const { a, b, person, git, read, onlyA, both } = sharedFile();
    person.write("notes.md", "mine\n");
    const { files, left } = await a.commit("Spell two");
    expect(files).toEqual([{ path: "a.ts", status: "modified" }]);
    expect(left.map(({ path, authors }) => `${path} ${authors[0]?.actor}`)).toEqual([
      `a.ts ${b.actor}`,
      "notes.md outside",
    ]);
    expect([git("show", "HEAD:a.ts"), read("a.ts")]).toEqual([onlyA, both]);
    expect(git("status", "-s")).toBe(" M a.ts\n?? notes.md\n");
    await b.commit("Spell nine");
    await person.commit("Add notes", { paths: "notes.md" });
    expect(git("status", "-s")).toBe("");
    expect(git("reflog", "-1", "--format=%gs")).toBe("commit: Add notes\n");
    expect((await a.status()).changes).toEqual([]);
  });

  test("separates two insertions at one place", async () => {
    const { a, b, git } = sharedCopy();
    a.replace("a.ts", "5\n", "5\nby a\n");
    b.replace("a.ts", "by a\n", "by a\nby b\n");
    await b.commit("b");
    expect(git("show", "HEAD:a.ts")).toBe(TEN.replace("5\n", "5\nby b\n"));
    await a.commit("a");
    expect(git("status", "-s")).toBe("");
  });

  test("has new, deleted, renamed and binary files, modes, links and odd names", async () => {
    const { root, a, git } = sharedCopy({ "gone.ts": "x\n", "old.ts": TEN, run: "r\n", "dir/f": "f\n", file: "f\n" });
    for (const name of ["new/deep.ts", 'é "q" \\.ts', "-rf", "line\nbreak", ":(top)*"]) a.write(name, "no last break");
    a.write("image.bin", Buffer.from([0, 255, 13, 10]));
    a.write("empty", "");
    for (const path of ["gone.ts", "dir/", "file"]) a.remove(path);
    a.write("dir", "now a file\n");
    a.write("file/inside", "now a folder\n");
    a.run(
      [
        { path: "moved.ts", how: "write", from: "old.ts" },
        { path: "old.ts", how: "remove" },
      ],
      () => git("mv", "old.ts", "moved.ts"),
    );
    a.run(["run"], () => fs.chmodSync(join(root, "run"), 0o755));
    a.run(["link"], () => fs.symlinkSync("/nowhere", join(root, "link")));
    await a.commit("Everything");
    expect(git("status", "-s")).toBe("");
    expect(git("ls-tree", "HEAD", "link", "run")).toMatch(/^120000 .*\n100755 /);
    expect(git("fsck", "--no-dangling")).toBe("");
  });

  test.each([
    ["core.autocrlf", { "a.ts": TEN }, "\n"],
    ["core.autocrlf, where CRLF was committed", { "a.ts": TEN.replaceAll("\n", "\r\n") }, "\r\n"],
    ["eol=crlf", { "a.ts": TEN, ".gitattributes": "*.ts text eol=crlf\n" }, "\n"],
  ])("goes through line-end conversion: %s", async (_, files, stored) => {
    const { root, a, b, git } = sharedCopy(files);
    git("config", "core.autocrlf", "true");
    fs.rmSync(join(root, "a.ts"));
    git("checkout", "a.ts");
    a.replace("a.ts", "2\r\n", "two\r\n");
    b.replace("a.ts", "9\r\n", "nine\r\n");
    await a.commit("a");
    expect(git("show", "HEAD:a.ts")).toBe(TEN.replace("2", "two").replaceAll("\n", stored));
    await b.commit("b");
    expect(git("status", "-s")).toBe("");
  });

  test("goes through a clean filter", async () => {
    const { a, person, git } = sharedCopy({ ".gitattributes": "*.rot filter=rot\n" });
    for (const way of ["clean", "smudge"]) git("config", `filter.rot.${way}`, "tr a-z n-za-m");
    person.write("a.rot", `abc\n${TEN}`);
    await person.commit("Add", { paths: "a.rot" });
    a.replace("a.rot", "2\n", "aa\n");
    await a.commit("a");
    expect(git("show", "HEAD:a.rot")).toBe(`nop\n${TEN.replace("2", "nn")}`);
  });

  test("may be the first commit, or on a detached HEAD", async () => {
    const root = scratch();
    gitIn(root, "init", "-q", "-b", "main");
    const { a, b, git } = sharedCopy({}, root);
    a.write("a.ts", "a\n");
    b.write("b.ts", "b\n");
    expect((await a.commit("First")).branch).toBe("main");
    expect(git("ls-tree", "--name-only", "HEAD")).toBe("a.ts\n");
    git("switch", "-q", "--detach");
    expect((await b.commit("Second")).branch).toBe(null);
    expect(git("status", "-s")).toBe("");
  });

  test("is limited to the named files and folders, which may be gone", async () => {
    const { a, git } = sharedCopy({ "old/x": "x\n", "a.ts": TEN });
    a.remove("old/");
    for (const path of ["src/a.ts", "src2/a.ts", "a.ts"]) a.write(path, "new\n");
    await a.commit("Some", { paths: ["old", "src"] });
    expect(git("show", "--name-status", "--format=")).toBe("D\told/x\nA\tsrc/a.ts\n");
    await expect(a.commit("None", { paths: ["a.ts", "typo.ts"] })).rejects.toThrow("typo.ts does not exist");
    await expect(a.commit("None", { paths: [] })).rejects.toThrow("paths is empty");
    await expect(a.commit("None", { paths: "src" })).rejects.toThrow("nothing to commit");
  });

  test("is signed and cleaned up as the settings say", async () => {
    const { a, git } = sharedFile();
    const key = join(scratch(), "key");
    git("config", "commit.gpgSign", "yes");
    git("config", "gpg.format", "ssh");
    git("config", "user.signingKey", key);
    git("config", "commit.cleanup", "strip");
    await expect(a.commit("No key")).rejects.toThrow("git commit-tree failed");
    expect(git("status", "-s")).toBe(" M a.ts\n");
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    await a.commit("Subject  \n\n\n# comment\nBody");
    expect(git("cat-file", "commit", "HEAD")).toMatch(/gpgsig .*\n\nSubject\n\nBody\n$/s);
  });
});

describe("the index", () => {
  test("keeps others' work staged after a bare git add -A", async () => {
    const { a, b, git, onlyA, both } = sharedFile();
    b.write("new.ts", "b\n");
    git("add", "-A");
    await a.commit("a");
    expect([git("show", "HEAD:a.ts"), git("show", ":a.ts")]).toEqual([onlyA, both]);
    expect(git("status", "-s")).toBe("M  a.ts\nA  new.ts\n");
    await b.commit("b");
    expect(git("status", "-s")).toBe("");
  });

  test.each([
    ["far from", "9\n"],
    ["next to", "3\n"],
  ])("gains the committed lines when another's are staged %s them", async (_, line) => {
    const { a, b, git, read } = sharedCopy();
    b.replace("a.ts", line, "by b\n");
    git("add", "a.ts");
    a.replace("a.ts", "2\n", "two\n");
    await a.commit("a");
    expect(git("show", "HEAD:a.ts")).toBe(TEN.replace("2", "two"));
    expect(git("show", ":a.ts")).toBe(read("a.ts"));
  });

  test("keeps what is in no file, and the commit says so", async () => {
    const { a, git } = sharedCopy();
    git("config", "core.fileMode", "false");
    a.write("a.ts", "a\n");
    git("add", "--chmod=+x", "a.ts");
    git("rm", "-q", "--cached", "b.ts");
    expect((await a.commit("a")).warnings).toEqual([expect.stringContaining("b.ts")]);
    expect(git("diff", "--cached", "--summary")).toMatch(/100644 => 100755 a\.ts\n delete .* b\.ts/);
  });

  test("drops an older draft that the author had staged", async () => {
    const { a, b, git } = sharedCopy();
    a.replace("a.ts", "2\n", "draft\n");
    git("add", "a.ts");
    a.replace("a.ts", "draft\n", "two\n");
    b.replace("a.ts", "9\n", "nine\n");
    await a.commit("a");
    expect(git("status", "-s")).toBe(" M a.ts\n");
  });
});

describe("hooks", () => {
  test("run in git's order, see only the author's changes staged, and may rewrite the message", async () => {
    const { a, b, git, read, hook } = sharedFile();
    b.write("b.ts", "staged\n");
    git("add", "b.ts");
    hook("pre-commit", "git diff --cached --numstat >> .git/seen");
    hook("prepare-commit-msg", 'echo "prepare $2" >> .git/seen');
    hook("commit-msg", 'printf "\\nChange-Id: 1\\n" >> "$1"');
    hook("post-commit", "git log -1 --format=%s >> .git/seen");
    await a.commit("Subject");
    expect(read(".git/seen")).toBe("1\t1\ta.ts\nprepare message\nSubject\n");
    expect(git("log", "-1", "--format=%b")).toBe("Change-Id: 1\n\n");
  });

  test.each(["pre-commit", "commit-msg"])("a %s that fails stops the commit, unless it is skipped", async (name) => {
    const { a, git, hook } = sharedFile();
    hook(name, "echo not today; exit 1");
    await expect(a.commit("a")).rejects.toThrow(`the ${name} hook failed: not today`);
    expect([git("log", "--format=%s"), git("status", "-s")]).toEqual(["start\n", " M a.ts\n"]);
    await a.commit("a", { noVerify: true });
  });

  test("may format the author's files and add their own", async () => {
    const { a, b, git, hook } = sharedCopy();
    a.write("new.ts", "a  =  1\n");
    b.write("b.ts", "b\n");
    hook("pre-commit", "echo 'a = 1' > new.ts; echo 1 > stamp; git add new.ts stamp");
    await a.commit("a");
    expect([git("show", "HEAD:new.ts"), git("show", "HEAD:stamp")]).toEqual(["a = 1\n", "1\n"]);
    expect(git("status", "-s")).toBe(" M b.ts\n");
    expect((await a.status()).lost).toEqual([]);
  });

  test.each([
    ["git add a.ts", "a.ts (codex:bbbbbb)"],
    ["git add notes.md", "notes.md (outside)"],
    ["git rm -q --cached b.ts", "b.ts (codex:bbbbbb)"],
    ["sed s/two/TWO/ a.ts > .git/t; cat .git/t > a.ts; git add a.ts", "a.ts (codex:bbbbbb)"],
    ["cp a.ts .git/t; git add a.ts; echo more >> a.ts", "a.ts (codex:bbbbbb)"],
  ])("cannot slip in another's work with: %s", async (script, named) => {
    const { a, b, person, git, hook } = sharedFile();
    person.write("notes.md", "mine\n");
    b.remove("b.ts");
    hook("pre-commit", script);
    await expect(a.commit("a")).rejects.toThrow(`a commit hook staged another's changes: ${named}`);
    expect([git("log", "--format=%s"), git("diff", "--cached")]).toEqual(["start\n", ""]);
  });

  test.each(["git add -A", "git add -u", "git add .", 'git add "$PWD"'])(
    "cannot slip in what a person saves meanwhile with: %s",
    async (sweep) => {
      const { a, git, hook } = sharedCopy();
      a.write("a.ts", "a\n");
      hook("pre-commit", `echo saved >> b.ts; ${sweep}`);
      await expect(a.commit("a")).rejects.toThrow(/may be another's: b\.ts .*--uncertain include/);
      expect([git("log", "--format=%s"), git("status", "-s")]).toEqual(["start\n", " M a.ts\n M b.ts\n"]);
    },
  );

  test.each([
    ["git add out", {}],
    ["cd out; git add ./stamp", {}],
    ['git -C out add -- "$PWD/out/stamp"', {}],
    ["git add -A", { uncertain: "include" }],
  ] as const)("may add a file that they make with: %s", async (add, options) => {
    const { a, git, hook } = sharedCopy();
    a.write("a.ts", "a\n");
    hook("pre-commit", `mkdir out; echo 1 > out/stamp; ${add}`);
    await a.commit("a", options);
    expect(git("show", "--name-only", "--format=")).toBe("a.ts\nout/stamp\n");
  });

  test("cannot slip it in by amending afterwards", async () => {
    const { a, git, hook, onlyA } = sharedFile();
    hook("post-commit", '[ "$AGAIN" ] || AGAIN=1 git commit -qa --amend --no-edit');
    expect((await a.commit("a")).warnings).toEqual([expect.stringContaining("that was undone")]);
    expect([git("show", "HEAD:a.ts"), git("status", "-s")]).toEqual([onlyA, " M a.ts\n"]);
  });

  test("may set the others' lines aside and put them back, which leaves them theirs", async () => {
    const { a, b, git, hook, onlyA } = sharedFile();
    hook("pre-commit", "git diff > .git/aside; git checkout -- .; git apply .git/aside");
    await a.commit("a");
    expect(git("show", "HEAD:a.ts")).toBe(onlyA);
    expect(await a.status()).toMatchObject({ lost: [], changes: [{ authors: [{ actor: b.actor, certain: true }] }] });
  });

  test.each(["nine\n", "9\n\n"])("may format the author's lines while another's %j is set aside", async (line) => {
    const { a, b, git, hook } = sharedCopy();
    a.replace("a.ts", "2\n", "two  !\n");
    b.replace("a.ts", "9\n", line);
    const format = "git show :a.ts | tr -s ' ' > a.ts; git add a.ts";
    hook("pre-commit", `git diff > .git/aside; ${format}; git apply .git/aside`);
    const endCommand = a.begin([]);
    await a.commit("a");
    expect(endCommand()).toEqual([]);
    expect(git("show", "HEAD:a.ts")).toBe(TEN.replace("2", "two !"));
    expect((await a.status()).changes).toMatchObject([{ authors: [{ actor: b.actor }] }]);
  });

  test("a commit that lands meanwhile is built upon", async () => {
    const { a, person, git, hook } = sharedFile();
    person.write("b.ts", "person\n");
    hook("pre-commit", "[ -e .git/once ] || { touch .git/once; unset GIT_INDEX_FILE; git commit -qnm between b.ts; }");
    await a.commit("a");
    expect([git("log", "--format=%s"), git("status", "-s")]).toEqual(["a\nbetween\nstart\n", " M a.ts\n"]);
  });
});

describe("it refuses", () => {
  test("lines that rest on another's, until those are committed", async () => {
    const { a, b, git } = sharedCopy();
    a.write("new.ts", "one\ntwo\n");
    b.replace("new.ts", "two", "zwei");
    b.write("b.ts", "b\n");
    await expect(b.commit("b")).rejects.toThrow(/cannot be separated.*new\.ts \(claude:aaaaaa\)/);
    expect(git("log", "--format=%s")).toBe("start\n");
    await a.commit("a");
    await b.commit("b");
    expect(git("status", "-s")).toBe("");
  });

  test.each([
    [{ uncertain: "skip" }, "a.ts\n"],
    [{ uncertain: "include" }, "a.ts\nb.ts\n"],
    [{ paths: "b.ts" }, "b.ts\n"],
  ] as const)("to guess at a save during a command, until given %j", async (options, committed) => {
    const { b, person, git } = sharedCopy();
    b.write("a.ts", "b\n");
    b.run([], () => person.write("b.ts", "saved\n"));
    await expect(b.commit("b")).rejects.toThrow(/uncertain.*b\.ts \(codex:bbbbbb or outside\)/);
    await b.commit("b", options);
    expect(git("show", "--name-only", "--format=")).toBe(committed);
  });

  test("an agent that names anyone but its sub-agents or an ended agent", async () => {
    const { root, a, b, person, git } = sharedCopy();
    const sub = authorIn(root, `${a.actor}/sub`);
    for (const [index, author] of [a, b, person, sub].entries()) author.write(`${index}.ts`, `${index}\n`);
    const run = authorIn(root, "user:test/run");
    const endRun = run.begin([{ path: "4.ts", how: "write" }]);
    run.write("4.ts", "4\n");
    endRun();
    b.become("between turns");
    for (const by of [b.actor, "outside", "user:test", run.actor]) {
      await expect(a.commit("x", { by })).rejects.toMatchObject({ code: "forbidden" });
      await expect(a.undo({ by })).rejects.toMatchObject({ code: "forbidden" });
    }
    await expect(sub.commit("x", { by: a.actor })).rejects.toMatchObject({ code: "forbidden" });
    expect((await a.commit("a")).files.map(({ path }) => path)).toEqual(["0.ts", "3.ts"]);
    b.become("ended");
    await a.commit("b", { by: b.actor });
    expect(git("status", "-s")).toBe("?? 2.ts\n?? 4.ts\n");
  });

  test("a file under another's explicit claim", async () => {
    const { a, b, person } = sharedFile();
    await b.claims.claim("./");
    await expect(a.commit("a")).rejects.toThrow(/already claimed.*codex:bbbbbb/);
    await person.commit("b", { by: b.actor });
  });

  test.each(["merge", "rebase", "cherry-pick"])("in the middle of a %s", async (command) => {
    const { a, person, git } = sharedCopy();
    git("branch", "side");
    for (const branch of ["side", "main"]) {
      git("switch", "-q", branch);
      person.write("b.ts", `${branch}\n`);
      git("commit", "-qam", branch);
    }
    expect(() => git(command, "side")).toThrow();
    a.write("a.ts", "a\n");
    await expect(a.commit("a")).rejects.toThrow(`a git ${command} is in progress`);
  });
});
