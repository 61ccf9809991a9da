import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliAs, KIWI, kiwi, startKiwi, until } from "../support/processes.js";
import { leaseFiles, scratchRepo } from "../support/scratch.js";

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

test("losing the lease stops the command and what it started, even if they ignore the request", async () => {
  const cwd = scratchRepo();
  const stubborn = 'process.on("SIGTERM", () => {}); setInterval(() => fs.appendFileSync("beats", "."), 20)';
  const parent = `child_process.spawn(process.execPath, ["-e", ${JSON.stringify(stubborn)}], { stdio: "inherit" })`;
  const running = startKiwi(["run", "src", ...node(parent)], { cwd });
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
