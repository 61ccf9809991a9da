import { afterEach, expect, test, vi } from "vitest";
import { start } from "../support/processes.js";
import { FILES, stage } from "../support/stage.js";

afterEach(() => vi.useRealTimers());

/** A checkout in which a first session has edited `a.ts`. Each session has a process of its own, unless given one. */
async function afterAnEdit(agent: any = "claude", options = {}) {
  const s = await stage(FILES, options);
  await Promise.all([s.a.quit(), s.b.quit()]);
  const session = async ({ pane = "", pid = 0, kind = agent, server = "/tmp/tmux,1,0", ...more } = {}) => {
    const own = pid || start("sleep", ["600"], { cwd: s.root }).child.pid;
    const env = { ...s.env, ...(pane && { TMUX_PANE: pane, TMUX: server }) };
    return Object.assign(await s.newcomer(kind, { pid: own, env, ...more }), { pid: own });
  };
  const first = await session({ pane: "%1", id: "first" } as any);
  await first.edit("a.ts", "a3\n", "first\n");
  await first.stop();
  return { s, session, first };
}

test("after /clear, diff and commit take the earlier session's work, and commit names it", async () => {
  const { s, session, first } = await afterAnEdit();
  await first.quit();
  const second = await session({ pid: first.pid });
  await second.edit("b.ts", "b3\n", "second\n");
  await second.quit();
  const third = await session({ pid: first.pid });
  s.save("c.ts", "mine\n");
  expect((await third.run("kiwi diff")).printed).toMatch(/\+first[\s\S]*\+second/);
  expect((await third.run("kiwi commit -m work")).printed).toContain(`earlier sessions ${first.name}, ${second.name}`);
  expect(s.authors()).toEqual({ "c.ts": ["outside"] });
});

test("undo takes an earlier session's work only with paths or --by, and says so", async () => {
  const { s, session, first } = await afterAnEdit();
  await first.edit("c.ts", "c3\n", "first\n");
  await first.quit();
  const next = await session({ pid: first.pid });
  await next.edit("b.ts", "b3\n", "second\n");
  const offered = `kiwi undo --by ${first.name}`;
  expect(await next.run("kiwi undo")).toMatchObject({ status: 0, printed: expect.stringContaining(offered) });
  expect(await next.run("kiwi undo")).toMatchObject({ status: 1, printed: expect.stringContaining(offered) });
  const { printed = "" } = await next.run("kiwi undo a.ts");
  expect(printed).toContain(`earlier session ${first.name}`);
  expect(Object.keys(s.authors())).toEqual(["c.ts"]);
  await next.run(/kiwi restore.*/.exec(printed)![0]);
  expect(Object.keys(s.authors())).toEqual(["a.ts", "c.ts"]);
  await next.run(offered);
  expect(s.authors()).toEqual({});
});

test("after a restart in one terminal, hooks take the work as the new session's, also towards others", async () => {
  const { s, session, first } = await afterAnEdit();
  await first.quit();
  const next = await session({ pane: "%1" });
  const other = await session({ pane: "%2" });
  expect((await other.run("git commit -am all")).deny).toContain(`${next.name}, working`);
  const reset = await next.run("git reset --hard");
  expect([reset.deny, reset.warning, reset.context, await next.listen()].filter(Boolean)).toEqual([]);
  expect((await s.json("status")).lost).toEqual([]);
  await s.cli("restore", "a.ts");
  expect(s.text("a.ts")).toContain("first");
});

test.each<[string, object, { minutes?: number; goesOn?: boolean; agent?: string; samePid?: boolean }]>([
  ["in another pane", { pane: "%2" }, {}],
  ["in that pane of another tmux server", { pane: "%1", server: "/tmp/tmux,2,0" }, {}],
  ["of another program", { pane: "%1", kind: "gemini" }, {}],
  ["11 minutes later", { pane: "%1" }, { minutes: 11 }],
  ["beside one that has not ended", { pane: "%1" }, { goesOn: true }],
  ["of Codex, whose pane is its server's", { pane: "%1" }, { agent: "codex" }],
  ["in OpenCode's process, which serves many", { pane: "%1" }, { agent: "opencode", samePid: true }],
])("a session %s continues none", async (_, where, { minutes = 0, goesOn, agent, samePid }) => {
  const { session, first } = await afterAnEdit(agent);
  if (!goesOn) await first.quit();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + minutes * 60_000, shouldAdvanceTime: true });
  const next = await session({ ...where, pid: samePid ? first.pid : 0 });
  expect((await next.run("git reset --hard")).deny).toContain(first.name);
});

test("a session hears when another takes the lines of the one that it continues", async () => {
  const { session, first } = await afterAnEdit();
  await first.quit();
  const next = await session({ pid: first.pid });
  const other = await session({ pane: "%2" });
  await other.run("echo 'git checkout -q a.ts' > .git/tidy");
  await other.run("bash .git/tidy");
  expect(await next.listen()).toContain("kiwi restore a.ts");
});

test("a session that is resumed has its work back", async () => {
  const { session, first } = await afterAnEdit();
  await first.quit();
  const next = await session({ pid: first.pid });
  await session({ pane: "%2", id: "first" } as any);
  expect((await next.run("git reset --hard")).deny).toContain(`${first.name}, working`);
});

test("after Codex restarts, each reply gives a command that commits the work, before its end is reported", async () => {
  const { s, session, first } = await afterAnEdit("codex", { init: true });
  const next = await session({ pane: "%1" });
  const offer = /kiwi commit --by [^`]*/;
  const [command] = offer.exec((await next.run("git commit -am work")).deny)!;
  expect((await next.run("kiwi commit -m work")).printed).toContain(command);
  expect((await next.run(`kiwi undo --by ${first.name}`)).status).not.toBe(0);
  expect(await next.run(command)).toMatchObject({ status: 0 });
  expect(s.authors()).toEqual({});
  expect(JSON.stringify(await s.json("status"))).not.toContain("tmux");

  // One that has worked since the caller started is another agent.
  await first.turn();
  await first.edit("a.ts", "a9\n", "later\n");
  await first.stop();
  expect((await next.run(command)).printed).toContain("is idle");
});

test("the commit guard passes an earlier session's lines", async () => {
  const { s, session, first } = await afterAnEdit("claude", { init: true });
  await first.quit();
  const next = await session({ pid: first.pid });
  expect(await next.spawn("git commit -qam work").done).toMatchObject({ status: 0, stderr: "" });
  expect(s.authors()).toEqual({});
});

test("after /clear, a reset of the earlier session's work is the agent's own doing, and can be restored", async () => {
  const { s, session, first } = await afterAnEdit();
  await first.quit();
  const next = await session({ pid: first.pid });
  expect(await next.run("git reset --hard")).toMatchObject({ status: 0, context: undefined, warning: undefined });
  expect((await s.json("status")).lost).toEqual([]);
  await s.cli("restore", "a.ts");
  expect(s.text("a.ts")).toContain("first\n");
});

test("after /clear, a part of a name means both sessions, and undo --last-turn says how to reach the earlier", async () => {
  const { s, session, first } = await afterAnEdit();
  await first.quit();
  const next = await session({ pid: first.pid });
  expect(await s.sh("kiwi try --by claude -- grep -c first a.ts")).toMatchObject({ status: 0, stdout: "1\n" });
  expect((await s.sh("kiwi try --by nobody -- true")).status).toBe(2);
  const { printed = "" } = await next.run("kiwi undo --last-turn");
  await next.run(/`(kiwi undo --last-turn .*)`/.exec(printed)![1]);
  expect(s.authors()).toEqual({});
});

test("after /clear, writing an earlier session's lost lines again ends their entry", async () => {
  const { s, session, first } = await afterAnEdit();
  await first.turn();
  s.git("checkout", "a.ts");
  await first.stop();
  await first.quit();
  const next = await session({ pid: first.pid });
  expect((await s.json("status")).lost).toHaveLength(1);
  await next.edit("a.ts", "a3\n", "in other words\n");
  expect((await s.json("status")).lost).toEqual([]);
});

test("after /clear, the earlier session's scripts and ignored files are still the agent's own", async () => {
  const { s, session, first } = await afterAnEdit();
  s.save(".git/info/exclude", ".env\nfix.py\n");
  await first.write(".env", "KEY=1\n");
  await first.write("fix.py", 'open("b.ts", "w").write("by the script")\n');
  await first.quit();
  const next = await session({ pid: first.pid });
  expect((await next.run("rm .env")).deny).toBeUndefined();
  await next.run("python3 fix.py");
  expect(s.authors()["b.ts"]).toEqual([next.name]);
});
