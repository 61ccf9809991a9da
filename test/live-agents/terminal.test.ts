import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { WAKE_TEXT } from "../../src/sessions/needs.js";
import { findProcesses, folderOf } from "../../src/workspace/processes.js";
import { newSite, type Site } from "../setup/site.js";
import { agentIn } from "../support/agents.js";
import { DRIVERS } from "./drivers.js";
import { startAgent } from "./session.js";
import { HAS_TMUX, type Interactive, openTerminal, PATIENCE } from "./terminal.js";

const FILES = { "a.ts": "one\ntwo\nthree\nfour\nfive\n" };
const SCREENS = {
  claude: { asks: "Do you want to", approve: "1", decline: "3", woken: "kiwi: the lines that were refused are free" },
  codex: { asks: "Would you like to", approve: "y", decline: "Escape", woken: WAKE_TEXT },
  opencode: { asks: "Permission required", approve: "Enter", woken: "kiwi: the lines that you were refused" },
};

/** A repository that is set up, and another agent in it that is in a turn. */
async function setUp(agent: string) {
  const site = newSite(FILES);
  await site.init("--agent", agent);
  await site.commitAll();
  const other = agentIn(site.root, "gemini", "other", { inProcess: true });
  await other.turn();
  const edit = (old: string, next: string) =>
    other.use({ kind: "edit", path: site.path("a.ts"), replacements: [{ old, new: next }] }, () =>
      site.write({ "a.ts": site.read("a.ts").replace(old, next) }),
    );
  return { site, other: { ...other, edit } };
}

const statusOf = async (site: Site) => JSON.parse((await site.kiwi("status", "--json")).stdout);
const sessionOf = async (site: Site, agent: string) =>
  (await statusOf(site)).agents.findLast(({ actor }: any) => actor.startsWith(agent));
const becomes = (site: Site, agent: string, fields: object) =>
  expect.poll(() => sessionOf(site, agent), PATIENCE).toMatchObject(fields);
const holds = (site: Site, text: string) => expect.poll(() => site.read("a.ts"), PATIENCE).toContain(text);
const waitersIn = (site: Site) =>
  findProcesses((line) => /hook \w+ --wake/.test(line)).filter(({ pid }) => folderOf(pid) === site.root);
const noWaiterIn = (site: Site) => expect.poll(() => waitersIn(site), PATIENCE).toEqual([]);

/** An agent at its screen that was refused another's line, and has ended its turn. */
async function refused(agent: Interactive, options = {}) {
  const { site, other } = await setUp(agent);
  await other.edit("two", "theirs");
  const terminal = await openTerminal(agent, site, options);
  terminal.willCall(...terminal.edit("a.ts", "theirs", "mine"));
  await terminal.type("change the second line");
  await becomes(site, agent, { needs: "lines" });
  await expect.poll(() => waitersIn(site), PATIENCE).toHaveLength(1);
  return { site, other, terminal };
}

async function asking(agent: Interactive) {
  const { site, other } = await setUp(agent);
  const terminal = await openTerminal(agent, site, { asks: true });
  terminal.willCall(...terminal.edit("a.ts", "one", "mine"));
  await terminal.type("change the first line");
  await terminal.shows(SCREENS[agent].asks);
  await becomes(site, agent, { needs: "approval" });
  return { site, other, terminal };
}

describe.skipIf(!HAS_TMUX).each(["claude", "codex", "opencode"] as const)("%s", (agent) => {
  test("is refused, is woken, and finishes its edit with nobody typing", async () => {
    const { site, other, terminal } = await refused(agent);
    await terminal.shows(other.name);
    expect(terminal.requests.at(-1)).toContain("You will be told");

    terminal.willCall(...terminal.edit("a.ts", "theirs", "mine"));
    await other.stop();
    await holds(site, "mine");
    await terminal.shows(SCREENS[agent].woken);
    expect(terminal.requests.join()).toContain("which you were refused, is free now");
    await becomes(site, agent, { state: "idle", needs: null });
    await noWaiterIn(site);
  });

  test("is promised nothing in a headless run, which ends while the lines are still held", async () => {
    const { site, other } = await setUp(agent);
    await other.edit("two", "theirs");
    // As when an interactive Claude Code starts it.
    const env = agent === "claude" ? { CLAUDE_CODE_ENTRYPOINT: "cli", CLAUDE_CODE_SESSION_ATTENDED: "1" } : undefined;
    const session = await startAgent(agent, site, { env });
    const { result } = await session.edit("a.ts", "theirs", "mine");
    expect(result).toContain("Refused");
    expect(result).not.toContain("told");
    await session.finish();
    expect(waitersIn(site)).toEqual([]);
  });

  test("holds no file while a prompt is open, and no edit is lost once it is approved", async () => {
    const { site, other, terminal } = await asking(agent);
    expect((await site.kiwi("status")).stdout).toMatch(/^Agents\n +\S+ +needs approval .*tmux %0/);
    expect((await other.edit("five", "theirs")).deny).toBeUndefined();
    terminal.press(SCREENS[agent].approve);
    await becomes(site, agent, { state: "idle", needs: null });
    if (agent === "opencode") {
      // It writes the whole file as it had prepared it before it asked.
      expect((await statusOf(site)).lost).toMatchObject([{ path: "a.ts", authors: [other.name] }]);
      await site.kiwi("restore", "a.ts");
    }
    expect(site.read("a.ts")).toBe("mine\ntwo\nthree\nfour\ntheirs\n");
    const { changes, lost } = await statusOf(site);
    expect(changes[0].authors.map(({ certain }: any) => certain)).toEqual([true, true]);
    expect(lost).toEqual([]);
  });

  test("is not woken after Esc", async () => {
    const { site, other } = await setUp(agent);
    await other.edit("two", "theirs");
    const terminal = await openTerminal(agent, site);
    terminal.willCall(...terminal.edit("a.ts", "theirs", "mine"), DRIVERS[agent].shell("./slow"));
    site.writeProgram("slow", "touch begun; sleep 8\n");
    await terminal.type("change the second line");
    await expect.poll(() => site.read("begun"), PATIENCE).toBe("");
    terminal.press("Escape");
    if (agent === "opencode") {
      await terminal.shows("again to interrupt");
      terminal.press("Escape");
    }
    await terminal.shows(/interrupted/i);
    await becomes(site, agent, { state: "idle", needs: "lines" });
    await noWaiterIn(site);
  });

  test("leaves no waiter behind when the person quits", async () => {
    const { site, terminal } = await refused(agent);
    await terminal.type("/exit");
    await terminal.shows("exited with 0");
    await noWaiterIn(site);
  });
});

describe.skipIf(!HAS_TMUX).each(["claude", "codex"] as const)("%s at its screen", (agent) => {
  /** It has changed the first line, and is idle. */
  async function edited() {
    const { site, other } = await setUp(agent);
    const terminal = await openTerminal(agent, site);
    terminal.willCall(...terminal.edit("a.ts", "one", "mine"));
    await terminal.type("change the first line");
    await holds(site, "mine");
    await becomes(site, agent, { state: "idle" });
    return { site, other, terminal };
  }

  test.each(["decline", "Escape"])("needs nothing after %s at a prompt", async (how) => {
    const { site, terminal } = await asking(agent);
    // Claude Code ignores an answer in the first moments of a prompt.
    await sleep(1500);
    terminal.press(how === "decline" ? SCREENS[agent].decline : how);
    await expect.poll(terminal.text, PATIENCE).not.toContain(SCREENS[agent].asks);
    await becomes(site, agent, { state: "idle", needs: null });
    expect(site.read("a.ts")).toBe(FILES["a.ts"]);
    expect(await site.holders()).toEqual({});
  });

  test("is not woken after /clear", async () => {
    const { site, other, terminal } = await refused(agent);
    await terminal.type("/clear");
    await expect.poll(terminal.text, PATIENCE).not.toContain("change the second line");
    await other.stop();
    // Codex reports the end of the session a minute late.
    await expect.poll(() => waitersIn(site), { ...PATIENCE, timeout: 100_000 }).toEqual([]);
    await sleep(6000);
    expect(terminal.requests.join()).not.toContain(WAKE_TEXT);
  });

  test("can commit after a restart what it wrote before", async () => {
    const { site, terminal } = await edited();
    await terminal.type("/exit");
    await terminal.shows("exited with 0");
    await terminal.start();
    // Nothing shows yet that Codex's earlier session has ended, so it has to be named.
    const by = agent === "codex" ? `--by ${(await sessionOf(site, agent)).actor}` : "";
    terminal.willCall(DRIVERS[agent].shell(`kiwi commit -m mine ${by}`));
    await terminal.type("commit your work");
    await expect.poll(async () => (await site.git("show", "HEAD:a.ts")).stdout, PATIENCE).toContain("mine");
  });

  test.runIf(agent === "claude")("keeps its work over /clear", async () => {
    const { site, terminal } = await edited();
    await terminal.type("/clear");
    await expect.poll(terminal.text, PATIENCE).not.toContain("change the first line");
    terminal.willCall(DRIVERS[agent].shell("kiwi commit -m mine"));
    await terminal.type("commit your work");
    await expect.poll(async () => (await site.git("show", "HEAD:a.ts")).stdout, PATIENCE).toContain("mine");
  });

  test.runIf(agent === "claude")("shows the person another's lines that /rewind took", async () => {
    const { site, other, terminal } = await edited();
    await other.edit("five", "theirs");
    await terminal.type("/rewind");
    await terminal.shows("Restore the code");
    terminal.press("Up");
    await terminal.shows(/❯ change the first line[\s\S]*\(current\)/);
    terminal.press("Enter");
    await terminal.shows("Restore code and conversation");
    terminal.press("Enter");
    await expect.poll(() => site.read("a.ts"), PATIENCE).toBe(FILES["a.ts"]);
    const { lost } = await statusOf(site);
    expect(lost).toContainEqual(expect.objectContaining({ path: "a.ts", authors: [other.name] }));
    await site.kiwi("restore", "a.ts", "--by", other.name);
    expect(site.read("a.ts")).toContain("theirs");
  });
});
