import { edit, end, ownTool, START, shell } from "../actions.js";
import { type Action, type Adapter, type Fields, fields, text } from "../adapter.js";
import { noteGeminiSession } from "./process.js";

export const gemini: Adapter = {
  hearsBeforeTools: false,

  read(payload) {
    const id = text(payload.session_id);
    const action = actionOf(payload);
    if (!id || !action) return [];
    const hasEnded = action.kind === "end" && action.of === "session";
    // The start can be missed, so the note is also made before any command that plainly needs it.
    if (action.kind === "start" || hasEnded || (action.kind === "shell" && /kiwi|commit/.test(action.command))) {
      noteGeminiSession(id, { hasEnded });
    }
    return [{ session: { agent: "gemini", ids: [id] }, cwd: text(payload.cwd) ?? ".", action }];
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
};

function actionOf(payload: Fields): Action | undefined {
  switch (payload.hook_event_name) {
    case "BeforeTool":
      return toolAction(payload.tool_name, fields(payload.tool_input));
    case "SessionStart":
      return START;
    case "AfterAgent":
      return end("turn");
    case "SessionEnd":
      return end("session");
    default:
      return undefined;
  }
}

function toolAction(tool: unknown, input: Fields): Action | undefined {
  switch (tool) {
    case "write_file":
      return edit(input.file_path, { whole: true });
    case "replace":
      return edit(input.file_path, { whole: false, searches: true });
    case "run_shell_command":
      return shell(input.command, input.dir_path);
    default:
      return ownTool(tool);
  }
}
