import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { decodeMarks, encodeMarks, type Weave } from "../../src/authorship/weave.js";
import { blobId } from "../../src/git/objects.js";
import { repositoryAround } from "../../src/git/repository.js";
import { OpenRecord } from "../../src/record/open-record.js";
import { sharedCopy, TEN } from "../support/authors.js";
import { cleanEnv } from "../support/scratch.js";

const has = (program: string) => !spawnSync(program, ["--version"]).error;
const crlf = (text: string) => text.replaceAll("\n", "\r\n");
const ONLY_A = TEN.replace("2", "two");
const BOTH = ONLY_A.replace("9", "nine");

function copyWith(setUp: string, files?: Record<string, string>) {
  const copy = sharedCopy(files);
  const sh = (command: string) =>
    execFileSync("sh", ["-ec", command], { cwd: copy.root, env: cleanEnv(), stdio: "pipe" });
  sh(setUp);
  const authors = async () =>
    (await copy.a.status()).changes.flatMap((each: any) =>
      (each.files ?? [each]).flatMap((file: any) =>
        file.authors.map((one: any) => `${one.actor} +${one.added} -${one.removed}`),
      ),
    );
  return { ...copy, sh, authors };
}

/** Rewrites a file's stored marks. `asReleased` leaves the entry as 0.2 wrote it. */
function plant(root: string, path: string, change: (weave: Weave) => Weave, asReleased = false) {
  const copy = new OpenRecord(repositoryAround(root)!, {});
  const entry = copy.state.files.get(path)!;
  const marks = encodeMarks(change(decodeMarks(copy.versions.read(entry.marks!)!, copy.linesOf(entry.file)!)!));
  copy.versions.store(blobId(marks), marks, 0o600);
  copy.state.files.set(path, { ...entry, marks: blobId(marks), checked: asReleased ? undefined : true });
  copy.state.save();
  copy.folder.unlock();
}

describe("marks that do not add up", () => {
  const SURE = { uncertain: "skip" } as const;
  const STALE: Record<string, (weave: Weave) => Weave> = {
    "a line of HEAD is missing": (weave) => weave.filter(({ text }) => text !== "9\n"),
    "a removed line was never in HEAD": (weave) =>
      weave.map((line) => (line.text === "9\n" ? { ...line, text: "x\n" } : line)),
    "an added line passes for HEAD's": (weave) =>
      weave.map((line) => (line.text === "nine\n" ? { text: line.text } : line)),
    "a line of HEAD passes for an added one": (weave) =>
      weave.map((line) =>
        line.text === "5\n" ? { ...line, added: weave.findLast(({ added }) => added)?.added } : line,
      ),
  };

  describe.each(Object.entries(STALE))("%s", (_, change) => {
    test.each(["commit", "diff", "undo"] as const)("stops %s, and the next try is exact", async (command) => {
      const { root, a, b, git, read } = sharedCopy();
      a.replace("a.ts", "2\n", "two\n");
      b.replace("a.ts", "9\n", "nine\n");
      plant(root, "a.ts", change);
      const run = async (): Promise<any> => (command === "commit" ? a.commit("a", SURE) : a[command](SURE));
      await a.status();
      await expect(run()).rejects.toThrow(/do not add up.*a\.ts did not match HEAD.*run this command again/);
      expect([git("show", "HEAD:a.ts"), read("a.ts"), git("status", "-s")]).toEqual([TEN, BOTH, " M a.ts\n"]);
      const { patch } = await run();
      if (command === "diff") expect(patch.toString().match(/^[-+]\w+$/gm)).toEqual(["-2", "+two"]);
      else if (command === "commit") expect(git("show", "HEAD:a.ts")).toBe(ONLY_A);
      else expect(read("a.ts")).toBe(TEN.replace("9", "nine"));
    });
  });

  test("a file that changed unseen stops a commit of what it held before", async () => {
    const { root, a, git } = sharedCopy();
    a.replace("a.ts", "2\n", "two\n");
    fs.writeFileSync(join(root, "a.ts"), TEN.replace("9", "nine"));
    const { size, mtimeMs, ctimeMs, ino } = fs.statSync(join(root, "a.ts"));
    const copy = new OpenRecord(repositoryAround(root)!, {});
    copy.state.files.set("a.ts", {
      ...copy.state.files.get("a.ts")!,
      signature: `${size} ${mtimeMs} ${ctimeMs} ${ino}`,
    });
    copy.state.save();
    copy.folder.unlock();
    await expect(a.commit("a")).rejects.toThrow("a.ts did not match the file");
    await expect(a.commit("a")).rejects.toThrow("nothing to commit");
    expect(git("show", "HEAD:a.ts")).toBe(TEN);
  });

  test("a record of 0.2 that took all of HEAD for CRLF keeps its authors", async () => {
    const { root, a, b, git, authors } = copyWith("echo '* text=auto' > .git/info/attributes");
    a.replace("a.ts", "2\n", "two\r\n");
    b.replace("a.ts", "9\n", "nine\n");
    const asConverted = (weave: Weave): Weave => {
      const stamp = weave.find(({ added }) => added)?.added;
      const [mode, ...body] = weave;
      const head = body.filter(({ added }) => !added).map(({ text }) => ({ text: crlf(text), removed: stamp }));
      const file = body.filter(({ removed }) => !removed).map(({ text, added }) => ({ text, added: added ?? stamp }));
      return [mode!, ...head, ...file];
    };
    plant(root, "a.ts", asConverted, true);
    expect(await authors()).toEqual([`${a.actor} +1 -1`, `${b.actor} +1 -1`]);
    await b.commit("b");
    expect(git("show", "HEAD:a.ts")).toBe(TEN.replace("9", "nine"));
  });
});

describe.each([
  ["text=auto", "echo '* text=auto' > .git/info/attributes"],
  ["text", "echo '* text' > .git/info/attributes"],
  ["core.autocrlf=input", "git config core.autocrlf input"],
  ["core.autocrlf=true", "git config core.autocrlf true"],
])("mixed line endings under %s", (_, setUp) => {
  test.each([
    ["one CRLF line", TEN.replace("5\n", "5\r\n")],
    ["one LF line", crlf(TEN).replace("5\r\n", "5\n")],
    ["a CRLF line that is then changed", TEN.replace("9\n", "9\r\n")],
  ])("are separated line by line: %s", async (_, mixed) => {
    const { a, b, person, git, read, authors } = copyWith(setUp);
    person.write("a.ts", mixed);
    a.replace("a.ts", "2", "two");
    b.replace("a.ts", "9", "nine");
    expect(await authors()).toEqual([`${a.actor} +1 -1`, `${b.actor} +1 -1`]);
    await a.commit("a");
    expect([git("show", "HEAD:a.ts"), await authors()]).toEqual([ONLY_A, [`${b.actor} +1 -1`]]);
    await b.undo();
    expect(read("a.ts")).toBe(mixed.replace("2", "two"));
    b.replace("a.ts", "9", "nine");
    await b.commit("b");
    expect([git("show", "HEAD:a.ts"), git("status", "-s")]).toEqual([BOTH, ""]);
  });

  test.each([
    ["the last line has no ending", "a\n}\nb\n}\nc", "a\r\n}\r\nb\r\n}\nc"],
    ["the lines that change ending are repeated", "a\n}\nb\n}\nc\n", "a\n}\r\nb\n}\nc\n"],
  ])("are separated where %s", async (_, head, mixed) => {
    const { a, b, person, git, read, authors } = copyWith(setUp, { f: head });
    person.write("f", mixed);
    a.replace("f", "a", "A");
    b.replace("f", "c", "C");
    if (head.endsWith("\n")) person.write("f", read("f").replace("}\r\nb\n}\n", "}\nb\n}\r\n"));
    await a.commit("a");
    expect([git("show", "HEAD:f"), await authors()]).toEqual([head.replace("a", "A"), [`${b.actor} +1 -1`]]);
  });

  test("a change of endings alone is nobody's", async () => {
    const { a, b, person, git, read, authors } = copyWith(setUp);
    a.replace("a.ts", "2", "two");
    person.replace("a.ts", "5\n", "5\r\n");
    b.replace("a.ts", "9", "nine");
    person.write("a.ts", crlf(read("a.ts").replaceAll("\r", "")));
    expect(await authors()).toEqual([`${a.actor} +1 -1`, `${b.actor} +1 -1`]);
    await b.commit("b");
    await a.commit("a");
    expect([git("show", "HEAD~:a.ts"), git("show", "HEAD:a.ts")]).toEqual([TEN.replace("9", "nine"), BOTH]);
  });
});

const track = (attributes: string) =>
  `echo 'a.ts ${attributes}' > .gitattributes; git add .gitattributes; git add --renormalize .; git commit -qm Convert; rm a.ts; git checkout -q .`;
const CONVERSIONS = [
  { name: "Git LFS", needs: "git-lfs", setUp: `git lfs install --local; ${track("filter=lfs -text")}` },
  { name: "git-crypt", needs: "git-crypt", setUp: `git-crypt init; ${track("filter=git-crypt")}` },
  {
    name: "a filter that reverses the lines",
    setUp: `for way in clean smudge; do git config filter.back.$way "sed '1!G;h;\\$!d'"; done; ${track("filter=back")}`,
  },
  { name: "ident", setUp: `echo '$Id$' >> a.ts; ${track("ident")}` },
  { name: "an encoding", setUp: `printf 'caf\\351\\n' >> a.ts; ${track("working-tree-encoding=ISO-8859-1")}` },
];

for (const { name, needs, setUp } of CONVERSIONS) {
  describe.skipIf(needs && !has(needs))(`a file under ${name}`, () => {
    function converted() {
      const copy = copyWith(setUp);
      const file = join(copy.root, "a.ts");
      const text = () => fs.readFileSync(file, "latin1");
      const change = (author: typeof copy.a, old: string, fresh: string) =>
        author.write("a.ts", Buffer.from(text().replace(old, fresh), "latin1"));
      const isAsAdded = () => copy.git("rev-parse", "HEAD:a.ts", ":a.ts") === copy.git("hash-object", "a.ts").repeat(2);
      expect(text().startsWith(TEN)).toBe(true);
      return { ...copy, file, text, change, isAsAdded, original: text() };
    }

    test("with one author is committed as git add would stage it, whatever was staged", async () => {
      const { a, b, git, file, change, isAsAdded } = converted();
      change(a, "5\n", "five\n");
      git("add", "a.ts");
      b.run(["a.ts"], () => fs.chmodSync(file, 0o755));
      change(a, "2\n", "two\n");
      await a.commit("a");
      expect([isAsAdded(), git("status", "-s")]).toEqual([true, " M a.ts\n"]);
    });

    test("with two authors is one change, which neither commits or undoes alone", async () => {
      const { a, b, person, git, change, text, isAsAdded } = converted();
      change(a, "2\n", "two\n");
      change(b, "9\n", "nine\n");
      const [head, both] = [git("rev-parse", "HEAD"), text()];
      for (const [author, other] of [
        [a, b],
        [b, a],
      ] as const) {
        await expect(author.commit("Alone")).rejects.toThrow(other.actor);
        await expect(author.undo()).rejects.toThrow(other.actor);
      }
      expect([git("rev-parse", "HEAD"), text()]).toEqual([head, both]);
      for (const author of [a, b]) author.become("ended");
      await person.commit("Together", { by: [a.actor, b.actor] });
      expect([isAsAdded(), git("status", "-s")]).toEqual([true, ""]);
    });

    test("that was moved, and changed by another, is not moved back line by line", async () => {
      const { root, a, b, git, file } = converted();
      a.run(
        [
          { path: "c.ts", how: "write", from: "a.ts" },
          { path: "a.ts", how: "remove" },
        ],
        () => git("mv", "a.ts", "c.ts"),
      );
      b.run(["c.ts"], () => fs.appendFileSync(join(root, "c.ts"), "more\n"));
      await expect(a.undo()).rejects.toThrow(b.actor);
      expect(fs.existsSync(file)).toBe(false);
    });

    test.each(["changed", "emptied", "deleted"])("that was %s is undone to its working form", async (how) => {
      const { a, git, change, text, original } = converted();
      if (how === "changed") change(a, "2\n", "two\n");
      else if (how === "emptied") a.write("a.ts", "");
      else a.remove("a.ts");
      await a.undo();
      expect([text(), git("status", "-s"), (await a.status()).changes]).toEqual([original, "", []]);
    });
  });
}

test.skipIf(!has("git-lfs"))("undo leaves the file alone if Git LFS lacks HEAD's content", async () => {
  const { a, sh, read } = copyWith(CONVERSIONS[0]!.setUp);
  a.replace("a.ts", "2\n", "two\n");
  sh("rm -r .git/lfs/objects");
  await expect(a.undo()).rejects.toThrow("git cannot check out a.ts");
  expect(read("a.ts")).toBe(ONLY_A);
});

test("a file in UTF-16 is committed as git add would stage it, and undone", async () => {
  const { root, a, git, sh } = copyWith("true");
  const wide = (text: string) => Buffer.from(text, "utf16le");
  fs.writeFileSync(join(root, "a.ts"), wide(TEN));
  sh(track("working-tree-encoding=UTF-16LE"));
  a.write("a.ts", wide(ONLY_A));
  await a.commit("a");
  a.write("a.ts", wide(BOTH));
  await a.undo();
  expect([git("show", "HEAD:a.ts"), fs.readFileSync(join(root, "a.ts"))]).toEqual([ONLY_A, wide(ONLY_A)]);
});

describe("a change that git does not report", () => {
  describe.each([
    ["skip-worktree", "S"],
    ["assume-unchanged", "h"],
  ])("under %s", (flag, tag) => {
    test.each(["before the edit", "after the edit", "after it was staged"])(
      "is none, if the flag is set %s",
      async (when) => {
        const { a, person, git, hook, read, authors } = copyWith("true");
        if (when !== "after it was staged") hook("pre-commit", "git add -A");
        const hide = () => git("update-index", `--${flag}`, "b.ts");
        if (when === "before the edit") hide();
        person.replace("b.ts", "1\n", "password\n");
        a.replace("b.ts", "9\n", "nine\n");
        if (when === "after it was staged") git("add", "b.ts");
        hide();
        const hidden = read("b.ts");
        expect((await a.diff({ paths: ["b.ts"] })).patch.toString()).toBe("");
        await expect(a.undo({ paths: ["b.ts"] })).rejects.toThrow("nothing to undo");
        expect(await authors()).toEqual([]);
        person.replace("a.ts", "2\n", "two\n");
        await person.commit("Other work");
        expect([git("show", "HEAD:b.ts"), read("b.ts"), git("ls-files", "-v", "b.ts")]).toEqual([
          TEN,
          hidden,
          `${tag} b.ts\n`,
        ]);
      },
    );
  });

  test("stops a commit whose hook stages it", async () => {
    const { person, git, hook } = sharedCopy();
    for (const path of ["a.ts", "b.ts"]) person.replace(path, "1\n", "one\n");
    git("add", "b.ts");
    git("update-index", "--assume-unchanged", "b.ts");
    person.replace("b.ts", "2\n", "password\n");
    hook("pre-commit", "git add -A");
    await expect(person.commit("Other work")).rejects.toThrow(/hook staged.*b\.ts/);
    expect([git("show", "HEAD:b.ts"), git("ls-files", "-v", "b.ts")]).toEqual([TEN, "h b.ts\n"]);
  });

  test.each(["--no-sparse-index", "--sparse-index"])("outside a sparse checkout is no deletion: %s", async (index) => {
    const { a, person, git, hook, authors } = copyWith("true", { "in/a": TEN, "out/edited": TEN, "out/named": TEN });
    a.replace("out/edited", "2\n", "two\n");
    git("commit", "-qam", "Edit");
    git("sparse-checkout", "set", "--cone", index, "in");
    hook("pre-commit", "git add -A");
    await person.diff({ paths: ["out/named"] }).catch(() => {});
    expect([await authors(), (await a.status()).lost]).toEqual([[], []]);
    person.replace("in/a", "2\n", "two\n");
    await person.commit("Inside");
    expect([git("show", "--name-status", "--format="), git("status", "-s")]).toEqual(["M\tin/a\n", ""]);
  });
});
