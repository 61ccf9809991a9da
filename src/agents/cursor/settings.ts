import { join } from "node:path";
import { valueAt } from "../../setup/formats/format.js";
import { json } from "../../setup/formats/json.js";
import { hookCommand, hooksEdit, VERSION_1 } from "../../setup/hook-settings.js";
import { both } from "../../setup/patch.js";
import {
  type CommandHooks,
  events,
  HOOK_TIMEOUT_SECONDS,
  homeOf,
  MCP_ENVIRONMENT,
  type Profile,
  serverCommand,
  serverEdit,
} from "../../setup/profile.js";
import { OWN_TOOLS } from "../tools.js";
import { CURSOR_HOOKS } from "./adapter.js";

const WRITERS = "Write|Delete|Shell";

const HOOKS: CommandHooks = {
  before: { event: "preToolUse", matcher: `^(${WRITERS}|${OWN_TOOLS})$` },
  after: { event: "postToolUse", matcher: `^(${WRITERS}|Read)$` },
  others: [
    { event: "postToolUseFailure", matcher: `^(${WRITERS})$` },
    ...events("sessionStart", "beforeSubmitPrompt", "subagentStart", "subagentStop", "stop", "sessionEnd"),
  ],
  shell: (env) => env.SHELL ?? "sh",
  writes: (file_path) => ({ Write: { file_path, content: "" } }),
  shellTool: "Shell",
  sessionKey: "conversation_id",
  reasonOfRefusal: (answer) => valueAt(answer, ["permission"]) === "deny" && valueAt(answer, ["agent_message"]),
  timeUnit: 1,
};

/** From Cursor's documentation and from reports of its users. None of it has been run against Cursor. */
export const cursor: Profile = {
  title: "Cursor",
  signs: { project: [".cursor", ".cursorrules"], home: [] },
  hooks: HOOKS,
  isUntested: true,

  patches(project) {
    // Cursor is said to take an empty answer for a refusal.
    const command = hookCommand(project, "cursor", ` || echo '{"permission":"allow"}'`);
    const hooks = hooksEdit("cursor", HOOKS, ({ matcher }) => ({ command, matcher, timeout: HOOK_TIMEOUT_SECONDS }));
    const env = Object.fromEntries(
      MCP_ENVIRONMENT.map((name) => [name, `\${${name === "KIWI_ROOT" ? "workspaceFolder" : `env:${name}`}}`]),
    );
    return [
      { file: join(project.root, CURSOR_HOOKS), purpose: "hooks for Cursor", ...both(VERSION_1, hooks) },
      {
        file: join(project.root, ".cursor/mcp.json"),
        purpose: "MCP server for Cursor",
        ...serverEdit(json, "mcpServers", { ...serverCommand(project), env }),
      },
    ];
  },

  global: {
    files: (project) => [homeOf(project, CURSOR_HOOKS), homeOf(project, ".cursor/mcp.json")],
    approvals: ["enable the MCP server kiwi. kiwi was never run with Cursor: see that it refuses a held file"],
  },

  approvals: [
    "trust this workspace and enable the MCP server kiwi. kiwi was never run with Cursor: see that it refuses a held file",
  ],
};
