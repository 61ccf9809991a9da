/** The other end of the plugin. `OpenCodeMessage` in wiring.ts describes what it sends. */

import { edit, end, ownTool, patch, START, shell } from "../actions.js";
import { type Action, type Adapter, type Fields, fields, type HookEvent, text, texts } from "../adapter.js";
import { OPENCODE_SESSION } from "../identity/environment.js";
import type { OpenCodeAnswer } from "../wiring.js";

export const opencode: Adapter = {
  hearsBeforeTools: true,

  read(payload) {
    const cwd = text(payload.directory) ?? ".";
    const event = (ids: string[], action: Action): HookEvent => ({ session: { agent: "opencode", ids }, cwd, action });
    if (payload.hook === "dispose") return texts(payload.sessions).map((id) => event([id], end("session")));
    const ids = idsOf(payload);
    const action = actionOf(payload, ids.length > 1);
    return ids.length > 0 && action ? [event(ids, action)] : [];
  },

  write({ actor, ...said }, payload): OpenCodeAnswer {
    const session = payload.hook === "shell.env" && idsOf(payload).join("/");
    return { ...said, args: actor ? { actor } : undefined, env: session ? { [OPENCODE_SESSION]: session } : undefined };
  },
};

function idsOf(payload: Fields): string[] {
  const properties = fields(payload.properties);
  const info = fields(properties.info);
  const id = text(fields(payload.input).sessionID ?? payload.sessionID ?? properties.sessionID ?? info.id);
  const parents = texts(payload.parents);
  return id ? [...(parents.length > 0 ? parents : texts([info.parentID])), id] : [];
}

function actionOf(payload: Fields, isSubAgent: boolean): Action | undefined {
  switch (payload.type) {
    case "session.created":
      return START;
    case "session.idle":
      // A sub-agent has one turn.
      return end(isSubAgent ? "session" : "turn");
    case "session.deleted":
      return end("session");
    default:
      return toolAction(fields(payload.input).tool, fields(fields(payload.output).args));
  }
}

function toolAction(tool: unknown, args: Fields): Action | undefined {
  switch (tool) {
    case "write":
    case "edit":
    case "multiedit":
      return edit(args.filePath, { whole: tool === "write" || args.oldString === "" });
    case "apply_patch":
    case "patch":
      return patch(args.patchText);
    case "bash":
      return shell(args.command, args.workdir);
    default:
      return ownTool(tool);
  }
}
