import { join } from "node:path";
import { settingsIn, valueAt } from "../../setup/formats/format.js";
import { json } from "../../setup/formats/json.js";
import { hookCommand, hooksEdit, portableCommand, VERSION_1 } from "../../setup/hook-settings.js";
import { both } from "../../setup/patch.js";
import {
  type CommandHooks,
  events,
  HOOK_TIMEOUT_SECONDS,
  type Profile,
  serverCommand,
  serverEdit,
} from "../../setup/profile.js";
import { shown } from "../../setup/project.js";
import { HOOKS as CLAUDE } from "../claude/settings.js";
import { OWN_TOOLS } from "../tools.js";
import { COPILOT_HOOKS, userHooks } from "./adapter.js";

const WRITERS = "Edit|Write|Bash";

const HOOKS: CommandHooks = {
  ...CLAUDE,
  before: { event: "PreToolUse", matcher: `^(${WRITERS}|${OWN_TOOLS})$` },
  after: { event: "PostToolUse", matcher: `^(${WRITERS}|Read)$` },
  others: [
    { event: "PostToolUseFailure", matcher: `^(${WRITERS})$` },
    ...events("SessionStart", "SubagentStart", "UserPromptSubmit", "Stop", "SubagentStop", "SessionEnd"),
  ],
  shell: () => "bash",
  writes: (path) => ({ Write: { path, file_text: "" }, Edit: { path, old_str: "a", new_str: "b" } }),
};

export const copilot: Profile = {
  title: "Copilot CLI",
  signs: { project: [".github/copilot"], home: [".copilot/config.json"] },
  hooks: HOOKS,

  patches(project) {
    // A hook that fails blocks the tool.
    const bash = hookCommand({ ...project, platform: "linux" }, "copilot");
    const powershell = portableCommand(project, "copilot");
    const hooks = hooksEdit("copilot", HOOKS, ({ matcher }) => ({
      type: "command",
      matcher,
      bash,
      powershell,
      timeoutSec: HOOK_TIMEOUT_SECONDS,
    }));
    return [
      { file: join(project.root, COPILOT_HOOKS), purpose: "hooks for Copilot CLI", ...both(VERSION_1, hooks) },
      {
        file: join(project.root, ".github/mcp.json"),
        purpose: "MCP server for Copilot CLI",
        ...serverEdit(json, "mcpServers", serverCommand(project)),
      },
    ];
  },

  global: { files: ({ env }) => [userHooks(env), join(userHooks(env), "../../mcp-config.json")], approvals: [] },

  approvals: ["trust this folder when it asks"],

  obstacles(project) {
    const files = [COPILOT_HOOKS, ".github/copilot/settings.json", ".github/copilot/settings.local.json"];
    return files
      .map((file) => join(project.root, file))
      .filter((file) => valueAt(settingsIn(json, file), ["disableAllHooks"]) === true)
      .map((file) => `hooks are off. Remove disableAllHooks from ${shown(project, file)}`);
  },
};
