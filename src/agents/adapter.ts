/** An adapter translates one agent's hook payloads into events, and answers into its format. It decides nothing. */
import type { Action, Answer, Attendance } from "../hooks/events.js";
import type { Process, ProcessId } from "../workspace/processes.js";

export interface Adapter {
  /** None for a payload that is of no concern, or is not understood. */
  read(payload: Fields, env: NodeJS.ProcessEnv): HookEvent[];
  /** What to print as JSON, if anything. */
  write(reply: Reply, payload: Fields): object | undefined;
  /** Whether `context` reaches the model from the hook of this action. */
  hearsContext(action: Action, payload: Fields): boolean;
  /** Whether the reply can show the person a message. By default, where it can give the model one. */
  reachesPerson?(action: Action, payload: Fields): boolean;
  /** Whether the agent finishes each tool call before it starts the next. */
  callsInTurn: boolean;
  /** From a hook: the agent's own process, if that ends when the session does. */
  findProcess?(payload: Fields, env: NodeJS.ProcessEnv): ProcessId | undefined;
  /** For an agent without `findProcess`: the process that shows the session in a terminal, if that is certain. */
  findScreen?(payload: Fields): ProcessId | undefined;
  /** One process serves many of its sessions. */
  sharesProcess?: true;
  /** For an agent that can be woken between turns. */
  waker?: Waker;
  /** For an agent that also runs the hooks that are set up for Claude Code. */
  borrower?: Borrower;
  identity: Traces;
}

export interface HookEvent {
  /** The session's id, then those of the sub-agents that lead down to the caller. */
  ids: string[];
  /** What relative paths start from. */
  cwd: string;
  /** Where the session was started, if `cwd` can wander from there. */
  home?: string;
  action: Action;
}

export interface Reply extends Answer {
  /** To be set as the `actor` argument of a call of one of kiwi's MCP tools. */
  actor?: string;
}

/** `kiwi hook AGENT --wake` is sent the end of a turn, and waits until the agent's lines are free. */
export interface Waker {
  /** Never for a headless run, which must be left to end. */
  canWake(payload: Fields, env: NodeJS.ProcessEnv): boolean;
  /** False if the agent's settings are from a kiwi that woke nobody. */
  isSetUp?(env: NodeJS.ProcessEnv): boolean;
  /** Starts the waiter, for an agent whose settings cannot. */
  start?(payload: Fields, env: NodeJS.ProcessEnv): Promise<void>;
  /** For an agent whose hooks show late, or never, that the person has left a session. The result is asked at each poll. */
  watch?(payload: Fields, env: NodeJS.ProcessEnv): () => Attendance;
  wake(message: string, payload: Fields, env: NodeJS.ProcessEnv): Outcome;
}

/** `output` is for the agent to read. `warning` goes to stderr, which is all that some agents show. */
export interface Outcome {
  output?: object;
  warning?: string;
  status?: number;
}

export interface Borrower {
  /** Whether a payload that came to Claude Code's hook is this agent's. */
  sent(payload: Fields): boolean;
  /** Whether the agent's own hook gets the same event, which must then be judged only there. */
  hasOwnHook(payload: Fields, env: NodeJS.ProcessEnv): boolean;
}

/** How a shell command or an MCP server can tell that this agent runs it. */
export interface Traces {
  /** The agent has left its mark in the environment if any of these is set. */
  variables: string[];
  /** As in `HookEvent`. */
  ids(env: NodeJS.ProcessEnv): (string | undefined)[];
  /** False where a sub-agent's environment is the same as its parent's. */
  showsSubAgents: boolean;
  isProcess(ancestor: Process, env: NodeJS.ProcessEnv): boolean;
  /** For an agent whose process runs one session at a time. */
  sessionPid?(env: NodeJS.ProcessEnv): number;
}

/** A JSON object of which nothing can be assumed. */
export type Fields = Record<string, unknown>;

export function fields(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function text(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function texts(value: unknown): string[] {
  return list(value).flatMap((item) => text(item) ?? []);
}
