/** Payloads that were recorded from the real programs, and what each is taken to mean. */
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ADAPTERS, type AgentKind } from "../../src/agents/registry.js";
import { nativePath } from "../../src/agents/tools.js";
import { recorded } from "../support/payloads.js";
import { PROJECT } from "../support/processes.js";

const NAMES = fs.readdirSync(join(PROJECT, "fixtures/payloads")).map((file) => file.replace(/\.json$/, ""));
const agentOf = (name: string) => name.split("-")[0] as AgentKind;
const actionsOf = (name: string, env = {}) =>
  ADAPTERS[agentOf(name)].read(recorded(name), env).map(({ action }) => action);

test.each<[string, ...object[]]>([
  [
    "claude-PreToolUse-Edit",
    { kind: "before", tool: { path: "/repo/src/a.ts", replacements: [{ old: "old", new: "new" }] } },
  ],
  ["claude-PreToolUse-NotebookEdit", { tool: { kind: "edit", path: "/repo/n.ipynb", cell: { inserts: false } } }],
  ["claude-PreToolUse-PowerShell", { tool: { kind: "shell", dialect: "powershell" } }],
  ["claude-PostToolUse-Read", { kind: "after", tool: { kind: "read", path: "/repo/free.txt" } }],
  ["claude-PostToolUse-Bash", { kind: "after", callId: "call_14876_1_0", running: undefined }],
  ["claude-PostToolUse-Bash-background", { kind: "after", running: true }],
  ["claude-PostToolUseFailure-Bash", { kind: "after", callId: "call_36655_3_0" }],
  ["claude-Stop-background", { kind: "end", of: "turn", running: ["sleep 6; echo late > bg.txt"] }],
  ["claude-StopFailure", { kind: "end", of: "turn" }],
  ["claude-Interrupt", { kind: "end", of: "interrupt" }],
  ["claude-UserPromptSubmit-task-ended", { kind: "turn" }, { kind: "calls-ended", callIds: ["call_39948_7_0"] }],
  ["codex-PreToolUse-apply_patch-via-shell", { kind: "before", tool: { kind: "patch" } }],
  ["codex-UserPromptSubmit", { kind: "turn", prompt: "go" }],
  ["gemini-BeforeTool-replace", { tool: { kind: "edit", path: "src/a.ts", searches: true } }],
  ["gemini-AfterTool-read_file", { kind: "after", tool: { kind: "read", path: "free.txt" } }],
  ["opencode-tool.execute.before-apply_patch", { kind: "before", callId: "call_2", tool: { kind: "patch" } }],
  ["copilot-PreToolUse-Edit", { tool: { path: "/repo/held.txt", replacements: [{ old: "orig", new: "copilot" }] } }],
  ["copilot-PreToolUse-apply_patch", { kind: "before", tool: { kind: "patch" } }],
  ["copilot-PostToolUse-Bash-still-running", { kind: "after", running: true }],
  ["copilot-SubagentStart", { kind: "start" }],
])("%s", (name, ...actions) => expect(actionsOf(name)).toMatchObject(actions));

test("every recorded tool is understood", () => {
  const tools = NAMES.flatMap((name) => actionsOf(name)).flatMap((action) => ("tool" in action ? action.tool : []));
  expect(tools.length).toBeGreaterThan(25);
  expect(tools.filter(({ kind }) => kind === "unknown")).toEqual([]);
});

test("Copilot's payloads are told from Claude Code's", () => {
  for (const name of NAMES.filter((name) => /^(claude|copilot)/.test(name))) {
    expect(ADAPTERS.copilot.borrower!.sent(recorded(name)), name).toBe(agentOf(name) === "copilot");
  }
});

test("a Copilot sub-agent has the same name in each of its events", () => {
  const names = ["SubagentStart", "PreToolUse-Bash-subagent", "SubagentStop"];
  const [first, ...rest] = names.map((name) => ADAPTERS.copilot.read(recorded(`copilot-${name}`), {})[0]!.ids);
  expect(first).toHaveLength(2);
  expect(rest).toEqual([first, first]);
});

test("commands are read by the rules of the shell that runs them", () => {
  const env = { SHELL: "/bin/zsh" };
  for (const name of ["claude-PreToolUse-Bash", "codex-PreToolUse-Bash"]) {
    expect(actionsOf(name, env)).toMatchObject([{ tool: { dialect: "zsh" } }]);
  }
  expect(actionsOf("gemini-BeforeTool-run_shell_command", env)).toMatchObject([{ tool: { dialect: "bash" } }]);
});

test("Git Bash's and Cursor's spellings of a drive are Windows paths, on Windows alone", () => {
  const paths = ["/c/work/x", "/C:/work/x", "/d", "/code/x", "C:\\work"];
  expect(paths.map((path) => nativePath(path, "win32"))).toEqual([
    "C:/work/x",
    "C:/work/x",
    "D:/",
    "/code/x",
    "C:\\work",
  ]);
  expect(paths.map((path) => nativePath(path, "linux"))).toEqual(paths);
});
