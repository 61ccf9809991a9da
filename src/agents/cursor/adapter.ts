/** Written from Cursor's documentation and others' reports of it. It has not been run against Cursor. */
import { join } from "node:path";
import { parseJson } from "../../attempt.js";
import type { Action, Tool } from "../../hooks/events.js";
import { readText } from "../../workspace/stat.js";
import { type Adapter, type Fields, fields, type HookEvent, list, text } from "../adapter.js";
import { homeFolder } from "../global-hooks.js";
import { folderIn, loginDialect, toolNamed } from "../tools.js";
import { assignLineage, lineageOf, notePrompted, noteStart, noteStop, noteTurnEnd } from "./sub-agents.js";

export const CURSOR_HOOKS = ".cursor/hooks.json";

export const cursor: Adapter = {
  read(payload, env) {
    const id = text(payload.conversation_id);
    if (!id) return [];
    const home = homeOf(payload);
    const cwd = folderIn(payload.cwd) ?? home ?? ".";
    const ended = followSubAgents(payload, id, home ?? cwd).map(
      (ids): HookEvent => ({ ids, cwd, home, action: { kind: "end", of: "session" } }),
    );
    const action = actionOf(payload, toolOf(payload.tool_name, fields(payload.tool_input), env));
    return action ? [...ended, { ids: assignLineage(id, home ?? cwd), cwd, home, action }] : ended;
  },

  write({ deny, context, warning, actor }, payload) {
    if (deny) return { permission: "deny", agent_message: deny, user_message: deny };
    switch (eventOf(payload)) {
      case "pretooluse":
      case "subagentstart": {
        // Cursor is reported to block a tool when its hook gives no decision.
        const updated_input = actor && { ...fields(payload.tool_input), actor };
        return { permission: "allow", user_message: warning, updated_input };
      }
      case "beforesubmitprompt":
      case "userpromptsubmit":
        return { continue: true };
      default:
        return { additional_context: context };
    }
  },

  hearsContext: (_, payload) => ["sessionstart", "posttooluse"].includes(eventOf(payload) ?? ""),
  reachesPerson: ({ kind }) => kind === "before",
  callsInTurn: false,
  sharesProcess: true,

  borrower: {
    sent: (payload) => "cursor_version" in payload,
    hasOwnHook(payload, env) {
      return [homeOf(payload) ?? ".", homeFolder(env)].some((folder) => {
        const settings = readText(join(folder, CURSOR_HOOKS))?.toLowerCase() ?? "";
        return settings.includes("hook cursor") && settings.includes(`"${eventOf(payload)}"`);
      });
    },
  },

  identity: {
    variables: ["CURSOR_CONVERSATION_ID"],
    ids: (env) => lineageOf(env.CURSOR_CONVERSATION_ID?.trim() ?? ""),
    showsSubAgents: true,
    isProcess: ({ name }) => /^cursor/i.test(name),
  },
};

function homeOf(payload: Fields): string | undefined {
  return folderIn(list(payload.workspace_roots)[0]);
}

/** In lower case, since Cursor also runs hooks that are set up under Claude Code's names. */
function eventOf(payload: Fields): string | undefined {
  return text(payload.hook_event_name)?.toLowerCase();
}

/** Returns the sub-agents that end with this event. */
function followSubAgents(payload: Fields, conversation: string, home: string): string[][] {
  const [parent, id] = [text(payload.parent_conversation_id) ?? conversation, text(payload.subagent_id)];
  switch (eventOf(payload)) {
    case "sessionstart":
    case "beforesubmitprompt":
    case "userpromptsubmit":
      notePrompted(conversation);
      return [];
    case "subagentstart":
      if (id) noteStart(parent, id, home);
      return [];
    case "subagentstop":
      return noteStop(parent, id, home);
    case "stop":
      return payload.status === "completed" ? [] : noteTurnEnd(conversation, home);
    case "sessionend":
      return noteTurnEnd(conversation, home);
    default:
      return [];
  }
}

function actionOf(payload: Fields, tool: Tool | undefined): Action | undefined {
  const callId = text(payload.tool_use_id);
  switch (eventOf(payload)) {
    case "sessionstart":
      return { kind: "start" };
    case "beforesubmitprompt":
    case "userpromptsubmit":
      return { kind: "turn", prompt: text(payload.prompt) };
    case "pretooluse":
      return tool && { kind: "before", tool, callId };
    case "posttooluse":
      return (
        tool && {
          kind: "after",
          tool,
          callId,
          output: text(fields(parseJson(text(payload.tool_output))).output),
          failed: false,
        }
      );
    case "posttoolusefailure":
      return tool && tool.kind !== "read"
        ? { kind: "after", tool, callId, output: text(payload.error_message), failed: true }
        : undefined;
    case "stop":
      return { kind: "end", of: payload.status === "aborted" ? "interrupt" : "turn" };
    case "sessionend":
      return { kind: "end", of: "session" };
    default:
      return undefined;
  }
}

function toolOf(name: unknown, input: Fields, env: NodeJS.ProcessEnv): Tool | undefined {
  const tool = toolNamed(name);
  switch (name) {
    case "Write":
      return input.old_string === undefined
        ? tool.write(input.file_path, input.content)
        : tool.edit(input.file_path, [[input.old_string, input.new_string, input.replace_all]]);
    case "Delete":
      return tool.remove(input.file_path);
    case "Shell":
      return tool.shell(input.command, loginDialect(env.SHELL, "powershell"), {
        folder: input.working_directory ?? input.cwd,
      });
    case "Read":
      return tool.read(input.file_path);
    default:
      return tool.own();
  }
}
