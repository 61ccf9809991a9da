/** Finds the coding agent that runs this process, from what each puts in the environment. */

import { geminiSessionOf } from "../gemini/process.js";
import type { Agent } from "../wiring.js";
import { type Ancestor, ancestors } from "./ancestors.js";
import type { AgentSession } from "./names.js";

/** Set by the hook for OpenCode's shell commands: session ids, outermost first, joined by `/`. */
export const OPENCODE_SESSION = "KIWI_OPENCODE_SESSION";

export interface RunningAgent extends AgentSession {
  /** False where a sub-agent's environment is the same as its parent's. */
  showsSubAgents: boolean;
}

interface Trace {
  agent: Agent;
  /** The agent has left its mark in the environment if any of these is set. */
  variables: string[];
  ids(env: NodeJS.ProcessEnv): (string | undefined)[];
  showsSubAgents: boolean;
  isProcess(ancestor: Ancestor, env: NodeJS.ProcessEnv): boolean;
}

/** Codex is first because its sandbox hides the processes above a command, so that nothing else can be found there. */
const TRACES: Trace[] = [
  {
    agent: "codex",
    variables: ["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    ids: (env) => [env.CODEX_SESSION_ID, env.CODEX_THREAD_ID],
    showsSubAgents: true,
    isProcess: ({ name }) => name.startsWith("codex"),
  },
  {
    agent: "cursor",
    variables: ["CURSOR_CONVERSATION_ID"],
    ids: (env) => [env.CURSOR_CONVERSATION_ID],
    showsSubAgents: true,
    isProcess: ({ name }) => /^cursor/i.test(name),
  },
  {
    agent: "opencode",
    variables: [OPENCODE_SESSION, "OPENCODE_PID"],
    ids: (env) => env[OPENCODE_SESSION]?.split("/") ?? [env.OPENCODE_PID],
    showsSubAgents: true,
    isProcess: ({ pid }, env) => String(pid) === env.OPENCODE_PID,
  },
  {
    agent: "gemini",
    variables: ["GEMINI_CLI"],
    ids: () => [[...ancestors()].map(geminiSessionOf).find(Boolean)],
    showsSubAgents: false,
    isProcess: (ancestor) => geminiSessionOf(ancestor) !== undefined,
  },
  {
    agent: "claude",
    variables: ["CLAUDE_CODE_SESSION_ID"],
    ids: (env) => [env.CLAUDE_CODE_SESSION_ID],
    showsSubAgents: false,
    isProcess: ({ pid }, env) => String(pid) === env.CLAUDE_PID,
  },
];

export function runningAgent(env: NodeJS.ProcessEnv): RunningAgent | undefined {
  const present = TRACES.filter(({ variables }) => variables.some((name) => env[name]?.trim()));
  const trace = (present.length > 1 && innermost(present, env)) || present[0];
  if (!trace) return undefined;
  const ids = new Set(trace.ids(env).flatMap((id) => id?.trim() || []));
  return { agent: trace.agent, ids: [...ids], showsSubAgents: trace.showsSubAgents };
}

/** An agent that was started from another's shell inherits that one's variables. The nearest process decides. */
function innermost(traces: Trace[], env: NodeJS.ProcessEnv): Trace | undefined {
  for (const ancestor of ancestors()) {
    const trace = traces.find(({ isProcess }) => isProcess(ancestor, env));
    if (trace) return trace;
  }
  return undefined;
}
