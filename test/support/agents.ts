import fs from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { nameOf } from "../../src/agents/identity/names.js";
import { AGENTS, type Agent } from "../../src/agents/wiring.js";
import { kiwi, PROJECT } from "./processes.js";
import { scratch } from "./scratch.js";

export { AGENTS };

/** A payload that was recorded from a real agent, moved into this folder. */
export function recorded(name: string, root = "/repo") {
  const json = fs.readFileSync(join(PROJECT, "fixtures/payloads", `${name}.json`), "utf8");
  return JSON.parse(json.replaceAll('"/repo', JSON.stringify(root).slice(0, -1)));
}

type Step = "start" | "stop" | "quit" | "edit" | "write" | "shell";

/** For each step, the recorded payload with the given path or command in it. Cursor's follow its documentation. */
function payloadFor(agent: Agent, step: Step, subject: string, { cwd, id, sub }: any) {
  const from = (name: string, input?: object) => {
    const payload = recorded(`${agent}-${name}`, cwd);
    return { ...payload, session_id: id, agent_id: sub, tool_input: input && { ...payload.tool_input, ...input } };
  };
  const patchText = `*** Begin Patch\n*** ${step === "write" ? "Add" : "Update"} File: ${subject}\n+x\n*** End Patch`;
  const plugin = { directory: cwd, parents: sub ? [id] : undefined };
  const event = (type: string) => ({ ...plugin, hook: "event", type, properties: { sessionID: sub ?? id } });
  const before = (tool: string, args: object) => ({
    ...plugin,
    hook: "tool.execute.before",
    input: { tool, sessionID: sub ?? id },
    output: { args },
  });
  const cursor = (hook_event_name: string, tool_name?: string, tool_input?: object) => ({
    ...{ cursor_version: "2.0.0", conversation_id: id, cwd: "", workspace_roots: [cwd] },
    ...{ hook_event_name, tool_name, tool_input },
  });
  const lifecycle = {
    start: () => from(sub ? "SubagentStart" : "SessionStart"),
    stop: () => from(sub ? "SubagentStop" : "Stop"),
    quit: () => from("SessionEnd"),
    shell: () => from("PreToolUse-Bash", { command: subject }),
  };
  return {
    claude: {
      ...lifecycle,
      edit: () => from("PreToolUse-Edit", { file_path: subject }),
      write: () => from("PreToolUse-Write", { file_path: subject }),
    },
    codex: {
      ...lifecycle,
      edit: () => from("PreToolUse-apply_patch", { command: patchText }),
      write: () => from("PreToolUse-apply_patch", { command: patchText }),
    },
    gemini: {
      ...lifecycle,
      stop: () => from("AfterAgent"),
      edit: () => from("BeforeTool-replace", { file_path: subject }),
      write: () => from("BeforeTool-write_file", { file_path: subject }),
      shell: () => from("BeforeTool-run_shell_command", { command: subject }),
    },
    opencode: {
      start: () => event("session.created"),
      stop: () => event("session.idle"),
      quit: () => ({ ...plugin, hook: "dispose", sessions: [id] }),
      edit: () => before("edit", { filePath: subject, oldString: "old", newString: "new" }),
      write: () => before("write", { filePath: subject, content: "x\n" }),
      shell: () => before("bash", { command: subject }),
    },
    cursor: {
      start: () => cursor("sessionStart"),
      stop: () => cursor("stop"),
      quit: () => cursor("sessionEnd"),
      edit: () => cursor("preToolUse", "Write", { file_path: subject, old_string: "old" }),
      write: () => cursor("preToolUse", "Write", { file_path: subject }),
      shell: () => cursor("preToolUse", "Shell", { command: subject }),
    },
  }[agent][step]();
}

/** Runs a real hook process, and reads its answer as that agent would. */
export async function hook(agent: string, payload: unknown, cwd: string, env = {}) {
  const input = typeof payload === "string" ? payload : JSON.stringify(payload);
  const { status, stdout, stderr } = await kiwi(["hook", agent], { cwd, env, input });
  expect(status).toBe(0);
  const output = stdout ? JSON.parse(stdout) : {};
  const specific = output.hookSpecificOutput ?? {};
  const deny: string | undefined = {
    claude: specific.permissionDecision === "deny" ? specific.permissionDecisionReason : undefined,
    codex: specific.permissionDecision === "deny" ? specific.permissionDecisionReason : undefined,
    gemini: output.decision === "deny" ? output.reason : undefined,
    opencode: output.deny,
    cursor: output.permission === "deny" ? output.agent_message : undefined,
  }[agent];
  const context = specific.additionalContext ?? output.context ?? output.additional_context;
  const warning = output.systemMessage ?? output.warning ?? (deny ? undefined : output.user_message);
  return { stdout, stderr, output, deny, context, warning };
}

/** One session of a coding agent, as its hooks show it. */
export function agentIn(cwd: string, agent: Agent, id: string, options: { sub?: string; env?: object } = {}) {
  const { sub } = options;
  const env = { TMPDIR: scratch(), ...options.env };
  const send = (payload: unknown) => hook(agent, payload, cwd, env);
  const step =
    (name: Step) =>
    (subject = "") =>
      send(payloadFor(agent, name, subject, { cwd, id, sub }));
  return {
    name: nameOf({ agent, ids: sub ? [id, sub] : [id] }),
    env,
    send,
    subAgent: (subId: string) => agentIn(cwd, agent, id, { sub: subId, env }),
    ...{ start: step("start"), stop: step("stop"), quit: step("quit") },
    ...{ edit: step("edit"), write: step("write"), shell: step("shell") },
  };
}

export async function claimsIn(cwd: string, env = {}): Promise<any[]> {
  return JSON.parse((await kiwi(["ls", "--json"], { cwd, env })).stdout).claims;
}

/** Each live claim as `path holder`. */
export async function holders(cwd: string, env = {}) {
  return (await claimsIn(cwd, env)).map((claim) => `${claim.path} ${claim.claimed_by}`).sort();
}
