/** An adapter translates one agent's hook payloads into events, and answers into its format. It decides nothing. */
import type { Ending } from "../edits/gate/commands.js";
import type { AgentSession } from "./identity/names.js";

export type Action =
  | { kind: "start" }
  | { kind: "end"; of: Ending }
  /** `whole`: the file's content is replaced. `searches`: the tool looks for a relative path that does not exist. */
  | { kind: "edit"; path: string; whole: boolean; searches?: boolean }
  | { kind: "remove"; path: string }
  | { kind: "patch"; text: string }
  | { kind: "shell"; command: string; folder?: string }
  /** A call of one of kiwi's own MCP tools, which needs to know who makes it. */
  | { kind: "own-tool" };

export interface HookEvent {
  session: AgentSession;
  /** What relative paths start from. */
  cwd: string;
  /** Where the session was started, if `cwd` can wander from there. */
  home?: string;
  action: Action;
}

/** An empty answer lets the agent carry on as if there were no hook. */
export interface Answer {
  /** Stops the tool call, and tells the model why. */
  deny?: string;
  /** For the model. */
  context?: string;
  /** For the person. */
  warning?: string;
  /** To be set as the tool call's `actor` argument. */
  actor?: string;
}

export interface Adapter {
  /** Whether `context` reaches the model from the hook before a tool. */
  hearsBeforeTools: boolean;
  /** None for a payload that is of no concern, or is not understood. */
  read(payload: Fields, env: NodeJS.ProcessEnv): HookEvent[];
  /** What to print as JSON, if anything. */
  write(answer: Answer, payload: Fields): object | undefined;
}

/** A JSON object of which nothing can be assumed. */
export type Fields = Record<string, unknown>;

export function fields(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function text(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function texts(value: unknown): string[] {
  return Array.isArray(value) ? value.flatMap((item) => text(item) ?? []) : [];
}
