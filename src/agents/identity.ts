import { userInfo } from "node:os";
import { actorName, type Caller, isAtOrBelow } from "../core/actors.js";
import { repositoryAround } from "../git/repository.js";
import { listAgents, runsIn } from "../sessions/agents.js";
import { agentCalls } from "../sessions/calls.js";
import { ancestors } from "../workspace/processes.js";
import { type AgentSession, nameOf, nameUnder } from "./names.js";
import { ADAPTERS, AGENTS, type AgentKind } from "./registry.js";

/** Who is running a command. */
export interface Identity extends Caller {
  /** A coding agent runs the command, under whatever name. */
  isAgent: boolean;
  /** The whole name was given by `--actor` or `KIWI_ACTOR`. */
  isNamed: boolean;
}

export interface RunningAgent extends AgentSession {
  /** False where a sub-agent's environment is the same as its parent's. */
  showsSubAgents: boolean;
}

/** `--actor`, else the coding agent (as a sub-agent of `KIWI_ACTOR`), else `KIWI_ACTOR`, else the login. */
export function identify(env: NodeJS.ProcessEnv, actorFlag?: string): Identity {
  const agent = runningAgent(env);
  const named = actorFlag ?? actorIn(env);
  if (!agent || actorFlag !== undefined) {
    const actor = actorName(actorFlag ?? personName(env));
    return { actor, isAgent: agent !== undefined, isNamed: named !== undefined };
  }
  const actor = actorName(nameUnder(named, sessionName(agent, env)));
  const isNamed = actor === named;
  if (agent.showsSubAgents || isNamed) return { actor, isAgent: true, isNamed };
  const runner = agent.ids.length > 0 ? subAgentRunning(actor) : sessionRunning(actor.replace(/unnamed$/, ""));
  return { actor: runner ?? actor, asFamily: runner ? undefined : true, isAgent: true, isNamed };
}

/** The shell of a forked session has its parent's id. Hooks know the true one, and have noted each session's process. */
function sessionName(session: AgentSession, env: NodeJS.ProcessEnv): string {
  const pid = ADAPTERS[session.agent].identity.sessionPid?.(env);
  const repository = pid ? repositoryAround(process.cwd()) : undefined;
  const inProcess = (repository ? listAgents(repository, Date.now()) : [])
    .filter((agent) => runsIn(agent, pid))
    .map(({ actor }) => ({ actor: actor.slice(actor.lastIndexOf("/") + 1) }))
    .filter(({ actor }) => actor.startsWith(`${session.agent}:`));
  return theOnly(inProcess) ?? nameOf(session);
}

/** A sub-agent's shell may look like its parent's, but its hook has noted the command that it is running. */
function subAgentRunning(parent: string): string | undefined {
  const runner = likeliestRunner(commandsUnderWay((actor) => isAtOrBelow(actor, parent)));
  return runner === parent ? undefined : runner;
}

/** The same for a shell that shows only the kind of agent. */
function sessionRunning(prefix: string): string | undefined {
  const commands = commandsUnderWay((actor) => actor.startsWith(prefix));
  return theOnly(commands) ?? likeliestRunner(commands);
}

interface RunningCommand {
  actor: string;
  command: string;
}

function commandsUnderWay(isCandidate: (actor: string) => boolean): RunningCommand[] {
  const repository = repositoryAround(process.cwd());
  const calls = repository ? agentCalls(repository) : [];
  return calls.flatMap(({ actor, command }) => (command && isCandidate(actor) ? { actor, command } : []));
}

/** Whose command calls kiwi most nearly as this process was called. */
function likeliestRunner(commands: RunningCommand[]): string | undefined {
  const args = process.argv.slice(2);
  const needed = ["kiwi", args.find((arg) => !arg.startsWith("-")) ?? "kiwi"];
  const matches = commands
    .filter(({ command }) => needed.every((word) => command.split(/[\s;&|()'"/\\]+/).includes(word)))
    .map(({ actor, command }) => ({ actor, score: args.filter((arg) => command.includes(arg)).length }));
  const best = Math.max(...matches.map(({ score }) => score));
  return theOnly(matches.filter(({ score }) => score === best));
}

function theOnly(candidates: { actor: string }[]): string | undefined {
  const [first, ...others] = new Set(candidates.map(({ actor }) => actor));
  return others.length === 0 ? first : undefined;
}

/** The coding agent that runs this process, from what each puts in the environment. */
export function runningAgent(env: NodeJS.ProcessEnv): RunningAgent | undefined {
  const present = AGENTS.filter((agent) => ADAPTERS[agent].identity.variables.some((name) => env[name]?.trim()));
  const agent = present.length > 1 ? innermost(present, env) : present[0];
  if (!agent) return undefined;
  const { ids, showsSubAgents } = ADAPTERS[agent].identity;
  return { agent, ids: [...new Set(ids(env).flatMap((id) => id?.trim() || []))], showsSubAgents };
}

/** An agent that was started from another's shell inherits that one's variables. The nearest process decides. */
function innermost(agents: AgentKind[], env: NodeJS.ProcessEnv): AgentKind | undefined {
  for (const ancestor of ancestors()) {
    const agent = agents.find((each) => ADAPTERS[each].identity.isProcess(ancestor, env));
    if (agent) return agent;
  }
  // Codex's sandbox hides the processes above a command.
  return agents.includes("codex") ? "codex" : agents.at(-1);
}

export function actorIn(env: NodeJS.ProcessEnv): string | undefined {
  return env.KIWI_ACTOR?.trim() || undefined;
}

/** The name of the person at this machine, even if a coding agent runs the process for them. */
export function personName(env: NodeJS.ProcessEnv): string {
  return actorIn(env) ?? `user:${login(env)}`;
}

function login(env: NodeJS.ProcessEnv): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return env.USER ?? String(process.getuid?.());
  }
}
