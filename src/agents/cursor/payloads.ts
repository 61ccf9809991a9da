/** Written from Cursor's documentation and others' reports of it. It has not been run against Cursor. */
import { edit, end, ownTool, remove, START, shell } from "../actions.js";
import { type Action, type Adapter, type Fields, fields, text, texts } from "../adapter.js";

export const cursor: Adapter = {
  hearsBeforeTools: false,

  read(payload) {
    const id = text(payload.conversation_id);
    const action = actionOf(payload);
    // On Windows a root reads `/C:/…`.
    const home = texts(payload.workspace_roots)[0]?.replace(/^\/(?=[a-z]:)/i, "");
    if (!id || !action) return [];
    return [{ session: { agent: "cursor", ids: [id] }, cwd: text(payload.cwd) ?? home ?? ".", home, action }];
  },

  write({ deny, context, warning, actor }, payload) {
    if (deny) return { permission: "deny", agent_message: deny, user_message: deny };
    if (eventOf(payload) !== "pretooluse") return { additional_context: context };
    // Cursor is reported to block a tool when its hook gives no decision.
    const updated_input = actor && { ...fields(payload.tool_input), actor };
    return { permission: "allow", agent_message: context, user_message: warning, updated_input };
  },
};

/** In lower case, since Cursor also runs hooks that are set up under Claude Code's names. */
function eventOf(payload: Fields): string | undefined {
  return text(payload.hook_event_name)?.toLowerCase();
}

function actionOf(payload: Fields): Action | undefined {
  switch (eventOf(payload)) {
    case "pretooluse":
      return toolAction(payload.tool_name, fields(payload.tool_input));
    case "sessionstart":
      return START;
    case "stop":
      return end("turn");
    case "sessionend":
      return end("session");
    default:
      return undefined;
  }
}

function toolAction(tool: unknown, input: Fields): Action | undefined {
  switch (tool) {
    case "Write":
      return edit(input.file_path, { whole: input.old_string === undefined });
    case "Delete":
      return remove(input.file_path);
    case "Shell":
      return shell(input.command, input.working_directory ?? input.cwd);
    default:
      return ownTool(tool);
  }
}
