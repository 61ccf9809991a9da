import { join } from "node:path";
import { settingsIn } from "../../setup/formats/format.js";
import { json } from "../../setup/formats/json.js";
import { extraIn } from "../../setup/formats/json-extras.js";
import { valueAt } from "../../setup/formats/text.js";
import { hookCommand, hooksEdit } from "../../setup/hook-settings.js";
import { HOOK_TIMEOUT_SECONDS, homeOf, type Profile, serverCommand, serverEdit } from "../../setup/profile.js";
import { shown } from "../../setup/project.js";

/** Unlike `settings.json`, this one also counts when Claude Code starts in a subfolder or a linked worktree. */
export const CLAUDE_HOOKS = ".claude/settings.local.json";

export const claude: Profile = {
  title: "Claude Code",
  signs: { project: [".claude", "CLAUDE.md"], home: [".claude"] },

  patches(project) {
    // Hooks run wherever the agent's shell has moved to, which may be outside the repository.
    const command = hookCommand(project, "claude", " || true", 'cd "$CLAUDE_PROJECT_DIR"; ');
    const hooks = [{ type: "command", command, timeout: HOOK_TIMEOUT_SECONDS }];
    return [
      {
        file: join(project.main, CLAUDE_HOOKS),
        purpose: "hooks for Claude Code",
        ...hooksEdit("claude", ({ matcher }) => ({ matcher, hooks })),
      },
      {
        file: join(project.root, ".mcp.json"),
        purpose: "MCP server for Claude Code",
        ...serverEdit(json, "mcpServers", serverCommand(project)),
      },
    ];
  },

  approvals: ["trust this folder and accept the MCP server kiwi when it asks"],

  flawIn: (text) => extraIn(text, ["comments", "trailing commas"]),

  obstacles(project) {
    const user = join(project.env.CLAUDE_CONFIG_DIR ?? homeOf(project, ".claude"), "settings.json");
    const strongestFirst = [join(project.main, CLAUDE_HOOKS), join(project.root, ".claude/settings.json"), user];
    const switchIn = (file: string): unknown => valueAt(settingsIn(json, file), ["disableAllHooks"]);
    const deciding = strongestFirst.find((file) => switchIn(file) !== undefined);
    return deciding && switchIn(deciding)
      ? [`hooks are off. Remove disableAllHooks from ${shown(project, deciding)}`]
      : [];
  },
};
