import { join } from "node:path";
import { WAKES_WITHIN_MS } from "../../sessions/needs.js";
import { settingsIn, valueAt } from "../../setup/formats/format.js";
import { extraIn, json } from "../../setup/formats/json.js";
import { hookCommand, hooksEdit, waiterCommand } from "../../setup/hook-settings.js";
import {
  type CommandHooks,
  events,
  HOOK_TIMEOUT_SECONDS,
  homeOf,
  type Profile,
  serverCommand,
  serverEdit,
} from "../../setup/profile.js";
import { type Project, shown } from "../../setup/project.js";
import { OWN_TOOLS } from "../tools.js";
import { CLAUDE_HOOKS } from "./waker.js";

const WRITERS = "Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor";

export const HOOKS: CommandHooks = {
  before: { event: "PreToolUse", matcher: `^(${WRITERS}|${OWN_TOOLS})$` },
  after: { event: "PostToolUse", matcher: `^(${WRITERS}|Read)$` },
  others: [
    { event: "PostToolUseFailure", matcher: `^(${WRITERS})$` },
    ...events("SessionStart", "SubagentStart", "UserPromptSubmit"),
    ...events("Stop", "StopFailure", "Interrupt", "SubagentStop", "SessionEnd"),
    { event: "PermissionRequest", isOptional: true },
  ],
  shell: () => "sh",
  writes: (file_path) => ({ Write: { file_path, content: "" }, Edit: { file_path, old_string: "a", new_string: "b" } }),
  shellTool: "Bash",
  sessionKey: "session_id",
  reasonOfRefusal: (answer) =>
    valueAt(answer, ["hookSpecificOutput", "permissionDecision"]) === "deny" &&
    valueAt(answer, ["hookSpecificOutput", "permissionDecisionReason"]),
  timeUnit: 1,
};

export const claude: Profile = {
  title: "Claude Code",
  signs: { project: [".claude", "CLAUDE.md"], home: [".claude"] },
  hooks: HOOKS,

  patches(project) {
    // Hooks run wherever the agent's shell has moved to, which may be outside the repository.
    const before = 'cd "$CLAUDE_PROJECT_DIR"; ';
    const command = hookCommand(project, "claude", " || true", before);
    const hooks = [{ type: "command", command, timeout: HOOK_TIMEOUT_SECONDS }];
    const waiter = {
      type: "command",
      command: waiterCommand(project, "claude", before),
      timeout: WAKES_WITHIN_MS / 1000 + 60,
      asyncRewake: true,
      // Without these, the screen and the model are told of an error in a hook.
      rewakeSummary: "kiwi: the lines that were refused are free now",
      rewakeMessage: "From",
    };
    const atStop = project.platform === "win32" ? hooks : [...hooks, waiter];
    return [
      {
        file: join(project.main, CLAUDE_HOOKS),
        purpose: "hooks for Claude Code",
        ...hooksEdit("claude", HOOKS, ({ event, matcher }) => ({ matcher, hooks: event === "Stop" ? atStop : hooks })),
      },
      {
        file: join(project.root, ".mcp.json"),
        purpose: "MCP server for Claude Code",
        ...serverEdit(json, "mcpServers", serverCommand(project)),
      },
    ];
  },

  // Claude Code rewrites the file of the user's MCP servers all the time, so only it can add one safely.
  global: {
    files: (project) => [userFileOf(project)],
    approvals: ["add kiwi's optional MCP tools with claude mcp add --scope user kiwi -- kiwi mcp"],
  },

  approvals: ["trust this folder and accept the MCP server kiwi when it asks"],

  flawIn: (text) => extraIn(text, ["comments", "trailing commas"]),

  obstacles(project) {
    const user = userFileOf(project);
    const strongestFirst = [join(project.main, CLAUDE_HOOKS), join(project.root, ".claude/settings.json"), user];
    const switchIn = (file: string): unknown => valueAt(settingsIn(json, file), ["disableAllHooks"]);
    const deciding = strongestFirst.find((file) => switchIn(file) !== undefined);
    return deciding && switchIn(deciding)
      ? [`hooks are off. Remove disableAllHooks from ${shown(project, deciding)}`]
      : [];
  },
};

function userFileOf(project: Project): string {
  return join(project.env.CLAUDE_CONFIG_DIR || homeOf(project, ".claude"), "settings.json");
}
