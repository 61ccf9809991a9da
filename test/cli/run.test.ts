import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryAround } from "../../src/git/repository.js";
import { movesFrom } from "../../src/record/moves.js";
import { cliAs, KIWI, kiwi, startKiwi, until } from "../support/processes.js";
import { addWorktree, leaseFiles, scratch, scratchRepo, writeFiles } from "../support/scratch.js";

const node = (source: string) => ["--", process.execPath, "-e", source];
const FOREVER = 'console.log("started"); setInterval(() => {}, 1000)';

test("the command gets the actor and fence, its status is passed on, and the paths are released", async () => {
  const root = scratchRepo();
  const script = "console.log(process.env.KIWI_ACTOR, process.env.KIWI_FENCE, process.argv[1]); process.exit(7)";
  const { status, stdout } = await cliAs("A", root)("run", "src", ...node(script), "--", "--json $HOME");
  expect({ status, stdout }).toEqual({ status: 7, stdout: expect.stringMatching(/^A \d+ --json \$HOME\n$/) });
  expect(leaseFiles(root)).toEqual({});
});

test("a held path or a missing program runs nothing", async () => {
  const root = scratchRepo();
  expect((await cliAs("A", root)("run", "src", "--", "no-such-program")).status).toBe(127);
  await cliAs("B", root)("claim", "src/a.ts");
  expect(await cliAs("A", root)("run", "src", ...node("console.log(1)"))).toMatchObject({ status: 1, stdout: "" });
});

test("two runs by one person exclude each other, a signal reaches the command, and the lease is under a minute", async () => {
  const cwd = scratchRepo();
  const first = startKiwi(["run", "src", ...node(FOREVER)], { cwd });
  await until(() => first.output.stdout);
  expect(Date.parse(leaseFiles(cwd)["src/"].expires_at) - Date.now()).toBeLessThan(59_000);
  expect((await kiwi(["run", "src", ...node("")], { cwd })).status).toBe(1);
  first.child.kill("SIGTERM");
  expect((await first.done).status).toBe(143);
  expect(leaseFiles(cwd)).toEqual({});
});

test("losing the lease stops the command and what it started, even if they ignore the request and there is no ps", async () => {
  const cwd = scratchRepo();
  const stubborn = 'process.on("SIGTERM", () => {}); setInterval(() => fs.appendFileSync("beats", "."), 20)';
  const parent = `child_process.spawn(process.execPath, ["-e", ${JSON.stringify(stubborn)}], { stdio: "inherit" })`;
  const env = process.platform === "linux" ? { PATH: scratch() } : {};
  const running = startKiwi(["run", "src", ...node(parent)], { cwd, env });
  await until(() => fs.existsSync(join(cwd, "beats")));
  await cliAs("admin", cwd)("release", "src", "--force");
  // The grandchild shares the output pipes, so they close only once it has ended too.
  expect(await running.done).toMatchObject({ status: 1, stderr: expect.stringContaining("admin forced its release") });
});

test("after a signal, nothing that the command started outlasts the claim", async () => {
  const cwd = scratchRepo();
  const parent = `child_process.spawn(process.execPath, ["-e", ${JSON.stringify(FOREVER)}], { stdio: "inherit" })`;
  const running = startKiwi(["run", "src", ...node(parent)], { cwd });
  await until(() => running.output.stdout);
  running.child.kill("SIGTERM");
  expect((await running.done).status).toBe(143);
});

test("a run inside a run works under its claim", async () => {
  const inner = ["--", process.execPath, KIWI, "run", "src", ...node("console.log(process.env.KIWI_ACTOR)")];
  expect((await cliAs("A", scratchRepo())("run", "src", ...inner)).stdout).toMatch(/^A\/run-\w+\n$/);
});

test.skipIf(process.platform === "win32")(
  "if kiwi is killed, the command and what it started are stopped",
  async () => {
    const parent = `child_process.spawn(process.execPath, ["-e", ${JSON.stringify(FOREVER)}], { stdio: "inherit" })`;
    const running = startKiwi(["run", "src", ...node(parent)], { cwd: scratchRepo() });
    await until(() => running.output.stdout);
    running.child.kill("SIGKILL");
    expect((await running.done).signal).toBe("SIGKILL");
  },
);

test("two worktrees take turns with a resource, from whatever folder", async () => {
  const root = scratchRepo();
  const tree = addWorktree(root);
  const run = ["run", "--resource", "db:test", "--wait", "1m"];
  const first = startKiwi([...run, ...node(FOREVER)], { cwd: join(root, "src") });
  await until(() => first.output.stdout);
  const second = startKiwi([...run, ...node("console.log('ran')")], { cwd: tree });
  await until(() => second.output.stderr.includes("db:test is held by"));
  expect(second.output.stdout).toBe("");
  first.child.kill("SIGTERM");
  expect(await second.done).toMatchObject({ status: 0, stdout: "ran\n" });
  expect(leaseFiles(root)).toEqual({});
});

test("with --here, a run neither stops nor is stopped by those in another worktree", async () => {
  const root = scratchRepo();
  const tree = addWorktree(root);
  await cliAs("B", root)("claim", "--here", "src/a.ts");
  expect((await cliAs("A", tree)("run", "src", ...node(""))).status).toBe(1);
  const running = startKiwi(["run", "--here", "src", ...node(FOREVER)], { cwd: tree, env: { KIWI_ROOT: root } });
  await until(() => running.output.stdout);
  expect((await cliAs("B", root)("claim", "--here", "src/b.ts")).status).toBe(0);
  expect((await cliAs("C", tree)("claim", "--here", "src/b.ts")).status).toBe(1);
});

const authorsIn = async (cwd: string) =>
  JSON.parse((await kiwi(["status", "--json"], { cwd })).stdout).changes.flatMap(({ path, authors }: any) =>
    authors.map(({ actor, certain }: any) => `${path} ${actor}${certain ? "" : "?"}`),
  );

test("what the command changes in the held paths is its actor's, and elsewhere only may be", async () => {
  const root = scratchRepo();
  writeFiles(root, { "src/b.ts": "saved before\n" });
  const script = 'for (const file of ["src/a.ts", "src/new.ts", "README.md"]) fs.appendFileSync(file, "more\\n")';
  expect(await cliAs("tool", root)("run", "src", ...node(script))).toMatchObject({ status: 0, stderr: "" });
  expect((await authorsIn(root)).sort()).toEqual([
    "README.md outside?",
    "README.md tool?",
    "src/a.ts tool",
    "src/b.ts outside",
    "src/new.ts tool",
  ]);
});

test.skipIf(process.platform === "win32")("a known formatter leaves lines with their author", async () => {
  const root = scratchRepo();
  const bin = scratch({ prettier: "#!/bin/sh\nprintf 'a\\nmine = 1;\\n' > src/a.ts\n" });
  fs.chmodSync(join(bin, "prettier"), 0o755);
  writeFiles(root, { "src/a.ts": "a\nmine=1\n" });
  await cliAs("tool", root, { PATH: `${bin}:${process.env.PATH}` })("run", "src", "--", "prettier", "--write", "src");
  expect(fs.readFileSync(join(root, "src/a.ts"), "utf8")).toBe("a\nmine = 1;\n");
  expect(await authorsIn(root)).toEqual(["src/a.ts outside"]);
});

test("a file that kiwi mv moves keeps its authors, and its new place is noted", async () => {
  const root = scratchRepo();
  await cliAs("B", root)("run", "src", ...node('fs.appendFileSync("src/a.ts", "by B\\n")'));
  expect(await cliAs("A", root)("mv", "src", "lib")).toMatchObject({ status: 0, stderr: "" });
  expect((await cliAs("B", root)("diff")).stdout).toContain("+by B\n");
  expect(await authorsIn(root)).toEqual(expect.arrayContaining(["lib/a.ts B", "lib/b.ts A", "src/b.ts A"]));
  expect(movesFrom(repositoryAround(root)!, ["src/a.ts"], 0)).toMatchObject([{ to: "lib/a.ts", actor: "A" }]);
});
