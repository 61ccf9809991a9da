import { expect, test } from "vitest";
import { identify } from "../../src/agents/identity.js";
import { nameOf } from "../../src/agents/names.js";
import { agentIn, holders, recorded } from "../support/agents.js";
import { mcpOverStdio } from "../support/mcp.js";
import { KIWI, kiwi, start } from "../support/processes.js";
import { scratch, scratchRepo, writeFiles } from "../support/scratch.js";

const CLAUDE = { CLAUDE_CODE_SESSION_ID: "s" };
const claude = nameOf({ agent: "claude", ids: ["s"] });

test("names are short, and differ for ids that start alike", () => {
  const ids = Array.from({ length: 2000 }, (_, n) => `01a2d026-3413-7593-9dba-${String(n).padStart(12, "0")}`);
  const names = new Set(ids.map((id) => nameOf({ agent: "codex", ids: [id] })));
  expect(names.size).toBe(ids.length);
  for (const name of names) expect(name).toMatch(/^codex:[0-9a-z]{6}$/);
});

test("the flag comes first, then the agent under KIWI_ACTOR, then KIWI_ACTOR, then the login", () => {
  expect(identify({ ...CLAUDE, KIWI_ACTOR: "team" }, "me")).toEqual({ actor: "me", isAgent: true, isNamed: true });
  expect(identify({ ...CLAUDE, KIWI_ACTOR: "team" })).toMatchObject({ actor: `team/${claude}`, isNamed: false });
  expect(identify(CLAUDE)).toMatchObject({ actor: claude, asFamily: true, isAgent: true });
  expect(identify({ KIWI_ACTOR: " team " })).toEqual({ actor: "team", isAgent: false, isNamed: true });
  expect(identify({ KIWI_ACTOR: "", CLAUDE_CODE_SESSION_ID: "" }).actor).toMatch(/^user:./);
});

test("an agent is not named twice under kiwi run", async () => {
  const cwd = scratchRepo();
  const inner = [process.execPath, KIWI, "claim", "src/a.ts", "--json"];
  const { stdout } = await kiwi(["run", "src/a.ts", "--", ...inner], { cwd, env: CLAUDE });
  expect(JSON.parse(stdout).claims[0].claimed_by).toMatch(new RegExp(`^${claude}/run-\\w+$`));
});

test("an agent cannot force, under whatever name", async () => {
  const cwd = scratchRepo();
  for (const env of [CLAUDE, { GEMINI_CLI: "1" }, { OPENCODE_PID: "1" }, { CURSOR_CONVERSATION_ID: "c" }]) {
    const { stderr } = await kiwi(["release", "--all", "--force", "--actor", "user:me"], { cwd, env });
    expect(stderr).toContain("a coding agent cannot use --force");
  }
});

test("Claude Code is one actor by command, hook and MCP, even after /clear", async () => {
  const cwd = scratchRepo();
  const a = agentIn(cwd, "claude", "s");
  await kiwi(["claim", "src/a.ts"], { cwd, env: CLAUDE });
  expect((await a.edit("src/a.ts")).deny).toBeUndefined();
  const current = await mcpOverStdio(cwd, CLAUDE);
  const { _meta } = recorded("claude-mcp-tools-call").params;
  const claimed = await current.call("kiwi_claim", { path: "src/b.ts", actor: "made up" }, { _meta });
  expect(claimed.data.claimed_by).toBe(a.name);

  const call = { tool_name: "mcp__kiwi__kiwi_release", tool_input: { all: true, actor: "made up" }, session_id: "s" };
  const { output } = await a.send({ ...recorded("claude-PreToolUse-mcp", cwd), ...call });
  expect(output).toEqual({
    hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput: { all: true, actor: a.name } },
  });
  const stale = await mcpOverStdio(cwd, { CLAUDE_CODE_SESSION_ID: "before" });
  await stale.call("kiwi_release", output.hookSpecificOutput.updatedInput, { _meta });
  expect(await holders(cwd)).toEqual([]);
});

test("a plain MCP client's actors stay apart, even when it runs in an agent's shell", async () => {
  const { call } = await mcpOverStdio(scratchRepo(), CLAUDE);
  const _meta = { sessionId: "any", threadId: "any" };
  expect((await call("kiwi_claim", { path: "src/a.ts", actor: "one" })).data.claimed_by).toBe("one");
  expect((await call("kiwi_claim", { path: "src/a.ts", actor: "two" }, { _meta })).text).toContain("held by one");
  expect((await call("kiwi_claim", { path: "src/b.ts" })).data.claimed_by).toBe(claude);
});

test("Codex cannot release another agent's claim by giving that agent's name", async () => {
  const cwd = scratchRepo();
  await kiwi(["claim", "src/a.ts"], { cwd, env: CLAUDE });
  const { _meta } = recorded("codex-mcp-tools-call").params;
  const { call } = await mcpOverStdio(cwd);
  expect((await call("kiwi_release", { path: "src/a.ts", actor: claude }, { _meta })).isError).toBe(true);
  expect(await holders(cwd)).toEqual([`src/a.ts ${claude}`]);
});

test("a Codex sub-agent is one actor by command, hook and MCP", async () => {
  const cwd = scratchRepo();
  const { _meta } = recorded("codex-mcp-tools-call").params;
  const env = { KIWI_ACTOR: "team" };
  const parent = agentIn(cwd, "codex", _meta.sessionId, { env });
  await kiwi(["claim", "src/a.ts"], { cwd, env: { ...env, CODEX_SESSION_ID: _meta.sessionId, CODEX_THREAD_ID: "t" } });
  expect((await parent.subAgent("t").edit("src/a.ts")).deny).toBeUndefined();
  expect(await holders(cwd)).toEqual([`src/a.ts team/${parent.subAgent("t").name}`]);
  const { call } = await mcpOverStdio(cwd, env);
  expect((await call("kiwi_claim", { path: "src/b.ts" }, { _meta })).data.claimed_by).toBe(`team/${parent.name}`);
  const released = await call("kiwi_release", { path: "src/a.ts" }, { _meta: { ..._meta, threadId: "t" } });
  expect(released.data).toEqual({ released: ["src/a.ts"] });
});

test("an OpenCode sub-agent is one actor by command, hook and MCP", async () => {
  const cwd = scratchRepo();
  const shellEnv = recorded("opencode-shell.env", cwd);
  const sub = agentIn(cwd, "opencode", "parent").subAgent(shellEnv.sessionID);
  const plugin = { directory: cwd, parents: ["parent"] };
  const { env } = (await sub.send({ ...shellEnv, ...plugin, hook: "shell.env" })).output;
  await kiwi(["claim", "src/a.ts"], { cwd, env: { ...env, OPENCODE_PID: "1" } });
  expect(await holders(cwd)).toEqual([`src/a.ts ${sub.name}`]);
  const input = { tool: "kiwi_kiwi_release", sessionID: shellEnv.sessionID };
  const { args } = (await sub.send({ ...plugin, hook: "tool.execute.before", input, output: { args: {} } })).output;
  await (await mcpOverStdio(cwd, { OPENCODE_PID: "1" })).call("kiwi_release", { path: "src/a.ts", ...args });
  expect(await holders(cwd)).toEqual([]);
});

test("Gemini's hook names it to the MCP tools", async () => {
  const cwd = scratchRepo();
  const payload = { ...recorded("gemini-BeforeTool-mcp", cwd), tool_name: "mcp_kiwi_kiwi_claim" };
  const a = agentIn(cwd, "gemini", payload.session_id);
  expect((await a.send(payload)).output.hookSpecificOutput.tool_input).toEqual({ path: "rewrite", actor: a.name });
});

/** Stands for an agent's process: it runs each command in a shell, as the real one does. */
const AGENT = `const { execSync } = require("node:child_process");
for (const [command, env, input] of JSON.parse(process.argv[2])) {
  const own = JSON.parse(JSON.stringify(env).replace("$$", process.pid));
  process.stdout.write(execSync(command, { input, env: { ...process.env, ...own } }));
}`;

function runAgent(cwd: string, env: object, steps: unknown[][]) {
  writeFiles(cwd, { "agent.cjs": AGENT });
  return start(process.execPath, ["agent.cjs", JSON.stringify(steps)], { cwd, env: { ...env } }).done;
}

const command = (args: string) => `"${process.execPath}" "${KIWI}" ${args} || true`;

test.skipIf(process.platform === "win32")("two Geminis are told apart in their shells, which have no id", async () => {
  const [cwd, TMPDIR] = [scratchRepo(), scratch()];
  const run = (session_id: string, path: string, env = {}) =>
    runAgent(cwd, { TMPDIR, ...env }, [
      [command("hook gemini"), {}, JSON.stringify({ ...recorded("gemini-SessionStart", cwd), session_id })],
      [command(`claim ${path}`), { GEMINI_CLI: "1" }],
    ]);
  await run("one", "src/a.ts");
  // This one was started from Claude Code's shell.
  await run("two", "src/b.ts", { ...CLAUDE, CLAUDE_PID: String(process.pid) });
  const [one, two] = ["one", "two"].map((id) => nameOf({ agent: "gemini", ids: [id] }));
  expect(await holders(cwd)).toEqual([`src/a.ts ${one}`, `src/b.ts ${two}`]);
});

test.skipIf(process.platform === "win32")("an agent started from another's shell goes by its own name", async () => {
  const cwd = scratchRepo();
  await runAgent(cwd, { CODEX_SESSION_ID: "outer" }, [[command("claim src/a.ts"), { ...CLAUDE, CLAUDE_PID: "$$" }]]);
  expect(await holders(cwd)).toEqual([`src/a.ts ${claude}`]);
  // In Codex's sandbox no agent is among the ancestors.
  expect(identify({ ...CLAUDE, CLAUDE_PID: "0", CODEX_SESSION_ID: "inner" }).actor).toMatch(/^codex:/);
});

test.skipIf(process.platform === "win32")(
  "a Copilot sub-agent's shell, whose id is new, is of its session",
  async () => {
    const [cwd, TMPDIR] = [scratchRepo(), scratch()];
    const started = recorded("copilot-SessionStart", cwd);
    await runAgent(cwd, { TMPDIR, COPILOT_CLI: "1" }, [
      [command("hook copilot"), {}, JSON.stringify(started)],
      [command("claim src/a.ts"), { COPILOT_AGENT_SESSION_ID: "never seen by a hook" }],
    ]);
    expect(await holders(cwd)).toEqual([`src/a.ts ${nameOf({ agent: "copilot", ids: [started.session_id] })}`]);
  },
);

test.skipIf(process.platform === "win32")(
  "a fork's shell, which has its parent's id, goes by its own name",
  async () => {
    const cwd = scratchRepo();
    const [parentEnv, forkEnv] = [process.ppid, process.pid].map((pid) => ({ CLAUDE_PID: String(pid) }));
    const parent = agentIn(cwd, "claude", "s", { env: parentEnv });
    const fork = agentIn(cwd, "claude", "fork", { env: forkEnv });
    await parent.edit("src/a.ts");
    await fork.edit("src/b.ts");
    const nameIn = async (env: object, path: string) => {
      const { stdout } = await kiwi(["claim", "--new", path, "--json"], { cwd, env: { ...CLAUDE, ...env } });
      return JSON.parse(stdout).claims[0].claimed_by;
    };
    expect([await nameIn(parentEnv!, "one"), await nameIn(forkEnv!, "two")]).toEqual([parent.name, fork.name]);
  },
);
