import { expect } from "vitest";
import { runHook } from "../../src/agents/hook.js";
import { nameOf } from "../../src/agents/names.js";
import { AGENTS, type AgentKind } from "../../src/agents/registry.js";
import type { Tool } from "../../src/hooks/events.js";
import { type Call, PAYLOADS, recorded, type Session } from "./payloads.js";
import { kiwi } from "./processes.js";
import { cleanEnv, scratch } from "./scratch.js";

export { AGENTS, recorded };

/** Runs a real hook process, and reads its answer as that agent would. */
export async function hook(agent: string, payload: unknown, cwd: string, env = {}, named = agent) {
  const input = typeof payload === "string" ? payload : JSON.stringify(payload);
  const { status, stdout, stderr } = await kiwi(["hook", named], { cwd, env, input });
  expect(status).toBe(0);
  return heard(agent, stdout, stderr);
}

/** The same without a process, which is ten times quicker. */
export async function hookInProcess(agent: string, payload: unknown, _cwd: string, env = {}, named = agent) {
  const { output, warning = "" } = await runHook(named as AgentKind, JSON.stringify(payload), cleanEnv(env));
  return heard(agent, output ? JSON.stringify(output) : "", warning);
}

function heard(agent: string, stdout: string, stderr: string) {
  const output = stdout ? JSON.parse(stdout) : {};
  const said = PAYLOADS[agent as AgentKind].hear(output);
  return { stdout, stderr, output, deny: said.deny, context: said.context, warning: said.warning };
}

export type Heard = ReturnType<typeof heard>;

export interface AgentOptions {
  sub?: string;
  env?: object;
  /** The agent's process. */
  pid?: number;
  inProcess?: boolean;
  /** The agent whose hook it runs, if not its own. */
  hookOf?: AgentKind;
}

let calls = 0;

/** One session of a coding agent, as its hooks show it. Where the agent has no such event, nothing is sent. */
export function agentIn(cwd: string, agent: AgentKind, id: string, options: AgentOptions = {}) {
  const { sub, pid, inProcess } = options;
  const env = { TMPDIR: scratch(), ...(agent === "claude" && pid && { CLAUDE_PID: String(pid) }), ...options.env };
  const session: Session = { cwd, id, sub, pid };
  const payloads = PAYLOADS[agent];
  const send = async (payload: unknown): Promise<Heard> =>
    payload === undefined
      ? heard(agent, "", "")
      : (inProcess ? hookInProcess : hook)(agent, payload, cwd, env, options.hookOf);
  const callOf = (tool: Tool, callId = `call_${++calls}`): Call => ({ tool, callId });
  const before = (tool: Tool, callId?: string) => send(payloads.before(session, callOf(tool, callId)));
  const after = (tool: Tool, callId?: string, { failed = false } = {}) =>
    send((failed ? payloads.failed : payloads.after)(session, callOf(tool, callId)));
  return {
    name: nameOf({ agent, ids: sub ? [id, sub] : [id] }),
    env,
    /** What its shell commands find in their environment. */
    shellEnv: { ...env, ...payloads.shellEnv(session) },
    send,
    subAgent: (subId: string) => agentIn(cwd, agent, id, { ...options, sub: subId, env }),
    start: () => send(payloads.start(session)),
    turn: (prompt = "go") => send(payloads.turn(session, prompt)),
    /** `running` lists the commands that go on in the background. */
    stop: (running: string[] = []) => send(payloads.stop(session, running)),
    /** The turn ends in an API error. */
    fail: () => send(payloads.fail?.(session)),
    interrupt: () => send(payloads.interrupt?.(session)),
    quit: () => send(payloads.quit(session)),
    backgroundEnded: (callId: string) => send(payloads.backgroundEnded?.(session, callId)),
    before,
    after,
    /** A whole call: `work` stands for the tool, and runs unless the call is refused. */
    async use(tool: Tool, work: () => unknown = () => {}) {
      const { callId } = callOf(tool);
      const first = await before(tool, callId);
      if (first.deny) return first;
      await work();
      const second = await after(tool, callId);
      const both = (key: "context" | "warning") => [first[key], second[key]].filter(Boolean).join("\n") || undefined;
      return { ...second, context: both("context"), warning: both("warning") };
    },
    // Only the hook before the tool.
    edit: (path: string) => before({ kind: "edit", path, replacements: [{ old: "old", new: "new" }] }),
    write: (path: string) => before({ kind: "write", path, content: "x\n" }),
    shell: (command: string) => before({ kind: "shell", command }),
  };
}

export async function claimsIn(cwd: string, env = {}): Promise<any[]> {
  return JSON.parse((await kiwi(["ls", "--json"], { cwd, env })).stdout).claims;
}

/** Each live claim as `path holder`. */
export async function holders(cwd: string, env = {}) {
  return (await claimsIn(cwd, env)).map((claim) => `${claim.path} ${claim.claimed_by}`).sort();
}
