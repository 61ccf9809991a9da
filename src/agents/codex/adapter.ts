import type { Tool } from "../../hooks/events.js";
import { type Adapter, type Fields, fields, text } from "../adapter.js";
import { readEvents, writeReply } from "../claude/protocol.js";
import { loginDialect, toolNamed } from "../tools.js";
import { screensOf } from "./screens.js";
import { waker } from "./waker.js";

/** It has no `findProcess`: its hooks may be run by a background server, which outlives the session. */
export const codex: Adapter = {
  read: (payload, env) => readEvents(payload, toolOf(payload, env)),
  write: writeReply,
  hearsContext: ({ kind }) => kind !== "end",
  callsInTurn: false,
  waker,
  findScreen({ cwd }) {
    const screens = screensOf(text(cwd) ?? ".");
    return screens.length === 1 ? screens[0] : undefined;
  },
  sharesProcess: true,
  identity: {
    variables: ["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    ids: (env) => [env.CODEX_SESSION_ID, env.CODEX_THREAD_ID],
    showsSubAgents: true,
    isProcess: ({ name }) => name.startsWith("codex"),
  },
};

function toolOf(payload: Fields, env: NodeJS.ProcessEnv): Tool | undefined {
  if (payload.tool_target_is_remote === true) return undefined;
  const [tool, input] = [toolNamed(payload.tool_name), fields(payload.tool_input)];
  switch (payload.tool_name) {
    case "apply_patch":
      return tool.patch(input.command);
    case "Bash":
      return tool.shell(input.command, loginDialect(env.SHELL, "powershell"), { folder: input.workdir });
    default:
      return undefined;
  }
}
