import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openClaims } from "../../../src/library.js";
import { filesIn } from "../../record/checkout.js";
import { scratch } from "../../support/scratch.js";
import { FILES, stage } from "../../support/stage.js";

/** A program that kiwi cannot see into. */
const script = (body: string) => `sh ${join(scratch({ "script.sh": body }), "script.sh")}`;

async function scene(files: Record<string, string> = FILES) {
  const staged = await stage(files);
  const client = openClaims({ root: staged.root, actor: "user:person" });
  return { ...staged, client, lost: async () => (await client.status()).lost };
}

test("a rewind between an agent's turns is not listed, brings no advice, and can be restored", async () => {
  const { a, save, lost, client, text } = await scene();
  await a.edit("a.ts", "a1\n", "precious\n");
  await a.stop();
  save("a.ts", FILES["a.ts"]);
  const { context, warning } = await a.turn();
  expect(context).toMatch(/your uncommitted lines in a.ts were discarded/);
  expect([context.includes("restore"), warning, await lost()]).toEqual([false, undefined, []]);
  await client.restore({ paths: "a.ts" });
  expect(text("a.ts")).toContain("precious");
});

test("an agent that is alone hears nothing of a rewind, or of the person's new text", async () => {
  const { a, b, save, lost } = await scene();
  await b.quit();
  await a.edit("a.ts", "a1\n", "precious\n");
  await a.edit("b.ts", "b1\n", "precious\n");
  save("b.ts", FILES["b.ts"].replace("b1\n", "something else altogether\n"));
  await a.stop();
  save("a.ts", FILES["a.ts"]);
  const { context, warning } = await a.turn();
  expect([context, warning, await lost()]).toEqual([undefined, undefined, []]);
});

test("a person's discard is listed and told, though an earlier command of the agent never reported its end", async () => {
  const { a, save, lost } = await scene();
  await a.before({ kind: "shell", command: "./tests" }, "denied");
  await a.edit("a.ts", "a1\n", "precious\n");
  await new Promise((resolve) => setTimeout(resolve, 30));
  save("a.ts", FILES["a.ts"]);
  expect(await lost()).toMatchObject([{ path: "a.ts", authors: [a.name], by: ["outside"] }]);
  expect(await a.listen()).toContain("kiwi restore a.ts");
});

test("a file that an agent's interrupted command deleted is not blamed on a person", async () => {
  const { a, root, lost } = await scene();
  await a.edit("a.ts", "a1\n", "scratch\n");
  await a.before({ kind: "shell", command: "./clean" }, "interrupted");
  fs.rmSync(join(root, "a.ts"));
  await a.edit("b.ts", "b1\n", "next\n");
  expect([await lost(), await a.listen()]).toEqual([[], undefined]);
});

test("an older copy saved over a working agent's lines is listed at its time, shown once, and logged", async () => {
  const { a, b, root, save, lost, json } = await scene();
  await a.edit("a.ts", "a1\n", "precious\n");
  save("a.ts", `${FILES["a.ts"]}mine\n`);
  const saved = fs.statSync(join(root, "a.ts")).ctimeMs;
  await new Promise((resolve) => setTimeout(resolve, 1100));
  const [entry] = await lost();
  expect(entry).toMatchObject({ authors: [a.name], by: ["outside"], restore: "kiwi restore a.ts" });
  expect(Date.parse(entry.at)).toBeLessThanOrEqual(saved + 1);
  const logged = async () => (await json("log")).events.filter(({ op }) => op === "overwrite");
  expect(await logged()).toMatchObject([{ actor: "outside", holder: a.name, path: "a.ts" }]);
  expect((await b.run("ls")).warning).toMatch(new RegExp(`lines of ${a.name} in a.ts.*kiwi restore a.ts`));
  expect(await a.run("ls")).toMatchObject({
    context: expect.stringContaining("kiwi restore a.ts"),
    warning: undefined,
  });
  expect(await logged()).toHaveLength(1);
});

test("a rewind that takes two agents' lines is listed, and each entry restores only its own", async () => {
  const { a, b, save, lost, sh, text } = await scene();
  await a.edit("a.ts", "a1\n", "rewound on purpose\n");
  await b.edit("a.ts", "a15\n", "precious\n");
  await a.stop();
  await b.stop();
  save("a.ts", FILES["a.ts"]);
  expect((await a.turn()).warning).toContain(`kiwi restore a.ts --by ${b.name}`);
  await sh((await lost()).find(({ authors }) => authors[0] === b.name)!.restore);
  expect(text("a.ts")).toBe(FILES["a.ts"].replace("a15\n", "precious\n"));
  expect(await lost()).toMatchObject([{ authors: [a.name] }]);
});

test("the entries of one accident have one command, and each works in the folder where it is shown", async () => {
  const { a, git, sh, lost } = await scene();
  for (const path of ["a.ts", "b.ts", "src/d.ts"]) await a.edit(path, "1\n", "1 precious\n");
  git("reset", "--hard");
  const entries = JSON.parse((await sh("cd src && kiwi status --json")).stdout).lost;
  expect(new Set(entries.map(({ accident }) => accident)).size).toBe(1);
  expect(entries.map(({ restore }) => restore)).toEqual(
    ["../a.ts", "../b.ts", "d.ts"].map((path) => `kiwi restore ${path}`),
  );
  expect((await sh(`cd src && ${entries[0].restore_all}`)).status).toBe(0);
  expect(await lost()).toEqual([]);
});

test("undo, a quoting edit and a restore are not listed, and a restore says whose lines it replaces", async () => {
  const { a, b, lost, client, cli } = await scene();
  await a.edit("b.ts", "b1\n", "undone\n");
  await client.undo({ by: a.name });
  const heard = await a.listen();
  expect(heard).toContain("your uncommitted lines in b.ts were undone by outside");
  expect(heard).not.toContain("restore");
  await a.edit("c.ts", "c1\n", "first\n");
  await a.edit("a.ts", "a1\n", "precious\n");
  await a.stop();
  await b.edit("c.ts", "first\n", "second\n");
  expect(await lost()).toEqual([]);
  for (const _ of [1, 2]) await b.write("a.ts", "other\n");
  expect(await lost()).toMatchObject([{ path: "a.ts", replaces: [b.name] }]);
  expect((await cli("restore", "a.ts")).stdout).toMatch(new RegExp(`^This replaces lines by\n +a.ts +${b.name}\n`));
  expect(await lost()).toEqual([]);
});

test("lines that no longer merge are shown as a patch, and dismissing them deletes no version", async () => {
  const { a, b, git, lost, sh, client, json } = await scene();
  await a.edit("a.ts", "a1\n", "precious\n");
  git("checkout", "a.ts");
  await b.edit("a.ts", "a1\na2\n", "other\n");
  const [{ restore }] = await lost();
  expect(restore).toBe("kiwi restore a.ts --show");
  expect(await sh(restore)).toMatchObject({ status: 0, stdout: expect.stringContaining("-a1\n+precious\n") });
  const versions = await client.versions("a.ts");
  expect(await json("restore", "--dismiss")).toEqual({ dismissed: 1 });
  expect([await lost(), await client.versions("a.ts")]).toEqual([[], versions]);
  expect((await json("restore", "a.ts", "--show")).patch).toContain("+precious\n");
});

test("an entry ends when its author commits the file or writes those lines again, and not before", async () => {
  const { a, b, git, lost, root } = await scene();
  await a.edit("a.ts", "a1\n", "precious\n");
  await a.edit("b.ts", "b1\n", "precious\n");
  git("reset", "--hard");
  const commit = (actor: string) => openClaims({ root, actor }).commit("work");
  await a.edit("a.ts", "a10\n", "elsewhere\n");
  await b.edit("a.ts", "a18\n", "by b\n");
  await commit(b.name);
  expect(await lost()).toHaveLength(2);
  await a.edit("b.ts", "b1\n", "in other words\n");
  expect(await lost()).toMatchObject([{ path: "a.ts" }]);
  await commit(a.name);
  expect(await lost()).toEqual([]);
});

test("a dev server's output is never lost work, and its log is not kept over and over", async () => {
  const { a, b, root, save, lost } = await scene();
  let builds = 0;
  save("dev.log", `${"x".repeat(999)}\n`.repeat(1500));
  const build = () => {
    save("built.js", `// build ${++builds}\n`);
    fs.appendFileSync(join(root, "dev.log"), `build ${builds}\n`);
  };
  for (const agent of [a, b, a, b]) {
    build();
    const { context, warning } = await agent.use({ kind: "shell", command: "./tests" }, build);
    expect([context, warning]).toEqual([undefined, undefined]);
  }
  expect(await lost()).toEqual([]);
  const bytes = filesIn(join(root, ".git/kiwi/changes")).reduce((sum, file) => sum + fs.statSync(file).size, 0);
  expect(bytes).toBeLessThan(3.5 * 1_500_000);
});

test("an autostash that waits at a conflict, and the conflict's markers, are not lost work", async () => {
  const { a, b, git, save, lost, text } = await scene();
  await b.quit();
  for (const branch of ["theirs", "ours"]) {
    git("checkout", "-qb", branch, "main");
    save("a.ts", FILES["a.ts"].replace("a1\n", `${branch}\n`));
    git("commit", "-qam", branch);
  }
  save("b.ts", `${FILES["b.ts"]}the person's\n`);
  const rebased = await a.run(script("git rebase --autostash theirs"));
  expect([text("b.ts"), rebased.warning, await lost()]).toEqual([FILES["b.ts"], undefined, []]);
  save("a.ts", FILES["a.ts"].replace("a1\n", "ours\n"));
  await a.run("git add a.ts && GIT_EDITOR=true git rebase --continue");
  expect([text("b.ts"), await lost()]).toEqual([expect.stringContaining("the person's"), []]);
});

test("resolving the markers of a person's merge is not lost work", async () => {
  const { a, git, save, sh, lost } = await scene();
  for (const branch of ["theirs", "ours"]) {
    git("checkout", "-qb", branch, "main");
    save("a.ts", FILES["a.ts"].replace("a1\n", `${branch}\n`));
    git("commit", "-qam", branch);
  }
  await sh("git merge theirs");
  await a.read("a.ts");
  const resolved = await a.write("a.ts", FILES["a.ts"].replace("a1\n", "both\n"));
  expect([resolved.deny, resolved.warning, await lost()]).toEqual([undefined, undefined, []]);
});

test("a generator that another agent runs again replaces its own output", async () => {
  const { a, b, lost } = await scene();
  const generate = script("head -c 12 /dev/urandom | base64 > generated.txt");
  await a.run(generate);
  await a.stop();
  const { context, warning } = await b.run(generate);
  expect([context, warning, await lost()]).toEqual([undefined, undefined, []]);
});

test("the person is not told that an agent's lines were theirs", async () => {
  const { a, b } = await scene();
  await a.edit("a.ts", "a1\n", "precious\n");
  await a.quit();
  const { warning } = await b.run(script("git reset --hard"));
  expect(warning).toContain(`uncommitted lines of ${a.name} in a.ts`);
  expect(warning).not.toContain("your");
});

test.each(["git worktree remove --force", "rm -rf"])(
  "after %s, its work is listed and restored here",
  async (remove) => {
    const { worktree, sh, lost, text, authors } = await scene();
    const gone = worktree("gone");
    const agent = await gone.newcomer();
    await agent.write("done.ts", "committed by the person\n");
    await agent.edit("a.ts", "a1\n", "precious\n");
    await agent.quit();
    await gone.sh("git add done.ts && git commit -qm done");
    await sh(`${remove} ${gone.root}`);
    const entries = await lost();
    expect(entries).toMatchObject([{ path: "a.ts", authors: [agent.name], removed_worktree: "gone" }]);
    expect((await sh(`kiwi restore --show --by ${agent.name.slice(-5)}`)).stdout).toContain("+precious");
    expect((await sh(entries[0].restore)).status).toBe(0);
    expect([text("a.ts"), authors(), await lost()]).toEqual([
      expect.stringContaining("precious"),
      { "a.ts": [agent.name] },
      [],
    ]);
  },
);

test("an earlier version saved over another's slight rewording is that one's loss", async () => {
  const { a, b, save, text, client } = await scene();
  await a.edit("a.ts", "a1\n", "call(first1);\n");
  const earlier = text("a.ts")!;
  await a.stop();
  await b.edit("a.ts", "first1", "first2");
  save("a.ts", earlier);
  expect((await b.run("./tests")).context).toContain("kiwi restore a.ts");
  await client.restore({ paths: "a.ts", by: b.name });
  expect(text("a.ts")).toContain("first2");
});

test.each([false, true])("a discarded move is restored whole (edited since: %s)", async (isEdited) => {
  const { a, sh, lost, text } = await scene();
  await a.run("mv a.ts moved.ts");
  if (isEdited) await a.edit("moved.ts", "a1\n", "precious\n");
  const moved = text("moved.ts");
  await sh("git reset --hard && git clean -fd");
  expect((await sh((await lost())[0].restore_all!)).status).toBe(0);
  expect([text("a.ts"), text("moved.ts"), await lost()]).toEqual([undefined, moved, []]);
});

test("a removed worktree's work is listed when a new one has taken its name", async () => {
  const { worktree, sh, lost } = await scene();
  const gone = worktree("again");
  const agent = await gone.newcomer();
  await agent.edit("a.ts", "a1\n", "precious\n");
  await agent.quit();
  await sh(`git worktree remove --force ${gone.root} && git branch -D again`);
  const next = await worktree("again", gone.root).newcomer();
  await next.edit("b.ts", "b1\n", "rewound on purpose\n");
  await next.stop();
  gone.save("b.ts", FILES["b.ts"]);
  const entries = await lost();
  expect(entries).toMatchObject([{ path: "a.ts", authors: [agent.name] }]);
  await sh(entries[0].restore);
  expect(gone.text("a.ts")).toContain("precious");
});

test("restore brings back a listed entry as shown, and then a later rewind", async () => {
  const { a, git, lost, client, text } = await scene();
  await a.edit("a.ts", "a1\n", "precious\n");
  git("checkout", "a.ts");
  await a.edit("a.ts", "a15\n", "rewound\n");
  await a.stop();
  git("checkout", "a.ts");
  expect(await lost()).toMatchObject([{ restore: "kiwi restore a.ts" }]);
  await client.restore({ paths: "a.ts" });
  expect(text("a.ts")).toBe(FILES["a.ts"].replace("a1\n", "precious\n"));
  await client.restore({ paths: "a.ts" });
  expect(text("a.ts")).toMatch(/precious[\s\S]*rewound/);
});

test("a misplaced path never comes to mean every file", async () => {
  const { client } = await scene();
  for (const options of ["a.ts", ["a.ts"], { path: "a.ts" }, null] as any[]) {
    for (const call of [client.dismiss, client.undo, client.diff, (given) => client.commit("work", given)])
      await expect(call(options)).rejects.toThrow("invalid options");
  }
});

test.each(["git worktree remove --force", "rm -rf"])(
  "after %s, a file that only its branch had comes back as a whole version",
  async (remove) => {
    const { worktree, sh, lost, text, client } = await scene();
    const gone = worktree("gone");
    const agent = await gone.newcomer();
    gone.save("only.ts", FILES["a.ts"]);
    await gone.sh("git add only.ts && git commit -qm only");
    await agent.edit("only.ts", "a9\n", "precious\n");
    await agent.quit();
    await sh(`${remove} ${gone.root}`);
    expect(await client.versions("only.ts")).toContainEqual(expect.objectContaining({ actor: agent.name }));
    await sh(/kiwi restore \S+ --version \w+/.exec((await sh("kiwi restore only.ts")).stderr)![0]);
    expect([text("only.ts"), await lost()]).toEqual([FILES["a.ts"].replace("a9\n", "precious\n"), []]);
  },
);
