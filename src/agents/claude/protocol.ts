/** Claude Code's names for events, and its form of answer. Codex and Copilot CLI have taken both over. */
import type { Action, Tool } from "../../hooks/events.js";
import { type Fields, fields, type HookEvent, list, type Reply, text, texts } from "../adapter.js";
import { folderIn } from "../tools.js";

export function readEvents(payload: Fields, tool: Tool | undefined): HookEvent[] {
  const [id, subId] = [text(payload.session_id), text(payload.agent_id)];
  if (!id) return [];
  const ids = subId && subId !== id ? [id, subId] : [id];
  return actionsOf(payload, tool).map((action) => ({ ids, cwd: folderIn(payload.cwd) ?? ".", action }));
}

function actionsOf(payload: Fields, tool: Tool | undefined): Action[] {
  const callId = text(payload.tool_use_id);
  const ranMs = typeof payload.duration_ms === "number" ? payload.duration_ms : undefined;
  switch (payload.hook_event_name) {
    case "SessionStart":
    case "SubagentStart":
      return [{ kind: "start" }];
    case "UserPromptSubmit":
      return turnOf(text(payload.prompt));
    case "PreToolUse":
      return tool ? [{ kind: "before", tool, callId }] : [];
    case "PermissionRequest":
      return [{ kind: "asked" }];
    case "PostToolUse": {
      // A command can also be sent to the background after it has started.
      const running =
        (tool?.kind === "shell" && tool.background) || "backgroundTaskId" in fields(payload.tool_response);
      const result = tool?.kind === "shell" && resultOf(payload);
      return tool ? [{ kind: "after", tool, callId, running: running || undefined, ranMs, ...result }] : [];
    }
    case "PostToolUseFailure":
      return tool && tool.kind !== "read"
        ? [{ kind: "after", tool, callId, ranMs, output: text(payload.error), failed: true }]
        : [];
    case "Stop":
    case "StopFailure":
      return [{ kind: "end", of: "turn", running: commandsIn(payload.background_tasks) }];
    case "Interrupt":
      return [{ kind: "end", of: "interrupt", declined: payload.reason === "permission_denied" || undefined }];
    case "SubagentStop":
      // Without the id, this would end the parent.
      return text(payload.agent_id) ? [{ kind: "end", of: "session" }] : [];
    case "SessionEnd":
      return [{ kind: "end", of: "session" }];
    default:
      return [];
  }
}

/** Claude Code has another event for a command that fails. Codex and Copilot CLI have not, and give only text. */
function resultOf({ tool_response: response, tool_result: result }: Fields): { output?: string; failed?: boolean } {
  const printed = texts([fields(response).stdout, fields(response).stderr]).join("\n");
  if (printed) return { output: printed, failed: false };
  return { output: text(response) ?? text(fields(result).text_result_for_llm) };
}

/** A wake comes as a notification. So does the end of a background command, which names the call. */
function turnOf(prompt: string | undefined): Action[] {
  if (!prompt?.startsWith("<task-notification>")) return [{ kind: "turn", prompt }];
  const callIds = prompt
    .split("<task-notification>")
    .filter((notice) => /<status>(?!running)/.test(notice))
    .flatMap((notice) => /<tool-use-id>([^<]+)</.exec(notice)?.[1] ?? []);
  return [
    { kind: "turn", resumes: true },
    { kind: "calls-ended", callIds },
  ];
}

function commandsIn(tasks: unknown): string[] | undefined {
  if (!Array.isArray(tasks)) return undefined;
  return list(tasks)
    .map(fields)
    .flatMap(({ status, command }) => (status === "running" && text(command)) || []);
}

/** It never says `allow`, which would skip the person's prompt. A deny has no other key, lest Codex ignore it. */
export function writeReply({ deny, context, warning, actor }: Reply, payload: Fields): object | undefined {
  const hookEventName = payload.hook_event_name;
  if (deny)
    return { hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: deny } };
  const updatedInput = actor && { ...fields(payload.tool_input), actor };
  const hookSpecificOutput = (context || actor) && { hookEventName, additionalContext: context, updatedInput };
  return hookSpecificOutput || warning ? { systemMessage: warning, hookSpecificOutput } : undefined;
}
