/** Copilot CLI sends Claude Code's events and tool names, with inputs of its own and no call ids. */
import { join } from "node:path";
import type { Tool } from "../../hooks/events.js";
import { readText } from "../../workspace/stat.js";
import { type Adapter, type Fields, fields, type HookEvent, text } from "../adapter.js";
import { readEvents, writeReply } from "../claude/protocol.js";
import { homeFolder } from "../global-hooks.js";
import { noteSession, runnerOfHook, sessionsAbove, sessionsOf } from "../sessions.js";
import { toolNamed } from "../tools.js";

export const COPILOT_HOOKS = ".github/hooks/kiwi.json";

export const userHooks = (env: NodeJS.ProcessEnv): string =>
  join(env.COPILOT_HOME || join(homeFolder(env), ".copilot"), "hooks", "kiwi.json");

/** How the result of a command ends if it was started in the background, or has outlasted the wait for it. */
const STILL_RUNNING = /<command [^<>]*(?:background|still running)[^<>]*>\s*$/;

export const copilot: Adapter = {
  read(payload, env) {
    // This comes through Claude Code's settings, and is not known to mean that a prompt is shown.
    if (payload.hook_event_name === "PermissionRequest") return [];
    const events = readEvents(asClaudeWould(payload), toolOf(payload.tool_name, payload.tool_input));
    return events.map((event): HookEvent => {
      if (env.COPILOT_CLI) noteSession("copilot", event);
      const { action } = event;
      const result = text(fields(payload.tool_result).text_result_for_llm) ?? "";
      const isRunning = action.kind === "after" && action.tool.kind === "shell" && STILL_RUNNING.test(result);
      return { ...event, home: env.COPILOT_PROJECT_DIR, action: isRunning ? { ...action, running: true } : action };
    });
  },

  write(reply, payload) {
    if (reply.deny) return writeReply(reply, payload);
    // It shows the person nothing from a hook, so the model has to.
    const context = [reply.context, reply.warning && `Tell the user: ${reply.warning}`].filter(Boolean).join("\n");
    const output = writeReply({ ...reply, context: context || undefined }, payload);
    return output && { ...output, additionalContext: context || undefined };
  },

  hearsContext: ({ kind }) => kind !== "end",
  callsInTurn: false,
  findProcess: (_, env) => (env.COPILOT_CLI ? runnerOfHook() : undefined),

  borrower: {
    sent: (payload) => "timestamp" in payload && ("stop_reason" in payload || !("transcript_path" in payload)),
    hasOwnHook(payload, env) {
      return [join(env.COPILOT_PROJECT_DIR ?? text(payload.cwd) ?? ".", COPILOT_HOOKS), userHooks(env)].some((file) => {
        const settings = readText(file) ?? "";
        return settings.includes("hook copilot") && settings.includes(`"${asClaudeWould(payload).hook_event_name}"`);
      });
    },
  },

  identity: {
    variables: ["COPILOT_AGENT_SESSION_ID"],
    ids: (env) => [outermost(env.COPILOT_AGENT_SESSION_ID)],
    showsSubAgents: false,
    isProcess: (ancestor) => ancestor.name.startsWith("copilot") || sessionsOf("copilot", ancestor).length > 0,
  },
};

/** A sub-agent has a session id of its own, and its start comes without the event's name. */
function asClaudeWould(payload: Fields): Fields {
  const parent = text(payload.parent_agent_id);
  if (!parent) return payload;
  return { hook_event_name: "SubagentStart", ...payload, session_id: outermost(parent) };
}

/** A sub-agent's shell has an id that no hook ever sees, and a nested sub-agent names only its parent. */
function outermost(id: string | undefined): string | undefined {
  const sessions = sessionsAbove("copilot");
  return sessions.find((session) => session === id) ?? sessions[0] ?? id;
}

function toolOf(name: unknown, given: unknown): Tool | undefined {
  const [tool, input] = [toolNamed(name), fields(given)];
  switch (name) {
    case "Write":
      return tool.write(input.path, input.file_text);
    case "Edit":
      // This name also stands for `apply_patch`, and for `str_replace_editor` with its commands.
      if (typeof given === "string") return tool.patch(given);
      if (input.command === "view") return undefined;
      if (input.command === "create") return tool.write(input.path, input.file_text);
      return tool.edit(input.path, [[input.old_str, input.new_str]]);
    case "Bash":
      return tool.shell(input.command, process.platform === "win32" ? "powershell" : "bash", {
        background: input.mode === "async" || input.detach,
      });
    case "Read":
      return tool.read(input.path);
    default:
      return tool.own();
  }
}
