/** What each coding agent must be set up to send to `kiwi hook AGENT`. Plain data, for `kiwi init` and `kiwi doctor`. */

export const AGENTS = ["claude", "codex", "gemini", "opencode", "cursor"] as const;

export type Agent = (typeof AGENTS)[number];

export interface HookEntry {
  /** In the agent's own spelling. */
  event: string;
  /** A regular expression for the tools that matter. Only the event before a tool has one. */
  matcher?: string;
}

/** kiwi's MCP tools that take an `actor`, after whatever prefix an agent gives them. The hook fills it in. */
const OWN_TOOLS = ".*(kiwi_claim|kiwi_release|kiwi_check|mesh_ticket_begin)";

const events = (...names: string[]): HookEntry[] => names.map((event) => ({ event }));

export const HOOKS: Record<Exclude<Agent, "opencode">, HookEntry[]> = {
  claude: [
    { event: "PreToolUse", matcher: `^(Edit|Write|MultiEdit|NotebookEdit|Bash|${OWN_TOOLS})$` },
    ...events("SessionStart", "SubagentStart", "Stop", "Interrupt", "SubagentStop", "SessionEnd"),
  ],
  codex: [
    // Codex names the caller in every MCP call, so those need no hook.
    { event: "PreToolUse", matcher: "^(apply_patch|Bash)$" },
    ...events("SessionStart", "SubagentStart", "Stop", "Interrupt", "SubagentStop", "SessionEnd"),
  ],
  gemini: [
    { event: "BeforeTool", matcher: `^(write_file|replace|run_shell_command|${OWN_TOOLS})$` },
    ...events("SessionStart", "AfterAgent", "SessionEnd"),
  ],
  cursor: [
    { event: "preToolUse", matcher: `^(Write|Delete|Shell|${OWN_TOOLS})$` },
    ...events("sessionStart", "stop", "sessionEnd"),
  ],
};

/** What `kiwi mcp` must inherit to be the same actor on the same store as the hook. Codex passes on only what is listed. */
export const MCP_ENVIRONMENT = ["KIWI_ACTOR", "KIWI_ROOT", "KIWI_URL", "KIWI_TOKEN"];

/** The tools and events of OpenCode that its plugin must pass on. It passes on every `shell.env`, and `dispose`. */
export const OPENCODE = {
  tools: `^(edit|write|multiedit|apply_patch|patch|bash|${OWN_TOOLS})$`,
  events: ["session.created", "session.idle", "session.deleted"],
};

/**
 * OpenCode has no command hooks. Its plugin spawns `kiwi hook opencode`, writes one of these to its stdin as JSON, and
 * reads an `OpenCodeAnswer` from its stdout. If that fails in any way, the plugin must let the tool run.
 */
export type OpenCodeMessage = {
  /** The plugin's `directory`. */
  directory: string;
  /** For a sub-agent's session: the ids of the sessions above it, outermost first, from `info.parentID`. */
  parents?: string[];
} & (
  | { hook: "tool.execute.before"; input: { tool: string; sessionID: string }; output: { args: object } }
  /** With the fields of the hook's input. */
  | { hook: "shell.env"; sessionID?: string }
  /** With the fields of the event. */
  | { hook: "event"; type: string; properties: { sessionID?: string; info?: { id: string; parentID?: string } } }
  /** `sessions` are the outermost sessions that the plugin has seen. They end, and their sub-agents with them. */
  | { hook: "dispose"; sessions: string[] }
);

/** Always one JSON object. `{}` means carry on. */
export interface OpenCodeAnswer {
  /** Throw an error with this text. */
  deny?: string;
  /** Show this to the person. */
  warning?: string;
  /** For the model: after `session.created`, as part of its system prompt; before a tool, with that tool's result. */
  context?: string;
  /** Merge into `output.args`, in place. */
  args?: Record<string, string>;
  /** Merge into the `env` of `shell.env`. It is the same for the whole of a session, so the plugin may keep it. */
  env?: Record<string, string>;
}
