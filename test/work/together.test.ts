import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedCopy, TEN } from "../support/authors.js";
import { KIWI, start } from "../support/processes.js";
import { stage } from "../support/stage.js";

/** Runs a command line in a shell, as whoever it names or else as a person. */
function shellIn(cwd: string) {
  return (command: string) =>
    start("sh", ["-c", `kiwi() { "${process.execPath}" "${KIWI}" "$@"; }; ${command}`], { cwd }).done;
}

const commandIn = (reply: string) => reply.match(/run: (kiwi .*)$/m)?.[1] ?? "false";
const refusalOf = (attempt: Promise<unknown>): Promise<any> =>
  attempt.then(
    () => ({}),
    (error) => error.facts,
  );

describe("several authors", () => {
  test("are shown, undone, restored and committed together", async () => {
    const { root, a, b, person, git, read } = sharedCopy();
    a.replace("a.ts", "2\n", "two\n");
    b.replace("a.ts", "9\n", "nine\n");
    person.replace("a.ts", "5\n", "five\n");
    const [sh, by] = [shellIn(root), `--by ${a.actor} --by ${b.actor}`];
    expect((await sh(`kiwi diff ${by}`)).stdout.match(/^\+\w+/gm)).toEqual(["+two", "+nine"]);
    const { stdout } = await sh(`kiwi undo ${by}`);
    expect(read("a.ts")).toBe(TEN.replace("5", "five"));
    await sh(stdout.match(/kiwi restore.*/)![0]);
    expect((await person.commit("Both", { by: [a.actor, b.actor] })).author).toBe(`${a.actor} and ${b.actor}`);
    expect(git("show", "HEAD:a.ts")).toBe(TEN.replace("2", "two").replace("9", "nine"));
    await expect(person.diff({ by: [] })).rejects.toMatchObject({ code: "bad_input" });
  });

  test("an agent adds outside only to its own commit, and only for files that it names", async () => {
    const { a, b, person, git, hook } = sharedCopy({ "a.ts": TEN, "src/b.ts": TEN });
    a.replace("a.ts", "2\n", "two\n");
    person.replace("a.ts", "5\n", "five\n");
    person.replace("src/b.ts", "5\n", "five\n");
    b.run([], () => person.replace("a.ts", "9\n", "whose\n"));
    const by = [a.actor, "outside"];
    for (const options of [
      { by },
      { by, paths: "." },
      { by, paths: ["a.ts", "src"] },
      { by: "outside", paths: "a.ts" },
      { by: [a.actor, b.actor], paths: "a.ts" },
    ]) {
      await expect(a.commit("x", options)).rejects.toMatchObject({ code: "forbidden" });
    }
    await expect(a.undo({ by, paths: "a.ts" })).rejects.toMatchObject({ code: "forbidden" });
    hook("pre-commit", "git add src/b.ts");
    await expect(a.commit("x", { by, paths: "a.ts" })).rejects.toThrow("src/b.ts (outside)");
    await a.commit("x", { by, paths: "a.ts", noVerify: true });
    expect(git("show", "--format=").match(/^\+\w+/gm)).toEqual(["+two", "+five"]);
  });
});

describe("lines that cannot be separated", () => {
  test.each(['-m "It\'s mine" -m Body', '-m "It\'s mine\n\nTwo\nlines"'])(
    "an agent's command passes its hooks, with the message %j",
    async (message) => {
      const { root, a, b, git, save } = await stage({ "a.ts": TEN, "b.ts": TEN, "src/c.ts": TEN }, { init: true });
      save("my notes.md", "one\ntwo\n");
      save("b.ts", TEN.replace("9", "the person's own line"));
      await a.edit("my notes.md", "two\n", "two\nthree\n");
      await a.edit("a.ts", "2\n", "two\n");
      await a.edit("b.ts", "2\n", "two\n");
      await b.edit("a.ts", "8\n", "eight\n");
      const { printed, status } = await a.run(`cd src && kiwi commit -s ${message}`);
      expect([status, git("log", "-1", "--format=%s")]).toEqual([1, "set up kiwi\n"]);
      expect(printed).toContain("my notes.md (outside)");
      expect(await a.run(`cd src && ${commandIn(printed)}`)).toMatchObject({ status: 0 });
      expect(git("show", "--format=").match(/^\+\w+/gm)).toEqual(["+two", "+one", "+two", "+three"]);
      expect(git("log", "-1", "--format=%B")).toMatch(/^It's mine\n\n(Body|Two\nlines)\n\nSigned-off-by/);
      expect(fs.readdirSync(join(root, ".git/kiwi")).join()).not.toContain("message");
    },
  );

  test.each([
    ["commit -m b", "b"],
    ["undo", "a"],
  ] as const)("with a working agent in the way of %s, the rest is for the user", async (verb, caller) => {
    const copy = sharedCopy();
    const { root, a, b, git } = copy;
    a.write("new.ts", "one\ntwo\n");
    b.replace("new.ts", "two\n", "two\nthree\n");
    copy[caller].write("b.ts", "free\n");
    const sh = shellIn(root);
    const attempt = `kiwi ${verb} --actor ${copy[caller].actor}`;
    expect((await sh(commandIn((await sh(attempt)).stderr))).status).toBe(0);
    expect(git("status", "-s")).toBe("?? new.ts\n");
    const { stderr } = await sh(attempt);
    expect(stderr).toContain("Ask the user to run");
    expect((await sh(commandIn(stderr))).status).toBe(0);
    expect(git("status", "-s")).toBe("");
  });

  test("the command takes every author that it needs, and no uncertain change", async () => {
    const { root, a, b, person, git } = sharedCopy();
    person.write("new.ts", "one\n");
    a.replace("new.ts", "one\n", "one\ntwo\n");
    b.replace("new.ts", "two\n", "two\nthree\n");
    b.replace("a.ts", "2\n", "two\n");
    b.run([], () => person.replace("a.ts", "9\n", "nine\n"));
    const { command } = await refusalOf(person.undo({ paths: "new.ts" }));
    expect(command).toBe(`kiwi undo --by outside --by ${a.actor} --by ${b.actor} new.ts`);
    const refusal = await refusalOf(person.commit("b", { by: b.actor, uncertain: "skip" }));
    expect((await shellIn(root)(refusal.command)).status).toBe(0);
    expect(git("show", "HEAD:new.ts")).toContain("three");
    expect(git("show", "HEAD:a.ts")).not.toContain("nine");
  });

  test("a file that takes the place of a folder goes with its deletion", async () => {
    const { root, a, b, git } = sharedCopy({ lib: "x\n" });
    a.remove("lib");
    a.become("ended");
    b.write("lib/a.ts", "a\n");
    const { command } = await refusalOf(b.commit("b"));
    expect((await shellIn(root)(`${command} --actor ${b.actor}`)).status).toBe(0);
    expect(git("status", "-s")).toBe("");
  });
});

describe("a person's new files", () => {
  function withNewFiles() {
    const copy = sharedCopy();
    for (const path of ["a.ts", "scratch.txt", "staged.txt", "intended.txt"]) copy.person.write(path, `${path}\n`);
    copy.git("add", "staged.txt");
    copy.git("add", "-N", "intended.txt");
    return copy;
  }

  test("are committed and shown only if named or staged", async () => {
    const { root, a, person, git } = withNewFiles();
    a.run([], () => person.write("either.txt", "x\n"));
    const { stdout, stderr } = await shellIn(root)("kiwi diff");
    expect(stdout.match(/(?<=^\+\+\+ b\/).*/gm)).toEqual(["a.ts", "intended.txt", "staged.txt"]);
    expect(stderr).toContain("neither named nor staged: either.txt, scratch.txt");
    expect((await person.commit("Mine")).untracked).toEqual(["either.txt", "scratch.txt"]);
    expect(git("status", "-s")).toBe("?? either.txt\n?? scratch.txt\n");
    await expect(person.commit("More")).rejects.toThrow(/nothing to commit.*scratch\.txt/);
    await person.commit("More", { paths: "." });
    expect(git("status", "-s")).toBe("");
  });

  test("are left by undo, which still takes the person's lines out of an agent's new file", async () => {
    const { a, person, git, read } = withNewFiles();
    a.write("new.ts", "one\n");
    person.write("new.ts", "one\nand a line of the person's\n");
    a.write("scratch.txt", "scratch.txt\nby the agent\n");
    expect((await person.undo()).untracked).toEqual(["scratch.txt"]);
    expect([git("diff", "HEAD"), read("new.ts"), read("scratch.txt")]).toEqual([
      "",
      "one\n",
      "scratch.txt\nby the agent\n",
    ]);
  });
});
