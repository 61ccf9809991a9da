/** What each agent sends to its hooks, built on the payloads that were recorded from it, and how it reads an answer. */
import fs from "node:fs";
import { join, resolve } from "node:path";
import type { AgentKind } from "../../src/agents/registry.js";
import type { Answer, Tool } from "../../src/hooks/events.js";
import { PROJECT } from "./processes.js";

export interface Session {
  cwd: string;
  id: string;
  sub?: string;
  pid?: number;
}

export interface Call {
  tool: Tool;
  callId: string;
}

/** `undefined` where the agent sends nothing. */
type Payload = object | undefined;

interface Payloads {
  start(session: Session): Payload;
  turn(session: Session, prompt: string): Payload;
  before(session: Session, call: Call): Payload;
  after(session: Session, call: Call): Payload;
  failed(session: Session, call: Call): Payload;
  stop(session: Session, running: string[]): Payload;
  quit(session: Session): Payload;
  fail?(session: Session): Payload;
  interrupt?(session: Session): Payload;
  backgroundEnded?(session: Session, callId: string): Payload;
  shellEnv(session: Session): Record<string, string>;
  hear(output: any): Answer;
}

/** A payload that was recorded from a real agent, moved into this folder. */
export function recorded(name: string, root = "/repo") {
  const json = fs.readFileSync(join(PROJECT, "fixtures/payloads", `${name}.json`), "utf8");
  return JSON.parse(json.replaceAll('"/repo', JSON.stringify(root).slice(0, -1)));
}

/** An agent's name and input for each kind of tool that it has. */
type Spellings = { [Kind in Tool["kind"]]?: (tool: Extract<Tool, { kind: Kind }>) => [string, unknown] };

function spell(spellings: Spellings, tool: Tool): [string, unknown] | undefined {
  if (tool.kind === "unknown") return [tool.name, { target: "src/a.ts" }];
  const spelling = spellings[tool.kind] as ((tool: Tool) => [string, unknown]) | undefined;
  if (spelling || tool.kind === "read") return spelling?.(tool);
  if (tool.kind === "remove") return spell(spellings, { kind: "shell", command: `rm '${tool.path}'` });
  throw new Error(`this agent has no tool of the kind ${tool.kind}`);
}

const swapOf = ({ replacements }: Extract<Tool, { kind: "edit" }>) => replacements?.[0] ?? { old: "old", new: "new" };
const inFolder = ({ command, folder }: Extract<Tool, { kind: "shell" }>) =>
  folder ? `cd '${folder}' && ${command}` : command;
const marked = (mark: string, text = "") =>
  text
    .replace(/\n$/, "")
    .replace(/^/gm, mark)
    .replace(/$(?![\s\S])/, "\n");
const patchOf = (body: string) => `*** Begin Patch\n${body}*** End Patch\n`;

/** For agents whose payloads have Claude Code's shape. */
function builder(agent: string, spellings: Spellings) {
  const event = ({ cwd, id, sub }: Session, name: string, more: object = {}) => ({
    ...recorded(`${agent}-${name}`, cwd),
    ...{ session_id: id, agent_id: sub, ...more },
  });
  const call = (session: Session, name: string, { tool, callId }: Call, more: object = {}) => {
    const [tool_name, tool_input] = spell(spellings, tool) ?? [];
    const payload = event(session, name, { tool_name, tool_input, ...more });
    if ("tool_use_id" in payload) payload.tool_use_id = callId;
    return tool_name ? payload : undefined;
  };
  return { event, call };
}

function hearAsClaude({ hookSpecificOutput: specific = {}, systemMessage }: any): Answer {
  const deny = specific.permissionDecision === "deny" ? specific.permissionDecisionReason : undefined;
  return { deny, context: specific.additionalContext, warning: systemMessage };
}

function claude(): Payloads {
  const { event, call } = builder("claude", {
    edit: (tool) => {
      const edits = (tool.replacements ?? [swapOf(tool)]).map((each) => ({
        ...{ old_string: each.old, new_string: each.new, replace_all: each.all === true },
      }));
      return edits.length > 1
        ? ["MultiEdit", { file_path: tool.path, edits }]
        : ["Edit", { file_path: tool.path, ...edits[0] }];
    },
    write: ({ path, content }) => ["Write", { file_path: path, content }],
    shell: (tool) => [
      tool.dialect === "powershell" ? "PowerShell" : "Bash",
      { command: inFolder(tool), run_in_background: tool.background },
    ],
    read: ({ path }) => ["Read", { file_path: path }],
    "own-tool": () => ["mcp__kiwi__kiwi_claim", { path: "src/a.ts" }],
  });
  return {
    start: (session) => event(session, session.sub ? "SubagentStart" : "SessionStart"),
    turn: (session, prompt) => (session.sub ? undefined : event(session, "UserPromptSubmit", { prompt })),
    before: (session, it) => call(session, "PreToolUse-Bash", it),
    after: (session, it) =>
      call(
        session,
        it.tool.kind === "shell" && it.tool.background ? "PostToolUse-Bash-background" : "PostToolUse-Bash",
        it,
      ),
    failed: (session, it) => call(session, "PostToolUseFailure-Bash", it),
    stop: (session, running) =>
      event(session, session.sub ? "SubagentStop" : "Stop", {
        background_tasks: running.map((command, id) => ({ id: `b${id}`, type: "shell", status: "running", command })),
      }),
    quit: (session) => event(session, "SessionEnd"),
    fail: (session) => event(session, "StopFailure"),
    interrupt: (session) => event(session, "Interrupt"),
    backgroundEnded(session, callId) {
      const payload = event(session, "UserPromptSubmit-task-ended");
      return { ...payload, prompt: payload.prompt.replace(/(?<=<tool-use-id>)[^<]+/, callId) };
    },
    shellEnv: ({ id }) => ({ CLAUDE_CODE_SESSION_ID: id }),
    hear: hearAsClaude,
  };
}

function codex(): Payloads {
  const patch = (body: string): [string, unknown] => ["apply_patch", { command: patchOf(body) }];
  const { event, call } = builder("codex", {
    edit: (tool) => {
      const hunks = (tool.replacements ?? [swapOf(tool)]).map(
        (each) => `@@\n${marked("-", each.old)}${each.new ? marked("+", each.new) : ""}`,
      );
      return patch(`*** Update File: ${tool.path}\n${hunks.join("")}`);
    },
    write: ({ path, content }) => patch(`*** Add File: ${path}\n${marked("+", content)}`),
    remove: ({ path }) => patch(`*** Delete File: ${path}\n`),
    patch: ({ text }) => ["apply_patch", { command: text }],
    shell: ({ command, folder }) => ["Bash", { command, workdir: folder }],
  });
  return {
    start: (session) => event(session, session.sub ? "SubagentStart" : "SessionStart"),
    turn: (session, prompt) => event(session, "UserPromptSubmit", { prompt }),
    before: (session, it) => call(session, "PreToolUse-Bash", it),
    after: (session, it) =>
      it.tool.kind === "shell" && it.tool.background ? undefined : call(session, "PostToolUse-Bash", it),
    failed: (session, it) => (it.tool.kind === "shell" ? call(session, "PostToolUse-Bash", it) : undefined),
    stop: (session) => event(session, session.sub ? "SubagentStop" : "Stop"),
    quit: (session) => event(session, "SessionEnd"),
    interrupt: (session) => event(session, "Interrupt"),
    shellEnv: ({ id, sub }) => ({ CODEX_SESSION_ID: id, CODEX_THREAD_ID: sub ?? id }),
    hear: hearAsClaude,
  };
}

function gemini(): Payloads {
  const { event, call } = builder("gemini", {
    edit: (tool) => ["replace", { file_path: tool.path, old_string: swapOf(tool).old, new_string: swapOf(tool).new }],
    write: ({ path, content }) => ["write_file", { file_path: path, content }],
    shell: (tool) => [
      "run_shell_command",
      { command: tool.command, dir_path: tool.folder, is_background: tool.background },
    ],
    read: ({ path }) => ["read_file", { file_path: path }],
    "own-tool": () => ["mcp_kiwi_kiwi_claim", { path: "src/a.ts" }],
  });
  return {
    start: (session) => event(session, "SessionStart"),
    turn: (session, prompt) => event(session, "BeforeAgent", { prompt }),
    before: (session, it) => call(session, "BeforeTool-replace", it),
    after: (session, it) => call(session, "AfterTool-read_file", it),
    failed: (session, it) =>
      call(session, "AfterTool-read_file", it, it.tool.kind === "shell" ? {} : { tool_response: { error: {} } }),
    stop: (session) => event(session, "AfterAgent"),
    quit: (session) => event(session, "SessionEnd"),
    shellEnv: () => ({ GEMINI_CLI: "1" }),
    hear: (output) => ({ ...hearAsClaude(output), deny: output.decision === "deny" ? output.reason : undefined }),
  };
}

/** What kiwi's plugin sends. */
function opencode(): Payloads {
  const spellings: Spellings = {
    edit: (tool) => ["edit", { filePath: tool.path, oldString: swapOf(tool).old, newString: swapOf(tool).new }],
    write: ({ path, content }) => ["write", { filePath: path, content }],
    patch: ({ text }) => ["apply_patch", { patchText: text }],
    shell: ({ command, folder }) => ["bash", { command, workdir: folder }],
    read: ({ path }) => ["read", { filePath: path }],
    "own-tool": () => ["kiwi_kiwi_claim", { path: "src/a.ts" }],
  };
  const message = ({ cwd, id, sub, pid }: Session, hook: string, more: object) => ({
    ...{ directory: cwd, pid, parents: sub ? [id] : [], hook, ...more },
  });
  const event = (session: Session, type: string) =>
    message(session, "event", { type, properties: { sessionID: session.sub ?? session.id } });
  const inputOf = ({ id, sub }: Session, { tool, callId }: Call) => {
    const [name, args] = spell(spellings, tool)!;
    return { tool: name, sessionID: sub ?? id, callID: callId, args };
  };
  const after = (session: Session, it: Call) => message(session, "tool.execute.after", { input: inputOf(session, it) });
  return {
    start: (session) => event(session, "session.created"),
    turn: (session, prompt) => message(session, "chat.message", { sessionID: session.sub ?? session.id, prompt }),
    before(session, it) {
      const { args, ...input } = inputOf(session, it);
      return message(session, "tool.execute.before", { input, output: { args } });
    },
    after,
    failed: (session, it) =>
      it.tool.kind === "shell" ? after(session, it) : message(session, "tool.failed", { input: inputOf(session, it) }),
    stop: (session) => event(session, "session.idle"),
    fail: (session) => event(session, "session.idle"),
    quit: (session) => message(session, "dispose", { sessions: [session.id] }),
    shellEnv: ({ id, sub }) => ({ KIWI_OPENCODE_SESSION: sub ? `${id}/${sub}` : id }),
    hear: (output) => output,
  };
}

function copilot(): Payloads {
  const { event: plain, call: plainCall } = builder("copilot", {
    edit: (tool) => ["Edit", { path: tool.path, old_str: swapOf(tool).old, new_str: swapOf(tool).new }],
    write: ({ path, content }) => ["Write", { path, file_text: content }],
    patch: ({ text }) => ["Edit", text],
    shell: (tool) => ["Bash", { command: inFolder(tool), description: "d", mode: tool.background ? "async" : "sync" }],
    read: ({ path }) => ["Read", { path }],
    "own-tool": () => ["kiwi-kiwi_claim", { path: "src/a.ts" }],
  });
  const below = ({ id, sub }: Session) => (sub ? { session_id: sub, parent_agent_id: id } : {});
  const event = (session: Session, name: string, more = {}) => plain(session, name, { ...below(session), ...more });
  const call = (name: string) => (session: Session, it: Call) => plainCall(session, name, it, below(session));
  return {
    start: (session) =>
      session.sub
        ? { ...recorded("copilot-SubagentStart", session.cwd), agent_id: session.sub, parent_agent_id: session.id }
        : event(session, "SessionStart"),
    turn: (session, prompt) => event(session, "UserPromptSubmit", { prompt }),
    before: call("PreToolUse-Edit"),
    after: call("PostToolUse-Edit"),
    failed: (session, it) =>
      call(it.tool.kind === "shell" ? "PostToolUse-Edit" : "PostToolUseFailure-Edit")(session, it),
    stop: (session) => event(session, session.sub ? "SubagentStop" : "Stop"),
    quit: (session) => event(session, "SessionEnd"),
    shellEnv: ({ id }) => ({ COPILOT_AGENT_SESSION_ID: id }),
    hear: (output) => ({ ...hearAsClaude(output), context: output.additionalContext }),
  };
}

/** From Cursor's documentation. */
function cursor(): Payloads {
  const spellings = (cwd: string): Spellings => ({
    edit: (tool) => [
      "Write",
      { file_path: resolve(cwd, tool.path), old_string: swapOf(tool).old, new_string: swapOf(tool).new },
    ],
    write: ({ path, content }) => ["Write", { file_path: resolve(cwd, path), content }],
    remove: ({ path }) => ["Delete", { file_path: resolve(cwd, path) }],
    shell: ({ command, folder }) => ["Shell", { command, working_directory: folder }],
    read: ({ path }) => ["Read", { file_path: resolve(cwd, path) }],
    "own-tool": () => ["MCP:kiwi_claim", { path: "src/a.ts" }],
  });
  const event = ({ cwd, id, sub }: Session, hook_event_name: string, more: object = {}) => ({
    ...{
      cursor_version: "3.0.0",
      conversation_id: sub ?? id,
      cwd: "",
      workspace_roots: [cwd],
      hook_event_name,
      ...more,
    },
  });
  const about = ({ sub, ...parent }: Session, name: string) =>
    event(parent, name, { subagent_id: sub, parent_conversation_id: parent.id });
  const call = (name: string) => (session: Session, it: Call) => {
    const [tool_name, tool_input] = spell(spellings(session.cwd), it.tool)!;
    return event(session, name, { tool_name, tool_input, tool_use_id: it.callId });
  };
  return {
    start: (session) => (session.sub ? about(session, "subagentStart") : event(session, "sessionStart")),
    turn: (session, prompt) => (session.sub ? undefined : event(session, "beforeSubmitPrompt", { prompt })),
    before: call("preToolUse"),
    after: call("postToolUse"),
    failed: call("postToolUseFailure"),
    stop: (session) => (session.sub ? about(session, "subagentStop") : event(session, "stop", { status: "completed" })),
    fail: (session) => event(session, "stop", { status: "error" }),
    interrupt: (session) => event(session, "stop", { status: "aborted" }),
    quit: (session) => event(session, "sessionEnd"),
    shellEnv: ({ id, sub }) => ({ CURSOR_CONVERSATION_ID: sub ?? id }),
    hear: ({ permission, agent_message, additional_context, user_message }) =>
      permission === "deny" ? { deny: agent_message } : { context: additional_context, warning: user_message },
  };
}

export const PAYLOADS: Record<AgentKind, Payloads> = {
  claude: claude(),
  codex: codex(),
  gemini: gemini(),
  opencode: opencode(),
  copilot: copilot(),
  cursor: cursor(),
};
