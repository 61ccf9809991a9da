/**
 * OpenCode has no command hooks. Its plugin spawns `kiwi hook opencode`, writes a message to its stdin as JSON, and
 * reads an answer from its stdout. If that fails in any way, the plugin must let the tool run.
 */

interface Call {
  tool: string;
  sessionID: string;
  callID: string;
}

export type PluginMessage = {
  /** The plugin's `directory`. */
  directory: string;
  /** OpenCode's process. */
  pid: number;
  /** For a sub-agent's session: the ids of the sessions above it, outermost first, from `info.parentID`. */
  parents?: string[];
  /** The plugin acts on `sleeps`. */
  wakes?: true;
} & (
  | { hook: "chat.message"; sessionID: string; prompt?: string }
  | { hook: "tool.execute.before"; input: Call; output: { args: object } }
  /** `failure` is the output of a command that failed. */
  | { hook: "tool.execute.after"; input: Call & { args: object }; failure?: string }
  /** A tool that fails has no after-hook. */
  | { hook: "tool.failed"; input: Call }
  | { hook: "shell.env"; sessionID?: string }
  /** With the fields of the event. */
  | { hook: "event"; type: string; properties: { sessionID?: string; info?: { id: string; parentID?: string } } }
  /** `sessions` are the outermost sessions that the plugin has seen. They end, and their sub-agents with them. */
  | { hook: "dispose"; sessions: string[] }
);

/** Always one JSON object. `{}` means carry on. */
export interface PluginAnswer {
  /** Throw an error with this text. */
  deny?: string;
  /** Show this to the person. */
  warning?: string;
  /** For the model: with a tool's result, or else as part of its system prompt. */
  context?: string;
  /** Send the same message to `kiwi hook opencode --wake`, and wait for as long as that takes. */
  sleeps?: true;
  /** From that: prompt the session with this text. */
  wake?: string;
  /** Merge into `output.args`, in place. */
  args?: Record<string, string>;
  /** Merge into the `env` of `shell.env`. It is the same for the whole of a session, so the plugin may keep it. */
  env?: Record<string, string>;
}
