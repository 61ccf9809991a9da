/** One session's hooks need not come in the order in which its agent started them. */
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { repositoryAround } from "../../src/git/repository.js";
import { updateAgent } from "../../src/sessions/agents.js";
import { agentCalls } from "../../src/sessions/calls.js";
import { statusOf } from "../../src/work/status.js";
import { recorded } from "../support/agents.js";
import { stage } from "../support/stage.js";

function skip(ms: number) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => void vi.useRealTimers());
}

describe("calls of one Claude Code session that run side by side", () => {
  const NAMES = ["a.ts", "b.ts", "c.ts", "x.ts", "y.ts", "z.ts"];
  const each = (authors: string[]) => Object.fromEntries(NAMES.map((name) => [name, authors]));

  test("have their writes for certain, whoever looks first", async () => {
    const { a, b, root, save, authors } = await stage();
    const write = (name: string) => ({ kind: "write" as const, path: join(root, name), content: `new ${name}\n` });
    for (const name of NAMES) await a.before(write(name), name);
    for (const name of NAMES.slice(0, 3)) save(name, `new ${name}\n`);
    await b.run("./missing");
    for (const name of NAMES.slice(3)) save(name, `new ${name}\n`);
    for (const name of NAMES.toReversed()) await a.after(write(name), name);
    expect(authors()).toEqual(each([a.name]));
    expect(agentCalls(repositoryAround(root)!)).toEqual([]);
  });

  test("have their writes when each hook is a process", async () => {
    const { a, authors } = await stage(undefined, { processes: true });
    await Promise.all(NAMES.map((name) => a.write(name, `new ${name}\n`)));
    expect(authors()).toEqual(each([a.name]));
  });

  test("leave no command's write with the person", async () => {
    const { a, save, authors } = await stage();
    const echo = (name: string) => ({ kind: "shell" as const, command: `echo new > ${name}` });
    for (const name of NAMES) await a.before(echo(name), name);
    for (const name of NAMES) {
      save(name, "new\n");
      await a.after(echo(name), name);
    }
    expect(authors()).toEqual(each([a.name]));
  });

  test.skipIf(process.platform !== "linux")("stay open for as long as a command's process runs", async () => {
    const { a, save, authors } = await stage();
    const slow = { kind: "shell" as const, command: "sleep 43 > out.txt" };
    await a.before(slow, "slow");
    const { child } = a.spawn("sleep 0.1; exec sleep 43");
    onTestFinished(() => void child.kill());
    await expect.poll(() => fs.readFileSync(`/proc/${child.pid}/comm`, "utf8")).toBe("sleep\n");
    skip(11_000);
    await a.listen();
    save("out.txt", "late\n");
    await a.after(slow, "slow");
    expect(authors()).toEqual({ "out.txt": [a.name] });
  });

  test("keep nobody waiting, and are nobody's author for certain, if one was in fact denied", async () => {
    const { a, b, root, save, authors } = await stage();
    await a.before({ kind: "shell", command: "echo new | tee a.ts b.ts" }, "denied");
    await a.listen();
    expect((await b.edit("a.ts", "a1\n", "one\n")).deny).toBeUndefined();
    save("b.ts", "by hand\n");
    expect(authors()).toEqual({ "a.ts": [b.name], "b.ts": [`${a.name} or outside`] });
    skip(11_000);
    await a.listen();
    expect(agentCalls(repositoryAround(root)!)).toEqual([]);
  });
});

describe("the hook for a permission prompt", () => {
  async function asking() {
    const { b, root } = await stage();
    const event = (name: string, more = {}) => ({
      ...recorded(`claude-${name}`, root),
      session_id: "session-2",
      ...more,
    });
    const shown = (name = b.name) =>
      statusOf(repositoryAround(root), "local").agents.find(({ actor }) => actor === name);
    await b.before({ kind: "write", path: join(root, "a.ts"), content: "x\n" }, "asked");
    return { b, shown, send: (name: string, more = {}) => b.send(event(name, more)) };
  }

  test.each([
    ["Interrupt", { reason: "permission_denied" }],
    ["Stop", {}],
  ])("asks nothing if it is slower than the %s that followed the answer", async (name, more) => {
    const { shown, send } = await asking();
    await send(name, more);
    await send("PermissionRequest-Write");
    expect(shown()).toMatchObject({ state: "idle", needs: null });
  });

  test("does not bring back a session that has just ended", async () => {
    const { shown, send } = await asking();
    await send("SessionEnd");
    await send("PermissionRequest-Write");
    expect(shown()).toBeUndefined();
  });

  test("counts when another Stop hook has made the agent go on", async () => {
    const { shown, send } = await asking();
    await send("Stop");
    skip(30_000);
    await send("PermissionRequest-Write");
    expect(shown()).toMatchObject({ needs: "approval" });
  });

  test("counts when its own process was started after the turn's end, however soon", async () => {
    const { b, root } = await stage(undefined, { processes: true });
    const repository = repositoryAround(root)!;
    const event = (name: string) => ({ ...recorded(`claude-${name}`, root), session_id: "session-2" });
    await b.send(event("Stop"));
    updateAgent(repository, b.name, (agent) => {
      agent.startedAt -= 2000;
      agent.lastSeen -= 2000;
    });
    await b.send(event("PermissionRequest-Write"));
    expect(statusOf(repository, "local").agents[0]).toMatchObject({ actor: b.name, needs: "approval" });
  });

  test("counts at once in a new turn", async () => {
    const { b, shown, send } = await asking();
    await send("Stop");
    await b.turn();
    await send("PermissionRequest-Write");
    expect(shown()).toMatchObject({ needs: "approval" });
  });

  test("counts for a sub-agent that has used no tool yet", async () => {
    const { b, shown, send } = await asking();
    const sub = await b.subAgent("helper");
    await send("PermissionRequest-Write", { agent_id: "helper" });
    expect(shown(sub.name)).toMatchObject({ needs: "approval" });
  });
});
