/**
 * Work outlives a session. A session continues one of the same program that ended in its process, as with `/clear`, or
 * in its terminal a short while ago. The earlier session's uncommitted changes then count as its own.
 */
import { withParents } from "../core/actors.js";
import type { Repository } from "../git/repository.js";
import { type AgentRecord, endedAgents, liveAgents, readAgent, stateAmong } from "./agents.js";

const SAME_TERMINAL_MS = 10 * 60_000;
const MOST_CONTINUED = 100;

/** For a session that starts, or is resumed, and whose process and terminal are noted. */
export function noteContinued(repository: Repository, agent: AgentRecord, now: number): void {
  if (!programOf(agent.actor) || !(agent.process || agent.terminal)) return;
  const live = liveAgents(repository);
  const others = [...live, ...endedAgents(repository)].filter((other) => isSameProgram(agent, other));
  const ended = others.filter((other) => stateAmong(other, live, now) === "ended");
  const inProcess = ended.filter((other) => isSameProcess(agent, other));
  const inTerminal = ended.filter((other) => isSameTerminal(agent, other) && now - other.lastSeen <= SAME_TERMINAL_MS);
  // Where one process serves many sessions, as Codex's does, sharing it or its terminal does not make a successor.
  const nearby = inProcess.length === 0 ? inTerminal : agent.sharesProcess ? [] : inProcess;
  const [last] = nearby.sort((a, b) => b.lastSeen - a.lastSeen);
  if (!last || others.some((other) => !ended.includes(other) && continues(other, last))) return;
  const all = { ...agent.continues, ...last.continues, [last.actor]: last.startedAt };
  const earlier = Object.entries(all).filter(([actor]) => actor !== agent.actor);
  agent.continues = Object.fromEntries(earlier.slice(-MOST_CONTINUED));
}

/** The sessions that this one continues, oldest first. One that has been resumed since has its work back. */
export function earlierSessions(repository: Repository, actor: string): string[] {
  const agent = readAgent(repository, actor);
  return Object.keys(agent?.continues ?? {}).filter((name) => agent && stillContinues(repository, agent, name));
}

/** The session that has taken over the work of this author or of its parent, or else the author itself. */
export function heirOf(repository: Repository, author: string, live = liveAgents(repository)): string {
  const names = withParents(author);
  const heirs = live.filter((agent) => names.some((name) => stillContinues(repository, agent, name)));
  return heirs.sort((a, b) => b.startedAt - a.startedAt)[0]?.actor ?? author;
}

/**
 * Whether `other` may be the caller's own session before a restart, though nothing proves it. A process that serves many
 * sessions reports their end late or never, so there it is enough that `other` has been idle since the caller started.
 */
export function mayHaveBeen(repository: Repository, caller: string, other: string): boolean {
  const [agent, earlier] = [readAgent(repository, caller), readAgent(repository, other)];
  if (!agent || !earlier || !isSameProgram(agent, earlier) || heirOf(repository, other) !== other) return false;
  const state = stateAmong(earlier, liveAgents(repository), Date.now());
  if (state === "ended") return earlier.startedAt <= agent.startedAt;
  const isServedAlike = agent.sharesProcess === true && agent.process?.pid === earlier.process?.pid;
  return isServedAlike && state === "idle" && earlier.lastSeen <= agent.startedAt;
}

function continues(agent: AgentRecord, earlier: AgentRecord): boolean {
  return agent.continues?.[earlier.actor] === earlier.startedAt;
}

/** False once the earlier session has been resumed. True if its files have expired, since its changes may outlast them. */
function stillContinues(repository: Repository, agent: AgentRecord, name: string): boolean {
  if (!Object.hasOwn(agent.continues ?? {}, name)) return false;
  const earlier = readAgent(repository, name);
  return !earlier || continues(agent, earlier);
}

/** `claude` for `claude:k3x9qa`. A sub-agent is no session, and has none. */
function programOf(actor: string): string | undefined {
  return /^(.+):[^/]+$/.exec(actor)?.[1];
}

function isSameProgram(agent: AgentRecord, other: AgentRecord): boolean {
  const program = programOf(agent.actor);
  return program !== undefined && other.actor !== agent.actor && programOf(other.actor) === program;
}

function isSameProcess({ process }: AgentRecord, other: AgentRecord): boolean {
  return process !== undefined && process.pid === other.process?.pid && process.started === other.process.started;
}

function isSameTerminal({ terminal, tmuxServer }: AgentRecord, other: AgentRecord): boolean {
  return terminal !== undefined && terminal === other.terminal && tmuxServer === other.tmuxServer;
}
