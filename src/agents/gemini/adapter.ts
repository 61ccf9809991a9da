import type { Action, Tool } from "../../hooks/events.js";
import { type Adapter, type Fields, fields, text } from "../adapter.js";
import { noteSession, runnerOfHook, sessionsAbove, sessionsOf } from "../sessions.js";
import { folderIn, toolNamed } from "../tools.js";

export const gemini: Adapter = {
  read(payload) {
    const id = text(payload.session_id);
    const action = actionOf(payload);
    if (!id || !action) return [];
    const event = { ids: [id], cwd: folderIn(payload.cwd) ?? ".", action };
    noteSession("gemini", event);
    return [event];
  },

  write({ deny, context, warning, actor }, { hook_event_name: hookEventName, tool_input: input }) {
    if (deny) return { decision: "deny", reason: deny };
    const hookSpecificOutput = (context || actor) && {
      hookEventName,
      additionalContext: context,
      tool_input: actor && { ...fields(input), actor },
    };
    return hookSpecificOutput || warning ? { systemMessage: warning, hookSpecificOutput } : undefined;
  },

  hearsContext: ({ kind }, { tool_response: response }) =>
    kind === "start" || kind === "turn" || (kind === "after" && !fields(response).error),
  callsInTurn: true,
  findProcess: (_, env) => (env.GEMINI_SESSION_ID ? runnerOfHook() : undefined),

  identity: {
    variables: ["GEMINI_CLI"],
    ids: () => sessionsAbove("gemini").slice(0, 1),
    showsSubAgents: false,
    isProcess: (ancestor) => sessionsOf("gemini", ancestor).length > 0,
  },
};

function actionOf(payload: Fields): Action | undefined {
  const tool = toolOf(payload.tool_name, fields(payload.tool_input));
  switch (payload.hook_event_name) {
    case "SessionStart":
      return { kind: "start" };
    case "BeforeAgent":
      // What hooks have told the model comes first.
      return { kind: "turn", prompt: text(payload.prompt)?.replace(/^<hook_context>.*?<\/hook_context>\s*/s, "") };
    case "BeforeTool":
      return tool && { kind: "before", tool };
    case "Notification":
      return payload.notification_type === "ToolPermission" ? { kind: "asked" } : undefined;
    case "AfterTool":
      return (
        tool && {
          kind: "after",
          tool,
          ...(tool.kind === "shell" && {
            running: tool.background,
            output: text(fields(payload.tool_response).llmContent),
          }),
        }
      );
    case "AfterAgent":
      return { kind: "end", of: "turn" };
    case "SessionEnd":
      return { kind: "end", of: "session" };
    default:
      return undefined;
  }
}

function toolOf(name: unknown, input: Fields): Tool | undefined {
  const tool = toolNamed(name);
  switch (name) {
    case "write_file":
      return tool.write(input.file_path, input.content);
    case "replace":
      return tool.edit(input.file_path, [[input.old_string, input.new_string, input.allow_multiple]], true);
    case "run_shell_command":
      return tool.shell(input.command, process.platform === "win32" ? "powershell" : "bash", {
        folder: input.dir_path,
        background: input.is_background,
      });
    case "read_file":
      return tool.read(input.file_path);
    default:
      return tool.own();
  }
}
