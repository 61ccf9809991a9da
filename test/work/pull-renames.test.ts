/** Where `git pull --rebase` would succeed once the work is committed, `kiwi pull` gives the same files. */
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sharedCopy } from "../support/authors.js";
import { remoteFor } from "../support/remote.js";
import { git as gitIn, scratch } from "../support/scratch.js";
import { numbered, stage } from "../support/stage.js";

const OLD = numbered("line", 20);
const UPSTREAM = OLD.replace("line10\n", "theirs\n");

function renaming(files: Record<string, string> = { "old.ts": OLD }) {
  const copy = sharedCopy(files);
  const { a, root } = copy;
  const move = (work: () => unknown = () => fs.renameSync(join(root, "old.ts"), join(root, "new.ts"))) =>
    a.run(
      [
        { path: "old.ts", how: "remove" },
        { path: "new.ts", from: "old.ts", how: "write" },
      ],
      work,
    );
  /** The tree at which git would end. Throws on a conflict. */
  const byGit = () => {
    const twin = join(scratch(), "twin");
    fs.cpSync(root, twin, { recursive: true, filter: (path) => !path.endsWith(".kiwi") });
    gitIn(twin, "add", "-A");
    gitIn(twin, "commit", "-qm", "work");
    gitIn(twin, "pull", "-q", "--rebase");
    return gitIn(twin, "rev-parse", "HEAD^{tree}");
  };
  return { ...copy, up: remoteFor(root), move, byGit };
}

test.each<[string, (copy: ReturnType<typeof renaming>) => unknown, string]>([
  ["mv", ({ move }) => move(), " D old.ts\n?? new.ts\n"],
  ["git mv", ({ move, git }) => move(() => git("mv", "old.ts", "new.ts")), "RM old.ts -> new.ts\n"],
  ["a copy, then rm", ({ a }) => [a.write("new.ts", OLD), a.remove("old.ts")], " D old.ts\n?? new.ts\n"],
])("upstream's edit follows a file that was renamed here by %s", async (_, rename, status) => {
  const copy = renaming();
  const { a, b, git, read, up } = copy;
  rename(copy);
  a.replace("new.ts", "line2\n", "by a\n");
  b.replace("new.ts", "line18\n", "by b\n");
  up.push({ "old.ts": UPSTREAM });
  const tree = copy.byGit();
  await a.dismiss();

  await b.pull();
  expect([git("status", "-s"), (await a.status()).lost]).toEqual([status, []]);
  if (status.startsWith("R")) expect(git("show", ":new.ts")).toBe(UPSTREAM);
  await a.commit("rename");
  expect(git("show", "HEAD:new.ts")).toBe(UPSTREAM.replace("line2\n", "by a\n"));
  await b.commit("edit");
  expect([git("rev-parse", "HEAD^{tree}"), git("status", "-s")]).toEqual([tree, ""]);
  expect(read("new.ts")).toContain("theirs");
});

test("undoing the rename afterwards gives upstream's file, with the other's line", async () => {
  const { a, b, git, read, up, move } = renaming();
  b.replace("old.ts", "line18\n", "by b\n");
  move();
  up.push({ "old.ts": UPSTREAM });
  await a.pull();
  await a.undo();
  expect([read("old.ts"), git("status", "-s")]).toEqual([UPSTREAM.replace("line18\n", "by b\n"), " M old.ts\n"]);
});

test.each([
  ["binary", `\0${OLD}`, `\0${UPSTREAM}`, {}],
  ["CRLF", OLD.replaceAll("\n", "\r\n"), UPSTREAM.replaceAll("\n", "\r\n"), { ".gitattributes": "*.ts eol=crlf\n" }],
])("so it does in a %s file", async (_, before, after, more) => {
  const { a, git, read, up, move, byGit } = renaming({ "old.ts": before, ...more });
  move();
  up.push({ "old.ts": after });
  const tree = byGit();
  await a.pull();
  await a.commit("rename");
  expect([read("new.ts"), git("rev-parse", "HEAD^{tree}")]).toEqual([after, tree]);
});

test.each(["mv", "git mv"])("a rename by %s drops out once upstream has squashed it onto other edits", async (how) => {
  const { a, b, git, read, up, move, byGit } = renaming();
  move(how === "mv" ? undefined : () => git("mv", "old.ts", "new.ts"));
  a.replace("new.ts", "line2\n", "by a\n");
  await a.commit("rename", { branch: "rename" });
  git("push", "-q", "origin", "rename");
  b.replace("new.ts", "line18\n", "by b\n");
  up.push({ "old.ts": UPSTREAM });
  up.squash("rename");
  const tree = byGit();
  await a.pull();
  expect((await a.status()).changes).toMatchObject([{ path: "new.ts", authors: [{ actor: b.actor, added: 1 }] }]);
  await b.commit("edit");
  expect([git("rev-parse", "HEAD^{tree}"), read("new.ts").includes("theirs")]).toEqual([tree, true]);
});

test("a conflict in a renamed file, or a claim on its new name, changes nothing", async () => {
  const { a, b, read, up, move, byGit } = renaming();
  move();
  up.push({ "old.ts": UPSTREAM });
  await b.claims.claim("new.ts");
  await expect(a.pull()).rejects.toThrow(/already claimed/);
  b.replace("new.ts", "line10\n", "by b\n");
  expect(byGit).toThrow();
  await expect(b.pull()).rejects.toThrow(/conflict with upstream: new\.ts \(codex:bbbbbb\)\./);
  expect(read("new.ts")).toBe(OLD.replace("line10\n", "by b\n"));
});

// The line may as well be one that its author has mended since, which must not be taken back.
test("a line that was reworded within the squash conflicts, as in git, and the advice works", async () => {
  const { a, b, git, read, up, byGit } = renaming();
  const feature = (word: string) => `${OLD}function greet() {\n  log("${word}");\n  return greeting;\n}\n`;
  a.write("old.ts", feature("helo"));
  await a.commit("greet", { branch: "greet" });
  b.replace("old.ts", "line2\n", "by b\n");
  up.push({ "old.ts": feature("hello") });
  expect(byGit).toThrow();
  await expect(a.pull()).rejects.toThrow(/old\.ts \(claude:aaaaaa\)\..*kiwi undo PATH/);
  await a.undo({ paths: ["old.ts"] });
  await a.pull();
  expect([read("old.ts"), git("status", "-s")]).toEqual([feature("hello").replace("line2\n", "by b\n"), " M old.ts\n"]);
});

test("a file that upstream stops ignoring is not the puller's", async () => {
  const { a, root, save, json } = await stage({ "a.ts": OLD, ".gitignore": "notes.txt\n" });
  const up = remoteFor(root);
  save("notes.txt", "a person's\n");
  await a.edit("a.ts", "line2\n", "by a\n");
  up.push({ ".gitignore": "\n" });
  expect(await a.run("kiwi pull")).toMatchObject({ status: 0 });
  expect(await a.run("kiwi commit -m work")).toMatchObject({ status: 0 });
  expect((await json("status")).changes).toMatchObject([{ path: "notes.txt", authors: [{ actor: "outside" }] }]);
});
