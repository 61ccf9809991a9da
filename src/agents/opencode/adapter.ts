/** The other end of the plugin. messages.ts describes what it sends. */
import type { Action, Tool } from "../../hooks/events.js";
import { argumentsOf, processOf, terminalOf } from "../../workspace/processes.js";
import { type Adapter, type Fields, fields, list, text, texts } from "../adapter.js";
import { folderIn, loginDialect, toolNamed } from "../tools.js";
import type { PluginAnswer, PluginMessage } from "./messages.js";

/** Set by the hook for OpenCode's shell commands: session ids, outermost first, joined by `/`. */
const SESSION_VARIABLE = "KIWI_OPENCODE_SESSION";

/** With these commands, OpenCode has no screen of its own. */
const HEADLESS = ["run", "serve", "web", "acp", "github"];

export const opencode: Adapter = {
  read(payload, env) {
    const cwd = folderIn(payload.directory) ?? ".";
    if (payload.hook === "dispose") {
      return texts(payload.sessions).map((id) => ({ ids: [id], cwd, action: { kind: "end", of: "session" } }));
    }
    const ids = idsOf(payload);
    const action = payload.type ? actionOfEvent(payload.type, ids.length > 1) : actionOfHook(payload, env);
    return ids.length > 0 && action ? [{ ids, cwd, action }] : [];
  },

  write({ actor, ...said }, payload): PluginAnswer {
    const session = payload.hook === "shell.env" && idsOf(payload).join("/");
    // The screen shows no reason for a command that was refused.
    const warning = [said.deny?.split("\n")[0], said.warning].filter(Boolean).join("\n") || undefined;
    return {
      ...said,
      warning,
      args: actor ? { actor } : undefined,
      env: session ? { [SESSION_VARIABLE]: session } : undefined,
    };
  },

  hearsContext: ({ kind }) => kind !== "end" && kind !== "calls-ended",
  callsInTurn: false,
  sharesProcess: true,
  findProcess: ({ pid }) => (typeof pid === "number" ? processOf(pid) : undefined),

  waker: {
    canWake: ({ wakes, pid }) =>
      wakes === true &&
      terminalOf(Number(pid)) !== undefined &&
      !argumentsOf(Number(pid)).some((word) => HEADLESS.includes(word)),
    wake: (wake) => ({ output: { wake } satisfies PluginAnswer }),
  },

  identity: {
    variables: [SESSION_VARIABLE, "OPENCODE_PID"],
    ids: (env) => env[SESSION_VARIABLE]?.split("/") ?? [env.OPENCODE_PID],
    showsSubAgents: true,
    isProcess: ({ pid }, env) => String(pid) === env.OPENCODE_PID,
  },
};

function idsOf(payload: Fields): string[] {
  const properties = fields(payload.properties);
  const info = fields(properties.info);
  const id = text(fields(payload.input).sessionID ?? payload.sessionID ?? properties.sessionID ?? info.id);
  const parents = texts(payload.parents);
  return id ? [...(parents.length > 0 ? parents : texts([info.parentID])), id] : [];
}

function actionOfEvent(type: unknown, isSubAgent: boolean): Action | undefined {
  switch (type) {
    case "session.created":
      return { kind: "start" };
    case "session.idle":
      // A sub-agent has one turn.
      return { kind: "end", of: isSubAgent ? "session" : "turn" };
    case "session.error":
      // The plugin passes on only the error that an interruption raises.
      return isSubAgent ? undefined : { kind: "end", of: "interrupt" };
    case "permission.asked":
      return { kind: "asked" };
    case "permission.replied":
      return { kind: "calls-ended", callIds: [] };
    case "session.deleted":
      return { kind: "end", of: "session" };
    default:
      return undefined;
  }
}

function actionOfHook(payload: Fields, env: NodeJS.ProcessEnv): Action | undefined {
  const input = fields(payload.input);
  const tool = toolOf(input.tool, fields(input.args ?? fields(payload.output).args), env);
  const callId = text(input.callID);
  switch (payload.hook as PluginMessage["hook"]) {
    case "chat.message":
      return { kind: "turn", prompt: text(payload.prompt) };
    case "tool.execute.after":
      return tool && { kind: "after", tool, callId, output: text(payload.failure), failed: "failure" in payload };
    case "tool.failed":
      return { kind: "calls-ended", callIds: texts([callId]) };
    default:
      return tool && { kind: "before", tool, callId };
  }
}

function toolOf(name: unknown, args: Fields, env: NodeJS.ProcessEnv): Tool | undefined {
  const tool = toolNamed(name);
  const swapIn = (edit: Fields): unknown[] => [edit.oldString, edit.newString, edit.replaceAll];
  switch (name) {
    case "write":
      return tool.write(args.filePath, args.content);
    case "edit":
      return tool.edit(args.filePath, [swapIn(args)]);
    case "multiedit":
      return tool.edit(args.filePath, list(args.edits).map(fields).map(swapIn));
    case "apply_patch":
    case "patch":
      return tool.patch(args.patchText);
    case "bash":
      return tool.shell(args.command, loginDialect(env.SHELL, "powershell"), { folder: args.workdir });
    case "read":
      return tool.read(args.filePath);
    default:
      return tool.own();
  }
}
