import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliAs, KIWI, type Running, start, startKiwi, until } from "../support/processes.js";
import { SHORT_LEASES, SOME_FILES, scratch, scratchRepo } from "../support/scratch.js";
import { served, startServer } from "../support/server.js";

const lastListing = ({ output }: Running) => output.stdout.split(/^(?=\d+ claims?, )/m).at(-1)!;
const shows = (watch: Running, pattern: RegExp) => until(() => pattern.test(lastListing(watch)));

test("it follows claims, waiters and expiries with no server, and writes no state", async () => {
  const root = scratchRepo({ ...SOME_FILES, ...SHORT_LEASES });
  const watch = startKiwi(["ls", "--watch"], { cwd: root });
  await shows(watch, /^0 claims, 0 waiting/);
  expect(fs.existsSync(join(root, ".kiwi/state"))).toBe(false);

  await cliAs("A", root)("claim", "src/a.ts", "--note", "parser");
  await shows(watch, /src\/a.ts +A +\d+m \d+s +parser/);
  startKiwi(["--actor", "B", "claim", "src/a.ts", "--wait", "1m", "--for", "2s"], { cwd: root });
  await shows(watch, /WAITING +FOR +HELD BY +SO FAR\nB +src\/a.ts +A /);
  await cliAs("A", root)("release", "src/a.ts");
  await until(() => /1 claim, 0 waiting\n\n.*\nsrc\/a.ts +B /.test(watch.output.stdout));
  await shows(watch, /^0 claims, 0 waiting/);

  watch.child.kill("SIGINT");
  expect(await watch.done).toMatchObject({ status: 130, stderr: "" });
  expect(watch.output.stdout).not.toContain("\x1b");
});

test("with --json it prints a line for each change to what the filter picks", async () => {
  const root = scratchRepo();
  const watch = startKiwi(["ls", "src", "--watch", "--json"], { cwd: root });
  await until(() => watch.output.stdout);
  await cliAs("A", root)("claim", "README.md");
  await cliAs("A", root)("claim", "src/a.ts");
  await until(() => watch.output.stdout.endsWith("\n") && watch.output.stdout.includes("src/a.ts"));
  expect(
    watch.output.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { claims: [], waiters: [] },
    { claims: [{ path: "src/a.ts" }], waiters: [] },
  ]);
});

test("through a server it reports an outage and catches up, but does not start without one", async () => {
  const root = scratchRepo();
  const server = await startServer(root);
  const args = ["ls", "--watch", "--url", server.url];
  const watch = startKiwi(args, { cwd: root });
  await shows(watch, /^0 claims/);
  server.child.kill("SIGKILL");
  await until(() => watch.output.stderr.includes("server unavailable"));
  expect(await startKiwi(args, { cwd: root }).done).toMatchObject({ status: 3, stdout: "" });

  await cliAs("A", root)("claim", "src/a.ts");
  await served(startKiwi(["serve", "--port", new URL(server.url).port], { cwd: root }));
  await shows(watch, /src\/a.ts +A /);
});

test("a claim lasts as long as the server says, though this machine's clock is ahead", async () => {
  const root = scratchRepo();
  const server = await startServer(root);
  await server.claim("A", "src/a.ts");
  const clock = join(scratch({ "clock.cjs": "const { now } = Date; Date.now = () => now() + 3600e3;" }), "clock.cjs");
  const args = ["--require", clock, KIWI, "ls", "--watch", "--url", server.url];
  const watch = start(process.execPath, args, { cwd: root });
  await shows(watch, /^1 claim.*src\/a.ts +A +(30m 00|29m \d\d)s/s);
  await server.claim("B", "src/b.ts");
  await until(() => watch.output.stdout.includes("src/b.ts"));
  expect(watch.output.stdout).not.toContain("0 claims");
});

const HAND_BACK = "\x1b[?7h\x1b[?25h\x1b[?1049l";

/** The shell stays between the two, because `script` stops itself when its child stops. */
function watchInTerminal(root: string, columns: number) {
  const pidFile = join(scratch(), "pid");
  const command = `stty rows 12 cols ${columns}; sh -c 'echo $$ > "$PID_FILE"; exec "$NODE" "$KIWI" ls --watch'; exit $?`;
  const env = { TERM: "xterm", NO_COLOR: "1", PID_FILE: pidFile, NODE: process.execPath, KIWI };
  return {
    watch: start("script", ["-qec", command, "/dev/null"], { cwd: root, env }),
    signal: (name) => process.kill(Number(fs.readFileSync(pidFile, "utf8")), name),
  };
}

const hasScript = /util-linux/.test(spawnSync("script", ["--version"], { encoding: "utf8" }).stdout ?? "");

test.runIf(hasScript)(
  "in a terminal it fits the screen, disarms control characters, and hands the screen back",
  async () => {
    const root = scratchRepo();
    const holder = cliAs("A\u202e", root);
    await holder("claim", "--new", "a\x1b[2J\x07.ts", "--note", "\x1b]0;title\x07\r\n\x9b31m");
    await holder("claim", "--new", ...Array.from({ length: 30 }, (_, n) => `file${n}.ts`));
    startKiwi(["--actor", "B", "claim", "--new", "file0.ts", "--wait", "1m"], { cwd: root });

    const { watch, signal } = watchInTerminal(root, 200);
    const frame = await until(() =>
      watch.output.stdout
        .split("\x1b[H")
        .slice(0, -1)
        .find((text) => text.includes("WAITING")),
    );
    const lines = frame.replaceAll("\x1b[K", "").split("\r\n");
    expect(lines).toHaveLength(12);
    expect(lines[3]).toMatch(/^a\\u001b\[2J\\u0007.ts +A\\u202e .*\\u001b]0;title\\u0007\\u000d\\u000a\\u009b31m$/);
    expect(lines[8]).toBe("... and 26 more");
    expect(lines.join("")).not.toMatch(/[\p{Cc}\u202e]/u);

    signal("SIGINT");
    const { status, stdout } = await watch.done;
    expect(status).toBe(130);
    expect(stdout).toContain(HAND_BACK);
  },
);

test.runIf(hasScript)("a line that is cut off ends in an ellipsis", async () => {
  const root = scratchRepo();
  await cliAs("A", root)("claim", "src/a.ts", "--note", "longer than the screen is wide");
  const { watch } = watchInTerminal(root, 40);
  await until(() => watch.output.stdout.includes("wide…"));
  expect(watch.output.stdout).toContain("NOTE\r\n");
});

test.runIf(hasScript)("Ctrl-Z hands the screen back until the command goes on", async () => {
  const { watch, signal } = watchInTerminal(scratchRepo(), 80);
  await until(() => watch.output.stdout.includes("0 claims"));
  signal("SIGTSTP");
  await until(() => watch.output.stdout.endsWith(HAND_BACK));
  // It may not have stopped yet, so it is told more than once.
  const afterwards = await until(() => signal("SIGCONT") && watch.output.stdout.split(HAND_BACK)[1]);
  expect(afterwards).toContain("\x1b[?1049h");
});
