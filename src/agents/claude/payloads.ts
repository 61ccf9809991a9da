/** Claude Code, and Codex, whose hooks have the same shape. */
import { edit, end, ownTool, patch, START, shell } from "../actions.js";
import { type Action, type Adapter, type Answer, type Fields, fields, type HookEvent, text } from "../adapter.js";

export const claude: Adapter = {
  hearsBeforeTools: true,
  read: (payload, env) =>
    read("claude", payload, claudeTool).map((event) => ({ ...event, home: env.CLAUDE_PROJECT_DIR })),
  write,
};

export const codex: Adapter = {
  hearsBeforeTools: true,
  read: (payload) => read("codex", payload, codexTool),
  write,
};

type ToolReader = (payload: Fields, input: Fields) => Action | undefined;

function claudeTool({ tool_name: tool }: Fields, input: Fields): Action | undefined {
  switch (tool) {
    case "Write":
    case "Edit":
    case "MultiEdit":
      return edit(input.file_path, { whole: tool === "Write" });
    case "NotebookEdit":
      return edit(input.notebook_path, { whole: false });
    case "Bash":
      return shell(input.command);
    default:
      return ownTool(tool);
  }
}

function codexTool({ tool_name: tool, tool_target_is_remote: isRemote }: Fields, input: Fields): Action | undefined {
  if (isRemote === true) return undefined;
  if (tool === "apply_patch") return patch(input.command);
  return tool === "Bash" ? shell(input.command, input.workdir) : undefined;
}

function read(agent: "claude" | "codex", payload: Fields, readTool: ToolReader): HookEvent[] {
  const id = text(payload.session_id);
  const subId = text(payload.agent_id);
  const action = actionOf(payload, readTool);
  if (!id || !action) return [];
  return [
    { session: { agent, ids: subId && subId !== id ? [id, subId] : [id] }, cwd: text(payload.cwd) ?? ".", action },
  ];
}

function actionOf(payload: Fields, readTool: ToolReader): Action | undefined {
  switch (payload.hook_event_name) {
    case "PreToolUse":
      return readTool(payload, fields(payload.tool_input));
    case "SessionStart":
    case "SubagentStart":
      return START;
    case "Stop":
      return end("turn");
    case "Interrupt":
      return end("interrupt");
    case "SubagentStop":
      // Without the id, this would end the parent.
      return text(payload.agent_id) ? end("session") : undefined;
    case "SessionEnd":
      return end("session");
    default:
      return undefined;
  }
}

/** It never says `allow`, which would skip the person's prompt. A deny has no other key, lest Codex ignore it. */
function write({ deny, context, warning, actor }: Answer, payload: Fields): object | undefined {
  const hookEventName = payload.hook_event_name;
  if (deny)
    return { hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: deny } };
  const updatedInput = actor && { ...fields(payload.tool_input), actor };
  const hookSpecificOutput = (context || actor) && { hookEventName, additionalContext: context, updatedInput };
  return hookSpecificOutput || warning ? { systemMessage: warning, hookSpecificOutput } : undefined;
}
