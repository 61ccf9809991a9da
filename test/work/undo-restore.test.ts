import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedCopy, TEN } from "../support/authors.js";

describe("undo", () => {
  test("takes out one author's changes, leaves a later author's, and is reversed by restore", async () => {
    const { root, a, b, person, git, read } = sharedCopy();
    a.replace("a.ts", "2\n", "two\n");
    a.remove("b.ts");
    a.write("new/c.ts", "c\n");
    b.replace("a.ts", "3\n", "three\n");
    const before = git("status", "-s") + read("a.ts");
    const { files } = await person.undo({ by: a.actor });
    expect(files.map(({ path }) => path)).toEqual(["a.ts", "b.ts", "new/c.ts"]);
    expect([read("a.ts"), git("status", "-s")]).toEqual([TEN.replace("3", "three"), " M a.ts\n"]);
    expect(fs.existsSync(join(root, "new"))).toBe(false);
    const events = await person.claims.history({ path: "a.ts" });
    expect(events).toMatchObject([{ op: "overwrite", actor: person.actor, holder: a.actor }]);

    await person.restore({ by: a.actor });
    expect(git("status", "-s") + read("a.ts")).toBe(before);
    await a.commit("a");
    expect(git("show", "HEAD:a.ts")).toBe(TEN.replace("2", "two"));
  });

  test.each(["a", "person"] as const)("of one's own changes is no loss, and can be reversed: %s", async (who) => {
    const copy = sharedCopy();
    const author = copy[who];
    author.write("a.ts", "mine\n");
    await author.undo();
    expect(await author.status()).toMatchObject({ changes: [], lost: [] });
    await expect(author.undo()).rejects.toThrow("nothing to undo");
    await author.restore({ paths: "a.ts", by: author.actor });
    expect(copy.read("a.ts")).toBe("mine\n");
  });

  test("takes them out of the index too, and leaves others' staged", async () => {
    const { a, b, git, read } = sharedCopy();
    a.replace("a.ts", "2\n", "two\n");
    b.replace("a.ts", "9\n", "nine\n");
    a.write("new.ts", "a\n");
    b.write("b.ts", "b\n");
    git("add", "-A");
    await a.undo();
    expect([git("status", "-s"), git("show", ":a.ts")]).toEqual(["M  a.ts\nM  b.ts\n", read("a.ts")]);
  });

  test("changes nothing if another's lines rest on them, or some are uncertain", async () => {
    const { a, b, person, read } = sharedCopy();
    a.write("a.ts", "a\n");
    a.write("new.ts", "one\ntwo\n");
    b.replace("new.ts", "two", "zwei");
    await expect(a.undo()).rejects.toThrow(/cannot be separated.*new\.ts \(codex:bbbbbb\)/);
    a.run([], () => person.write("b.ts", "saved\n"));
    await expect(a.undo()).rejects.toThrow("uncertain");
    expect([read("a.ts"), read("b.ts")]).toEqual(["a\n", "saved\n"]);
  });
});

describe("restore", () => {
  function overwritten() {
    const copy = sharedCopy();
    copy.a.replace("a.ts", "2\n", "two\n");
    copy.b.write("a.ts", TEN.replace("9", "nine"));
    return copy;
  }

  test("merges lost lines with what is there, as their author's, and keeps what it replaced", async () => {
    const { a, b, read } = overwritten();
    expect((await a.status()).lost).toMatchObject([
      { authors: [a.actor], by: [b.actor], restore: "kiwi restore a.ts" },
    ]);
    const [file] = (await b.restore({ paths: "a.ts" })).files;
    expect(read("a.ts")).toBe(TEN.replace("2", "two").replace("9", "nine"));
    expect(await a.status()).toMatchObject({
      lost: [],
      changes: [{ authors: [{ actor: a.actor }, { actor: b.actor }] }],
    });
    await b.restoreVersion("a.ts", file!.replaced!);
    expect(read("a.ts")).toBe(TEN.replace("9", "nine"));
  });

  test("changes nothing on a conflict, and names the version", async () => {
    const { a, person, read } = overwritten();
    person.replace("a.ts", "2\n", "deux\n");
    const error = await a.restore({ paths: "a.ts" }).catch((error) => error);
    expect(read("a.ts")).toContain("deux");
    await a.restoreVersion("a.ts", error.message.match(/kiwi restore a\.ts --version (\w+)/)[1]);
    expect(read("a.ts")).toBe(TEN.replace("2", "two"));
  });

  test("brings back a person's work after a reset and a clean", async () => {
    const { b, person, git, read } = sharedCopy();
    person.write("a.ts", "mine\n");
    person.write("docs/notes.md", "notes\n");
    b.run([{ path: "./", how: "discard" }], () => git("reset", "--hard") + git("clean", "-fd"));
    await person.restore({ by: "outside" });
    expect([read("a.ts"), read("docs/notes.md")]).toEqual(["mine\n", "notes\n"]);
    await expect(person.restore({ by: "outside" })).rejects.toThrow("nothing to restore");
  });

  test("and undo respect another's claim", async () => {
    const { a, b, person, read } = overwritten();
    await person.claims.claim("a.ts");
    const [, old] = await a.versions("a.ts");
    for (const attempt of [() => a.restore({ by: a.actor }), () => a.restoreVersion("a.ts", old!.id), () => b.undo()]) {
      await expect(attempt()).rejects.toThrow(/already claimed.*user:test/);
    }
    expect(read("a.ts")).toBe(TEN.replace("9", "nine"));
  });

  test("waits for an edit that is under way", async () => {
    const { root, a, b, read } = overwritten();
    const end = b.begin([{ path: "a.ts", how: "edit" }], false);
    const stale = read("a.ts");
    const restoring = a.restore({ paths: "a.ts" });
    await a.claims.list();
    await new Promise(setImmediate);
    fs.writeFileSync(join(root, "a.ts"), `${stale}end\n`);
    end();
    await restoring;
    expect(read("a.ts")).toMatch(/two.*end/s);
  });

  test("lists versions newest first, which only a person can delete", async () => {
    const { a, b, person } = overwritten();
    expect((await a.versions("a.ts")).map(({ actor }) => actor)).toEqual([b.actor, a.actor]);
    await expect(a.forget("a.ts")).rejects.toMatchObject({ code: "forbidden" });
    await expect(a.restoreVersion("a.ts", "ffffff")).rejects.toMatchObject({ code: "not_found" });
    expect(await person.forget("a.ts")).toBe(2);
    expect(await a.versions("a.ts")).toEqual([]);
  });
});
