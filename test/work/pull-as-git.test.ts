/** On seeded histories, `kiwi pull` under two agents' lines ends where `git pull --rebase` does on a clean copy. */
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chance, seedsIn } from "../faults/chance.js";
import { sharedCopy } from "../support/authors.js";
import { remoteFor } from "../support/remote.js";
import { git as gitIn, scratch, writeFiles } from "../support/scratch.js";
import { numbered } from "../support/stage.js";

const SEEDS = seedsIn(process.env.PULL_SEEDS, { torture: "1-300", quick: "1-6" });
const NAMES = ["a", "b", "dir/c"];

test.each(SEEDS)("history %i", async (seed) => {
  const { below } = chance(seed);
  const { root, a, b, git, read } = sharedCopy(Object.fromEntries(NAMES.map((name) => [name, numbered("line", 30)])));
  const up = remoteFor(root);
  /** Commits change the odd lines, so that they may conflict with each other, and only adjoin the uncommitted ones. */
  const change = (top: string, who: string) => {
    const [name, line] = [NAMES[below(3)]!, `line${below(8) * 2 + 1}\n`];
    const text = fs.readFileSync(join(top, name), "utf8");
    writeFiles(top, { [name]: text.replace(line, [`${who}\n`, ""][below(2)]!), [`${who}.txt`]: "new\n" });
    gitIn(top, "add", "-A");
    gitIn(top, "commit", "-qm", who);
  };
  const shape = seed % 6;
  if (shape === 1) {
    // Upstream rewrites a commit that this copy has.
    change(up.clone, "dropped");
    up.git("push", "-q");
    git("pull", "-q", "--ff-only");
    up.git("reset", "-q", "--hard", "HEAD^");
  }
  for (let count = shape === 0 ? 0 : 1 + below(3); count > 0; count--) change(root, `local${count}`);
  if (shape === 2) {
    up.git("fetch", "-q", root);
    up.git("cherry-pick", "-x", `${git("rev-list", "--reverse", "@{u}..").split("\n")[0]}`);
  }
  if (shape === 3) {
    const side = git("commit-tree", "-p", "@{u}", "-m", "side", "@{u}^{tree}").trim();
    git("merge", "-q", "--no-edit", side);
  }
  for (let count = shape === 4 ? 0 : 1 + below(3); count > 0; count--) change(up.clone, `upstream${count}`);
  up.git("push", "-qf");

  const twin = join(scratch(), "twin");
  fs.cpSync(root, twin, { recursive: true });
  const edits = [a, b, a, b].map((author, index) => ({
    author,
    name: NAMES[below(3)]!,
    line: `line${index * 4 + 2 + below(2) * 2}\n`,
    text: `edit${index}\n`,
  }));
  const edited = (name: string, text: string, by?: unknown) =>
    edits.reduce(
      (result, edit) =>
        edit.name === name && (by ?? edit.author) === edit.author ? result.replace(edit.line, edit.text) : result,
      text,
    );
  for (const { author, name, line, text } of edits) author.replace(name, line, text);
  git("add", "a");
  const before = [git("rev-parse", "HEAD"), git("ls-files", "-s"), git("diff")];

  try {
    gitIn(twin, "pull", "-q", "--rebase");
  } catch {
    await expect(a.pull()).rejects.toThrow(/a local commit conflicts/);
    expect([git("rev-parse", "HEAD"), git("ls-files", "-s"), git("diff")]).toEqual(before);
    return;
  }
  await a.pull();
  const log = ["log", "--format=%T %an %ad %B"];
  expect(git(...log)).toBe(gitIn(twin, ...log));
  const pulled = (name: string) => fs.readFileSync(join(twin, name), "utf8");
  for (const name of NAMES) expect(read(name)).toBe(edited(name, pulled(name)));
  expect(git("show", ":a", ":b")).toBe(edited("a", pulled("a")) + pulled("b"));
  await a.commit("a");
  for (const name of NAMES) expect(git("show", `HEAD:${name}`)).toBe(edited(name, pulled(name), a));
  await b.commit("b");
  expect([git("status", "-s"), (await a.status()).lost]).toEqual(["", []]);
});
