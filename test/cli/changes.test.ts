import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { repositoryAround } from "../../src/git/repository.js";
import { connect, openClaims } from "../../src/index.js";
import { updateAgent } from "../../src/sessions/agents.js";
import { noteTurn } from "../../src/sessions/turns.js";
import { authorIn, sharedCopy, TEN } from "../support/authors.js";
import { cliAs, KIWI, kiwi, type RunOptions, start } from "../support/processes.js";
import { scratch } from "../support/scratch.js";
import { startServer, testApp } from "../support/server.js";

const isLinux = process.platform === "linux";
const canMount = isLinux && spawnSync("unshare", ["-rm", "true"]).status === 0;

/** Two agents have each changed a line of `a.ts`, and the first is known by its pane and prompt. */
function busyCopy() {
  const copy = sharedCopy({ "a.ts": TEN, "src/b.ts": TEN });
  const repository = repositoryAround(copy.root)!;
  copy.a.replace("a.ts", "2\n", "two\n");
  copy.b.replace("a.ts", "9\n", "nine\n");
  updateAgent(repository, copy.a.actor, (agent) => Object.assign(agent, { terminal: "tmux %3" }));
  noteTurn(repository, copy.a.actor, "Secret plan\x1b[2J");
  return copy;
}

async function onTerminal(command: string, { cwd, env }: RunOptions) {
  const args = ["-qec", `"${process.execPath}" "${KIWI}" ${command}`, "/dev/null"];
  return (await start("script", args, { cwd, env: { TERM: "xterm-256color", ...env } }).done).stdout;
}

describe("kiwi status", () => {
  test("shows who is here and whose each file is, in all worktrees, with names as text", async () => {
    const { root, b, person, git } = busyCopy();
    const linked = join(scratch(), "side");
    git("worktree", "add", "-q", linked);
    authorIn(linked, "gemini:cccccc").write("side.ts", "c\n");
    b.run([], () => person.write("evil\x1b[2J\n.ts", "x\n"));
    b.become("between turns");
    const { stdout, status } = await kiwi(["status"], { cwd: join(root, "src") });
    expect(status).toBe(0);
    expect(stdout).toMatch(/claude:aaaaaa +working +main +tmux %3 .*\n +codex:bbbbbb +idle +main/);
    expect(stdout).toMatch(/a\.ts +\+1 +-1 +claude:aaaaaa\n +\+1 +-1 +codex:bbbbbb\n/);
    expect(stdout).toMatch(/evil.*\.ts +new +\+1 +codex:bbbbbb or outside \(uncertain\)/);
    expect(stdout).toMatch(/in worktree side\n +side\.ts +new +\+1 +gemini:cccccc/);
    expect(stdout).not.toContain("\x1b");
    expect(stdout).not.toContain("Secret");
  });

  test.runIf(isLinux)("shows prompts to a person at a terminal, and never to an agent", async () => {
    const { root: cwd } = busyCopy();
    const seen = await onTerminal("status", { cwd });
    expect(seen).toContain("> Secret plan");
    expect(seen).not.toContain("\x1b[2J");
    const env = { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "s" };
    for (const command of ["status", "status --json", "status --actor user:test"]) {
      expect(await onTerminal(command, { cwd, env })).toMatch(/^(?!.*Secret).*tmux %3/s);
    }
  });

  test("takes nothing for lost that a commit's hook has set aside", async () => {
    const { a, git, hook, read } = busyCopy();
    const status = `"${process.execPath}" "${KIWI}" status > .git/seen`;
    hook("pre-commit", `git diff > .git/aside; git checkout -- .; ${status}; git apply .git/aside`);
    await a.commit("a");
    expect(read(".git/seen")).toMatch(/\+1 +-1 +codex:bbbbbb\n$/);
    expect(git("status", "-s")).toBe(" M a.ts\n");
  });

  test("over HTTP has no prompt, terminal or folder", async () => {
    const { root, a } = busyCopy();
    const { status, body } = await testApp(root).request("GET", "/api/kiwi/status");
    expect([status, body.changes]).toEqual([200, (await a.status()).changes]);
    expect(body.agents[0]).toMatchObject({ actor: a.actor, state: "working", branch: "main", worktree: null });
    for (const secret of ["Secret", "tmux", root]) expect(JSON.stringify(body)).not.toContain(secret);
    expect((await testApp(join(root, "src")).request("GET", "/api/kiwi/status")).body.changes).toEqual([]);
  });
});

test("outside git there is no record, and the commands say so", async () => {
  const run = cliAs("a", scratch({ "a.ts": "" }));
  expect(await run("status")).toMatchObject({ status: 0, stdout: expect.stringContaining("Outside git") });
  for (const args of [["diff"], ["commit", "-m", "x"], ["undo"], ["restore", "a.ts"]]) {
    expect(await run(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining("not in a git repository") });
  }
});

test.runIf(canMount)("status and diff work in a sandbox where nothing can be written", async () => {
  const { root, a, person, git } = busyCopy();
  a.write("new é.ts", "café");
  a.remove("src/b.ts");
  a.write("src/empty", "");
  person.write("unseen.ts", "new\n");
  const script = 'mount --bind -o ro "$0" "$0" && cd "$0/src" && exec "$@"';
  const sandboxed = (command: string, TMPDIR?: string) => {
    const args = ["-rm", "sh", "-c", script, root, process.execPath, KIWI, "--actor", a.actor, ...command.split(" ")];
    return start("unshare", args, { cwd: root, env: { TMPDIR } }).done;
  };
  const [status, diff, plain, commit] = await Promise.all([
    sandboxed("status"),
    sandboxed("diff"),
    sandboxed("diff", root),
    sandboxed("commit -m a"),
  ]);
  expect(status).toMatchObject({ status: 0, stdout: expect.stringMatching(/unseen\.ts +new +\+1 +outside\n$/) });
  expect(diff).toMatchObject({ status: 0, stderr: "", stdout: (await a.diff()).patch.toString() });
  expect(commit).toMatchObject({ status: 3, stderr: expect.stringContaining("sandbox") });
  await start("git", ["apply", "--cached"], { cwd: root, input: plain.stdout }).done;
  const applied = git("write-tree");
  await a.commit("a");
  expect(applied).toBe(git("rev-parse", "HEAD^{tree}"));
});

test.runIf(isLinux)("kiwi diff on a terminal goes through git's pager, in colour", async () => {
  const { root: cwd, a, git } = busyCopy();
  git("config", "core.pager", "sed s/^/paged:/");
  expect(await onTerminal(`diff --by ${a.actor}`, { cwd })).toContain("paged:\x1b[32m+two");
  git("config", "color.ui", "never");
  expect(await onTerminal(`diff --by ${a.actor} --no-pager`, { cwd })).toContain("\r\n-2\r\n+two\r\n");
});

describe("kiwi commit", () => {
  test("two at once both land, each with its own lines", async () => {
    const { root, a, b, git, hook } = busyCopy();
    hook("pre-commit", "true");
    const results = await Promise.all(
      [a, b].map(({ actor }) => cliAs(actor, root)("commit", "-m", actor, "-m", "Why")),
    );
    expect(results.map(({ status }) => status)).toEqual([0, 0]);
    expect(results.filter(({ stdout }) => /Left uncommitted\n +a\.ts/.test(stdout))).toHaveLength(1);
    expect(git("log", "-1", "-p", "--grep", a.actor)).toMatch(/^(?!.*\+nine).*Why.*\+two/s);
    expect(git("status", "-s")).toBe("");
  });

  test.runIf(isLinux)("killed at any step, it leaves an index that reverts nothing, and can be run again", async () => {
    // A stand-in for git kills its parent just before the named step.
    const script = `#!/bin/sh\ncase " $* " in *[\\ /]"$STEP "*) kill -9 $PPID; exit;; esac\nPATH=\${PATH#*:} exec git "$@"\n`;
    const bin = scratch();
    fs.writeFileSync(join(bin, "git"), script, { mode: 0o755 });
    const steps = ["fast-import", "pre-commit", "commit-tree", "--index-info", "update-ref", "maintenance"];
    const killedAt = async (STEP: string) => {
      const { root, a, git, hook, read } = busyCopy();
      hook("pre-commit", "true");
      const before = read("a.ts");
      const killed = await cliAs(a.actor, root, { STEP, PATH: `${bin}:${process.env.PATH}` })("commit", "-m", "a");
      expect([killed.signal, read("a.ts")], STEP).toEqual(["SIGKILL", before]);
      expect(git("diff", "--cached"), STEP).not.toMatch(/-two|\+nine/);
      await cliAs(a.actor, root)("commit", "-m", "a");
      const after = [git("log", "--format=%s"), git("show", "HEAD:a.ts"), git("status", "-s")];
      expect(after, STEP).toEqual(["a\nstart\n", TEN.replace("2", "two"), " M a.ts\n"]);
    };
    await Promise.all(steps.map(killedAt));
  });

  test("exits 1 with nothing to commit, and 2 without a message", async () => {
    const run = cliAs("user:test", busyCopy().root);
    const nothing = await run("commit", "-m", "x");
    expect(nothing).toMatchObject({ status: 1, stderr: expect.stringContaining("There are changes by claude:aaaaaa") });
    for (const args of [[], ["-m", " "], ["-F", "missing"]]) expect((await run("commit", ...args)).status).toBe(2);
  });
});

test("undo and restore print the command that reverses them, from any folder", async () => {
  const { root, a, read } = busyCopy();
  const run = cliAs("user:test", join(root, "src"));
  const follow = ({ stdout }: { stdout: string }) => run(...stdout.match(/kiwi (.*)\n$/)![1]!.split(" "));
  const before = read("a.ts");
  const undone = await run("undo", "--by", a.actor);
  expect(read("a.ts")).toBe(TEN.replace("9", "nine"));
  const restored = await follow(undone);
  expect(read("a.ts")).toBe(before);
  await follow(restored);
  expect(read("a.ts")).toBe(TEN.replace("9", "nine"));
  const { versions } = JSON.parse((await run("restore", "../a.ts", "--list", "--json")).stdout);
  expect(Object.keys(versions[0])).toEqual(["id", "actor", "at"]);
  expect((await run("restore", "../a.ts", "--forget")).stdout).toMatch(/^Deleted 3 kept versions/);
});

test("with claims on a server, the commands and the library work on this machine's files", async () => {
  const { root, a, b, git } = busyCopy();
  const server = await startServer(scratch({ "a.ts": "" }));
  const run = cliAs(a.actor, root, { KIWI_URL: server.url });
  await server.claim("other", "a.ts");
  expect((await run("status")).stdout).toContain("a.ts");
  for (const args of [["undo"], ["commit", "-m", "a"]]) expect((await run(...args)).stderr).toContain("held by other");
  await server.release("other", "a.ts");
  expect((await run("commit", "-m", "a")).status).toBe(0);

  const remote = connect({ url: server.url, root, actor: b.actor });
  const local = openClaims({ root, actor: b.actor });
  const rootless = connect({ url: server.url });
  expect((await local.diff()).patch.toString()).toContain("+nine");
  await remote.undo();
  expect(git("status", "-s")).toBe("");
  expect((await rootless.status()).changes).toEqual([]);
  await expect(rootless.undo()).rejects.toThrow("root is required");
  await Promise.all([remote, local, rootless].map((client) => client.close()));
});

test("an option's value is never taken for a global option, which may still stand anywhere", async () => {
  const { root, person, git } = sharedCopy();
  for (const message of ["-remove the flag", "--json", "--version"]) {
    person.write("a.ts", `${message}\n`);
    const { stdout } = await kiwi(["commit", "-m", message, "-r", root, "--json"], { cwd: scratch() });
    expect([JSON.parse(stdout).subject, git("log", "-1", "--format=%s")]).toEqual([message, `${message}\n`]);
  }
});
