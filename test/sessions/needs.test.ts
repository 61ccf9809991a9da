import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { runWaiter } from "../../src/agents/hook.js";
import { repositoryAround } from "../../src/git/repository.js";
import { Hook } from "../../src/hooks/hook.js";
import { updateAgent } from "../../src/sessions/agents.js";
import { WAKE_TEXT } from "../../src/sessions/needs.js";
import { promptOf } from "../../src/sessions/turns.js";
import { statusOf } from "../../src/work/status.js";
import { recorded } from "../support/agents.js";
import { PAYLOADS } from "../support/payloads.js";
import { cleanEnv } from "../support/scratch.js";
import { FILES, stage } from "../support/stage.js";

const needsIn = (root: string) =>
  statusOf(repositoryAround(root), "local").agents.map(({ actor, needs }) => [actor, needs]);

describe("a call that waits for approval", () => {
  const replace = { kind: "shell", command: "echo approved-late > a.ts" } as const;
  const event = (root: string, name: string, more = {}) => ({
    ...recorded(`claude-${name}`, root),
    ...{ session_id: "session-2", ...more },
  });
  async function asking(tool: any, files: Record<string, string> = FILES, env = {}) {
    const s = await stage(files, { env: { TMUX_PANE: "%7", ...env } });
    await s.b.before(tool, "late");
    expect((await s.b.send(event(s.root, "PermissionRequest-Write"))).stdout).toBe("");
    return s;
  }

  test("is shown first, with its terminal, until the agent's next hook", async () => {
    const { a, b, root, cli } = await asking(replace);
    expect(needsIn(root)).toEqual([
      [b.name, "approval"],
      [a.name, null],
    ]);
    expect((await cli("status")).stdout).toMatch(/^Agents\n {2}\S+ +needs approval .*tmux %7.*\n +asked \d+s ago\n/);
    await b.after(replace, "late");
    expect(needsIn(root).map(([, needs]) => needs)).toEqual([null, null]);
  });

  test.each([true, false])("holds no file, with share_files %s", async (shares) => {
    const edit = { kind: "edit", path: "a.ts", replacements: [{ old: "a1\n", new: "late\n" }] };
    const { a, authors } = await asking(edit, { ...FILES, ".kiwi/config.json": `{"share_files":${shares}}` });
    expect((await a.edit("a.ts", "a9\n", "mine\n")).deny).toBeUndefined();
    expect(authors()).toEqual({ "a.ts": [a.name] });
  });

  test("is not the author of what is written meanwhile, and what it then overwrites is listed", async () => {
    const { a, b, authors, sh, json, cli, text } = await asking(replace);
    expect((await a.run("sed -i.bak s/a9/mine/ a.ts && rm a.ts.bak")).status).toBe(0);
    expect(authors()).toEqual({ "a.ts": [a.name] });
    await sh(replace.command);
    await b.after(replace, "late");
    expect((await json("status")).lost).toMatchObject([{ path: "a.ts", authors: [a.name], by: [b.name] }]);
    const { versions } = await json("restore", "a.ts", "--list");
    await cli("restore", "a.ts", "--version", versions.find(({ actor }: any) => actor === a.name).id);
    expect(text("a.ts")).toContain("mine");
  });

  test("lists what a reset discards when it is approved late, with a command that brings it back", async () => {
    const reset = { kind: "shell", command: "git reset --hard" } as const;
    const { a, b, sh, text } = await asking(reset);
    await a.edit("a.ts", "a1\n", "precious\n");
    await sh(reset.command);
    const { warning = "" } = await b.after(reset, "late");
    await sh(/`(kiwi restore .*)`/.exec(warning)![1]);
    expect(text("a.ts")).toContain("precious");
  });

  test("has lines listed that its edit tool overwrites with a file prepared before it asked", async () => {
    const edit = { kind: "edit", path: "a.ts", replacements: [{ old: "a1\n", new: "late\n" }] } as any;
    const { a, b, save, json, cli, text } = await asking(edit);
    await a.edit("a.ts", "a9\n", "mine\n");
    save("a.ts", FILES["a.ts"].replace("a1\n", "late\n"));
    await b.after(edit, "late");
    expect((await json("status")).lost).toMatchObject([{ path: "a.ts", authors: [a.name] }]);
    await cli("restore", "a.ts");
    expect(text("a.ts")).toMatch(/^late\n.*mine\n/s);
  });

  test("holds its file again once its command runs", async () => {
    const slow = { kind: "shell", command: "sleep 41 > a.ts" } as const;
    const { a, b } = await asking(slow);
    const { child } = b.spawn(`exec ${slow.command}`);
    await sleep(200);
    expect((await a.write("a.ts", "mine\n")).deny).toContain("right now");
    child.kill();
  });

  test.each([
    ["approved", 0],
    ["approved, and its hook first waits for a warm process", 5],
    ["declined", 0],
  ])("leaves a person's save with the person when it is %s", async (answer, waited) => {
    const tool = { kind: "shell", command: "./build" } as const;
    const { b, root, save, authors } = await asking(tool, FILES, { KIWI_WAITED_SECONDS: String(waited) });
    save("b.ts", "by hand\n");
    await sleep(20);
    if (answer === "declined") await b.send(event(root, "Interrupt", { reason: "permission_denied" }));
    else {
      // With 2.5 s allowed for the hook to start, the command began between the two saves.
      await sleep(5);
      const between = Date.now();
      await sleep(20);
      save("c.ts", "built\n");
      vi.setSystemTime(between + 5000 + waited * 1000);
      vi.spyOn(process, "uptime").mockReturnValue(2);
      onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
      const after = PAYLOADS.claude.after({ cwd: root, id: "session-2" }, { tool, callId: "late" });
      await b.send({ ...after, duration_ms: 2500 });
      expect(authors()["c.ts"]).toEqual([`${b.name} or outside`]);
    }
    expect(authors()["b.ts"]).toEqual(["outside"]);
  });
});

describe("an agent that stopped for want of lines", () => {
  const ATTENDED = { CLAUDE_CODE_ENTRYPOINT: "cli", CLAUDE_CODE_SESSION_ATTENDED: "1" };
  const WOKEN = { warning: WAKE_TEXT, status: 2 };

  async function refused({ env = {}, settings = "hook claude --wake", config = "{}" } = {}) {
    const files = { ...FILES, ".claude/settings.local.json": settings, ".kiwi/config.json": config };
    const s = await stage(files);
    const own = { ...s.env, ...ATTENDED, CLAUDE_PROJECT_DIR: s.root, ...env };
    const c = await s.newcomer("claude", { id: "c", env: own });
    await s.a.edit("a.ts", "a1\n", "first\n");
    const { deny } = await c.edit("a.ts", "first\n", "second\n");
    await c.stop();
    const stop = PAYLOADS.claude.stop({ cwd: s.root, id: "c" }, []);
    const wait = (payload = stop) => runWaiter("claude", JSON.stringify(payload), cleanEnv(own));
    return { ...s, c, deny, wait, repository: repositoryAround(s.root)! };
  }

  test("is woken once for each prompt, when the lines are free, and the wake is no prompt", async () => {
    const { a, c, root, deny, wait, repository, cli } = await refused();
    expect(deny).toContain("You will be told");
    expect(needsIn(root)[0]).toEqual([c.name, "lines"]);
    expect((await cli("status")).stdout).toMatch(/needs lines .*\n +stopped, queued for a\.ts/);
    const waiters = Promise.all([wait(), wait()]);
    expect(await Promise.race([waiters, sleep(100, "asleep")])).toBe("asleep");
    await a.stop();
    expect((await waiters).filter(({ status }) => status)).toEqual([WOKEN]);

    expect((await c.turn(WAKE_TEXT)).context).toContain("a.ts, which you were refused, is free");
    expect(promptOf(repository, c.name)).toBe("go");
    await a.turn();
    expect((await c.edit("a.ts", "first\n", "second\n")).deny).not.toContain("told");
    await c.stop();
    await a.stop();
    expect(await wait()).toEqual({});

    await a.turn();
    await c.turn("try again");
    await c.stop();
    await a.stop();
    expect(await wait()).toEqual(WOKEN);
  });

  test.each(["turn", "interrupt", "quit"] as const)("is left alone after the person's %s", async (event) => {
    const { a, c, wait } = await refused();
    const waiter = wait();
    await sleep(100);
    await c[event]();
    await a.stop();
    expect(await waiter).toEqual({});
  });

  test("is woken although one look at the record has failed", async () => {
    const { a, wait } = await refused();
    await a.stop();
    const look = vi.spyOn(Hook.prototype, "inRecord").mockImplementationOnce(() => {
      throw new Error("the record is locked");
    });
    onTestFinished(() => look.mockRestore());
    expect(await wait()).toEqual(WOKEN);
  });

  test("is left alone after 30 minutes", async () => {
    const { a, c, wait, repository } = await refused();
    updateAgent(repository, c.name, (agent) => Object.assign(agent, { stoppedAt: Date.now() - 30 * 60_000 }));
    await a.stop();
    expect(await wait()).toEqual({});
  });

  test.each([
    ["is headless", { env: { CLAUDE_CODE_ENTRYPOINT: "sdk-cli", CLAUDE_CODE_SESSION_ATTENDED: "0" } }],
    ["has waking switched off", { config: '{"wake":false}' }],
  ])("is promised nothing, and not waited for, if it %s", async (_, options) => {
    const { deny, wait } = await refused(options);
    expect(deny).not.toContain("told");
    expect(await wait()).toEqual({});
  });

  test("is promised nothing under settings that have no waiter", async () => {
    expect((await refused({ settings: "hook claude" })).deny).not.toContain("told");
  });

  test("keeps no agent waiting that borrows Claude Code's hooks", async () => {
    const { root, wait } = await refused();
    expect(await wait({ ...recorded("copilot-Stop", root), session_id: "c" })).toEqual({});
  });

  test("is not waited for once its repository is gone", async () => {
    const { root, wait } = await refused();
    const waiter = wait();
    await sleep(100);
    fs.rmSync(join(root, ".git"), { recursive: true });
    expect(await waiter).toEqual({});
  });
});

test("the person is shown a conflict between worktrees, on both screens", async () => {
  const { a, worktree } = await stage();
  const other = await worktree("feature").newcomer();
  await a.edit("a.ts", "a1\n", "one\n");
  const shown = /worktrees on \w+ and \w+ now conflict in a\.ts/;
  expect((await other.edit("a.ts", "a1\n", "two\n")).warning).toMatch(shown);
  expect((await a.read("b.ts")).warning).toMatch(shown);
});

test("OpenCode's screen is given the first line of a refusal", async () => {
  const { a, b } = await stage(FILES, { agents: ["claude", "opencode"] });
  await a.edit("a.ts", "a1\n", "one\n");
  const { deny, warning } = await b.run("rm a.ts");
  expect(warning).toContain(a.name);
  expect(warning).toBe(deny?.split("\n")[0]);
});
