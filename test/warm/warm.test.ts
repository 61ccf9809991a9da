import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { repositoryAround } from "../../src/git/repository.js";
import { listAgents } from "../../src/sessions/agents.js";
import { hasNotices, postNotice } from "../../src/sessions/inbox.js";
import { warmFolderOf } from "../../src/warm/folder.js";
import { endWarmProcess } from "../../src/warm/start.js";
import { isGone } from "../../src/workspace/processes.js";
import { statOf } from "../../src/workspace/stat.js";
import { ALL_AGENTS, newSite } from "../setup/site.js";
import { PROJECT, start, until } from "../support/processes.js";
import { SOME_FILES, scratch, scratchRepo } from "../support/scratch.js";
import { DISCARD, REFUSED, type WarmSite, warmSite } from "./site.js";

/** Makes the next `git status` hang until `resume`. */
function stallGit(site: WarmSite) {
  const [stall, stalled] = [join(site.home, "stall"), join(site.home, "stalled")];
  const script = `#!/bin/sh
    PATH='${process.env.PATH}'
    case "$*" in *status*) mv ${stall} ${stalled} 2>/dev/null && while [ -e ${stalled} ]; do sleep 0.05; done;; esac
    exec git "$@"`;
  fs.writeFileSync(join(site.bin, "git"), script, { mode: 0o755 });
  fs.writeFileSync(stall, "");
  return { stalled, reached: () => until(() => fs.existsSync(stalled)), resume: () => fs.rmSync(stalled) };
}

describe.skipIf(process.platform === "win32")("the warm process", () => {
  test.each([{ install: "global" }, { install: "local" }, { shell: "bash" }])(
    "answers as kiwi hook does, and refuses once: %o",
    async (options) => {
      const site = await warmSite(options);
      await site.kiwi("--actor", "other", "claim", "src/b.ts");
      site.write({ "src/a.ts": "mine\n" });

      expect(await site.create(site.path("src/b.ts"))).toEqual({
        path: "warm",
        refusal: expect.stringContaining("other"),
      });
      await site.kiwi("--actor", "other", "release", "src/b.ts");
      expect(await site.hook(DISCARD)).toEqual({ path: "warm", refusal: REFUSED });
      expect(await site.hook(DISCARD)).toMatchObject({ path: "warm", refusal: undefined });

      expect(fs.readdirSync(site.folder.path)).toEqual(["process"]);
      expect(fs.statSync(site.folder.path).mode & 0o777).toBe(0o700);

      // While it is busy, another call does not wait for it.
      const git = stallGit(site);
      const slow = site.hook({ tool_name: "Bash", tool_input: { command: "make" } });
      await git.reached();
      const env = { KIWI_ACTOR: "elsewhere" };
      const read = { hook_event_name: "PostToolUse", tool_name: "Read", tool_input: { file_path: "README.md" } };
      expect(await site.hook(read, { env })).toEqual({ path: "cold" });
      git.resume();
      await slow;
      expect(site.folder.running()).toEqual(site.warm);
    },
  );

  test("gives each call its own folder, environment and parent", async () => {
    const site = await warmSite();
    const other = scratchRepo();

    const first = await site.create(site.path("one"), { env: { KIWI_ACTOR: "team", CLAUDE_PID: String(process.pid) } });
    const second = await site.create(site.path("two"));
    const third = await site.create("three", { cwd: other, env: { KIWI_ROOT: "." } });
    const payload = { session_id: "g", cwd: other, hook_event_name: "SessionStart" };
    const env = { ...site.env, GEMINI_SESSION_ID: "g" };
    await start("kiwi-hook", ["gemini"], { cwd: other, env, input: JSON.stringify(payload) }).done;

    expect([first, second, third].map(({ path }) => path)).toEqual(["warm", "warm", "warm"]);
    expect(await site.holders()).toEqual({
      one: expect.stringMatching(/^team\//),
      two: expect.stringMatching(/^claude:/),
    });
    expect(await site.holders({ KIWI_ROOT: other })).toEqual({ three: expect.any(String) });
    const agents = listAgents(repositoryAround(other)!, Date.now());
    expect(agents.find(({ actor }) => actor.startsWith("gemini"))?.process?.pid).toBe(process.pid);
  });

  test.each(["SIGKILL", "SIGTERM", "SIGSTOP"] as const)("after %s between calls, is replaced", async (signal) => {
    const site = await warmSite();
    site.write({ "src/a.ts": "mine\n" });
    process.kill(site.warm.pid, signal);

    expect(await site.hook(DISCARD)).toEqual({ path: "cold", refusal: REFUSED });

    await until(() => isGone(site.warm));
    await site.ready();
    expect(await site.hook(DISCARD)).toMatchObject({ path: "warm", refusal: undefined });
  });

  test.each(["SIGKILL", "SIGSTOP"] as const)("after %s during a call, leaves it to kiwi hook", async (signal) => {
    const site = await warmSite();
    site.write({ "src/a.ts": "mine\n" });
    const git = stallGit(site);

    const answer = site.hook(DISCARD);
    await git.reached();
    process.kill(site.warm.pid, signal);

    expect(await answer).toEqual({ path: "cold", refusal: REFUSED });
    expect(isGone(site.warm)).toBe(true);
  });

  test.each([
    ["slow is waited for", 8, "warm"],
    ["hung is left to kiwi hook", 13, "cold"],
  ])("a call that is %s", async (_, seconds, path) => {
    const site = await warmSite();
    site.write({ "src/a.ts": "mine\n" });
    const git = stallGit(site);
    // While git hangs, the client's seconds pass at once.
    const slept = join(site.home, "slept");
    const sleep = `#!/bin/sh
      PATH='${process.env.PATH}'
      if [ -e ${git.stalled} ]; then
        echo >>${slept}
        [ $(wc -l <${slept}) -lt ${seconds} ] && exit
        rm ${git.stalled}
      fi
      exec sleep "$@"`;
    fs.writeFileSync(join(site.bin, "sleep"), sleep, { mode: 0o755 });

    expect(await site.hook(DISCARD)).toEqual({ path, refusal: REFUSED });

    expect(fs.statSync(slept).size).toBeGreaterThan(5);
    expect(isGone(site.warm)).toBe(path === "cold");
    fs.rmSync(git.stalled, { force: true });
    expect(await site.hook(DISCARD)).toMatchObject({ refusal: undefined });
  });

  test("ends after ten minutes without a call", async () => {
    const site = await warmSite();
    const [clock, minutes] = [join(site.home, "clock.cjs"), join(site.home, "minutes")];
    fs.writeFileSync(minutes, "0");
    fs.writeFileSync(
      clock,
      `const fs = require("fs"), uptime = process.uptime, every = setInterval;
       process.uptime = () => uptime() + 60 * fs.readFileSync("${minutes}", "utf8");
       globalThis.setInterval = (check) => every(() => (check(), fs.appendFileSync("${minutes}.checks", ".")), 10);`,
    );
    const place = { env: { NODE_OPTIONS: `--require ${clock}` } };
    await site.hook({}, place);
    const warm = await site.ready();
    const checks = () => statOf(`${minutes}.checks`)?.size ?? 0;

    for (const now of ["9", "18"]) {
      fs.writeFileSync(minutes, now);
      const before = checks();
      await until(() => checks() > before + 1);
      expect(await site.hook({}, place)).toEqual({ path: "warm" });
    }
    fs.writeFileSync(minutes, "29");

    await until(() => isGone(warm));
    expect(fs.existsSync(site.folder.path)).toBe(false);
  });

  test("killed with its answer ready, has spent no refusal and no notice", async () => {
    const site = await warmSite();
    site.write({ "src/a.ts": "mine\n" });
    const trap = join(site.home, "trap.cjs");
    fs.writeFileSync(
      trap,
      `const fs = require("fs"), write = fs.writeFileSync;
       fs.writeFileSync = (file, text, ...rest) =>
         /^answered/.test(text) ? process.kill(process.pid, "SIGKILL") : write(file, text, ...rest);`,
    );
    const place = { env: { NODE_OPTIONS: `--require ${trap}` } };
    expect(await site.hook({}, place)).toMatchObject({ path: "cold" });
    const doomed = await site.ready();
    const repository = repositoryAround(site.root)!;
    postNotice(repository, listAgents(repository, Date.now())[0]!.actor, "some news");

    const refusal = expect.stringMatching(/src\/a\.ts.*some news/s);
    expect(await site.hook(DISCARD, place)).toEqual({ path: "cold", refusal });

    expect(isGone(doomed)).toBe(true);
    expect(hasNotices(repository, listAgents(repository, Date.now())[0]!.actor)).toBe(false);
  });

  test("gives way to another version of kiwi", async () => {
    const site = await warmSite();
    const newer = scratch();
    for (const part of ["bin", "dist/cli"]) fs.cpSync(join(PROJECT, part), join(newer, part), { recursive: true });
    site.uninstall();
    fs.symlinkSync(join(newer, "bin/kiwi.js"), join(site.bin, "kiwi"));

    expect(await site.create(site.path("one"))).toEqual({ path: "cold" });

    await until(() => isGone(site.warm));
    await site.ready();
    expect(await site.create(site.path("two"))).toEqual({ path: "warm" });
  });

  test("never kills a process that has been given its pid", async () => {
    const site = await warmSite();
    endWarmProcess(site.folder);
    const { child } = start("sleep", ["60"], { cwd: site.root });
    fs.mkdirSync(site.folder.path);
    fs.writeFileSync(site.folder.process, `${child.pid} 1${site.warm.started}\n`);

    expect(await site.create(site.path("one"))).toEqual({ path: "cold" });

    expect((await site.ready()).pid).not.toBe(child.pid);
    expect([child.exitCode, child.signalCode]).toEqual([null, null]);
  });

  test("ends when its repository is deleted, or its agent ends, whose pipes it does not hold", async () => {
    const site = await warmSite();
    const cwd = scratchRepo();
    const agent = `const { execSync } = require("child_process");
      execSync(${JSON.stringify(site.command)}, { input: "{}", stdio: ["pipe", "inherit", "inherit"] });
      setInterval(() => {}, 1000);`;
    const running = start(process.execPath, ["-e", agent], { cwd, env: site.env });
    const folder = warmFolderOf(running.child.pid!, site.env)!;
    const its = await until(() => folder.running());

    running.child.kill("SIGKILL");
    fs.rmSync(site.path(".git"), { recursive: true });

    await running.done;
    await until(() => isGone(its) && isGone(site.warm));
    expect(fs.readdirSync(join(folder.path, ".."))).toEqual([]);
  });

  test("with global hooks too, each has its own, and a call is judged once", async () => {
    const site = await warmSite();
    await start("kiwi", ["init", "--global", "--agent", "claude"], { cwd: site.root, env: site.env }).done;
    const settings = JSON.parse(fs.readFileSync(join(site.home, ".claude/settings.json"), "utf8"));
    const global = { line: settings.hooks.PreToolUse[0].hooks[0].command };
    const folder = warmFolderOf(process.pid, site.env, true)!;
    onTestFinished(() => endWarmProcess(folder));
    await site.hook({}, global);
    await until(() => folder.running());
    site.write({ "src/a.ts": "mine\n" });

    const call = { ...DISCARD, tool_use_id: "1" };
    const answers = [await site.hook(call), await site.hook(call, global)];

    expect(answers).toEqual([{ path: "warm", refusal: REFUSED }, { path: "warm" }]);
    expect(fs.readdirSync(join(site.home, ".local/state/kiwi/marks"))).toEqual([]);
    expect(await site.kiwi("doctor")).toMatchObject({ stdout: expect.stringContaining("a warm process answers") });
  });

  test("is not started where others could reach it, and doctor says which path runs", async () => {
    const site = newSite(SOME_FILES, { warm: true });
    await site.init(...ALL_AGENTS);
    const parent = join(site.home, ".cache/kiwi-hooks");

    expect(await site.kiwi("doctor")).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("a warm process answers"),
    });

    await site.kiwi("init", "--remove");
    await site.init("--agent", "claude");
    fs.chmodSync(parent, 0o777);
    expect(await site.kiwi("doctor")).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/starts Node.*yours alone/),
    });
  });
});
