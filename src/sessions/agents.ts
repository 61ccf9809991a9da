/**
 * The coding agents of one repository, as their hooks have shown them. Each has a folder in `kiwi/agents/live/` in the
 * git folder. It moves to `ended/` when the session is over, so that old sessions cost a hook nothing.
 */

import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt, parseJson } from "../attempt.js";
import { isSubAgentOf } from "../core/actors.js";
import { digest } from "../digest.js";
import { type Repository, repositoryAround } from "../git/repository.js";
import { Owner } from "../owner.js";
import { Lock } from "../record/lock.js";
import { noteWritten, readSmall, writeJson } from "../record/small-files.js";
import type { AgentState } from "../work/api.js";
import { ageMs, ancestors, findProcesses, folderOf, isGone, type ProcessId } from "../workspace/processes.js";
import { isWithin, namesIn, statOf } from "../workspace/stat.js";
import { agentCalls, type CallState, callState, type OpenCall } from "./calls.js";

const IDLE_AFTER_MS = 10 * 60_000;
/** An agent that gives no signal when it is killed counts as ended after this long without a hook. */
const ENDED_AFTER_MS = 24 * 3_600_000;
const KEPT_MS = 7 * 24 * 3_600_000;
const LOCK_SILENCE_MS = 1000;

/** The part of an open call that version 0.2 kept with its agent. */
type OlderCallPart = Pick<OpenCall, "command" | "detaches" | "maySwitch" | "background"> & {
  tops: string[];
  reflogs?: unknown;
  stashes?: string[];
};

/** A file that the agent was refused. */
export interface WantedFile {
  top: string;
  path: string;
  since: number;
  head?: string;
  /** Those whose lines or background commands were in the way. With none, a claim was. */
  authors: string[];
}

/** What is kept about one session or sub-agent. Files are named by their absolute paths. */
export interface AgentRecord {
  actor: string;
  /** Its name in claims, where a server's token has changed it. */
  holder?: string;
  startedAt: number;
  lastSeen: number;
  phase: "turn" | "between turns" | "ended";
  /** The copy that it last worked in. */
  top: string;
  /** The copy in which its first hook ran. */
  startedIn?: string;
  process?: ProcessId;
  /** Where the same session is open in further terminals. */
  otherProcesses?: ProcessId[];
  /** The pids of those of its processes that are in a turn. */
  inTurn?: number[];
  terminal?: string;
  /** Each tmux server numbers its panes from 0. */
  tmuxServer?: string;
  /** Its program serves many sessions from one process. */
  sharesProcess?: true;
  /** The earlier sessions whose work it has taken over, each with its `startedAt`. */
  continues?: Record<string, number>;
  /** Left by version 0.2, until the agent's next hook has moved them to the tables of open calls. */
  calls?: Record<string, OlderCallPart>;
  /** For each copy, the branch that it last knew. A detached `HEAD` is an empty name. */
  branches: Record<string, string>;
  /** For each file that it has read, the file's `ctimeMs` at the time. */
  reads: Record<string, number>;
  /** When it released each file, or with the key `*` all of them. */
  released: Record<string, number>;
  /** It is told when each of these is free. */
  queued: WantedFile[];
  /** Its latest permission prompt. It is open until the next hook. `view` is the `processView` of its own hook. */
  asked?: { at: number; isOpen: boolean; view?: string };
  /** When its turn ended by itself. Absent once it has been prompted or interrupted. */
  stoppedAt?: number;
  /** Since the person's latest prompt. */
  wasWoken?: true;
  /** When its automatic claims and its parent's were last renewed. Absent while there are none. */
  renewedAt?: number;
  /** Some automatic claims outlasted its last turn, for the sake of commands in the background. */
  keepsClaims?: boolean;
  /** A wait is under way: `on` the lines of these authors, and for the claims of `holders`. */
  waiting?: { since: number; until: number; process: ProcessId; on: string[]; holders?: string[] };
}

export interface Agent extends AgentRecord {
  state: AgentState;
}

/** The agents that are here, oldest first, and those of `also` that have ended. */
export function listAgents(repository: Repository, now: number, also: string[] = []): Agent[] {
  const live = liveAgents(repository);
  const others = [...new Set(also)].filter((actor) => !live.some((agent) => agent.actor === actor));
  return [...live, ...others.flatMap((actor) => readAgent(repository, actor) ?? [])]
    .map((agent): Agent => ({ ...agent, state: stateAmong(agent, live, now) }))
    .filter(({ state, actor }) => state !== "ended" || also.includes(actor))
    .sort((a, b) => a.startedAt - b.startedAt);
}

export function agentNamed(repository: Repository, actor: string, now: number): Agent | undefined {
  const agent = readAgent(repository, actor);
  return agent && { ...agent, state: stateAmong(agent, liveAgents(repository), now) };
}

/** An actor that no hook has shown counts as ended. */
export function stateOf(repository: Repository, actor: string, now: number): AgentState {
  return agentNamed(repository, actor, now)?.state ?? "ended";
}

/** The state of a call, by that of the agent whose hook opened it. */
export function stateOfCall(repository: Repository, call: OpenCall, now: number): CallState {
  return callState(call, { now, isGone, agent: call.byHook && agentNamed(repository, call.actor, now) });
}

/** A parent runs no hook while its sub-agents work, so their hooks, found in `live`, keep it working. */
export function stateAmong(agent: AgentRecord, live: AgentRecord[], now: number): AgentState {
  const { phase, waiting, lastSeen, actor } = agent;
  const isDead = agent.process && [agent.process, ...(agent.otherProcesses ?? [])].every(isGone);
  if (phase === "ended" || now - lastSeen > ENDED_AFTER_MS || isDead) return "ended";
  if (waiting && waiting.until > now && !isGone(waiting.process)) return "waiting";
  if (phase !== "turn") return "idle";
  const family = [agent, ...live.filter((other) => isSubAgentOf(other.actor, actor) && other.phase === "turn")];
  return family.some((each) => now - each.lastSeen <= IDLE_AFTER_MS || runsCommand(each)) ? "working" : "idle";
}

/** A command that the person declined or interrupted never reports its end, so its process is looked for. */
function runsCommand({ actor, top }: AgentRecord): boolean {
  const repository = repositoryAround(top);
  return !!repository && agentCalls(repository, actor).some((call) => !call.background && runnerOf(repository, call));
}

/** The process that runs a call's command. One that only looks the same, such as another's `sleep 47`, does not count. */
export function runnerOf(repository: Repository, { actor, command, since, top }: OpenCall): ProcessId | undefined {
  if (!command) return undefined;
  // A process's command line differs from the command: agents quote it again, and `a > b &` shows only as `a`.
  const [plain = ""] = command.split(/['"\\\n]/).sort((a, b) => b.length - a.length);
  const parts = command.split(/\d?[;&|<>()\n]/).map((part) => part.replace(/^\s*(?:nohup|setsid)\b|['"]/g, "").trim());
  const isPart = (commandLine: string): boolean => commandLine.includes(" ") && parts.includes(commandLine.trim());
  const isOwn = (found: ProcessId): boolean => {
    if (ageMs(found) > Date.now() - since) return false;
    const agents = liveAgents(repository);
    for (const { pid } of ancestors(found.pid)) {
      const starters = agents.filter((agent) => runsIn(agent, pid));
      if (starters.length > 0) return starters.some((agent) => agent.actor === actor);
    }
    // A detached process is no longer below its agent. It works in the copy, unless the command leads elsewhere.
    return isWithin(folderOf(found.pid) ?? top, top) || command.includes(top) || /\bcd\s/.test(command);
  };
  return findProcesses((line) => line.includes(plain)).find(isOwn) ?? findProcesses(isPart).find(isOwn);
}

/** The agents whose end has not been noted. Some may have died. */
export function liveAgents(repository: Repository): AgentRecord[] {
  return agentsIn(shelf(repository, "live"));
}

/** Those whose end was reported in the last week. */
export function endedAgents(repository: Repository): AgentRecord[] {
  return agentsIn(shelf(repository, "ended"));
}

function agentsIn(folder: string): AgentRecord[] {
  return namesIn(folder).flatMap((name) => readFrom(join(folder, name)) ?? []);
}

export function readAgent(repository: Repository, actor: string): AgentRecord | undefined {
  return readFrom(agentFolder(repository, actor));
}

export function runsIn({ process, otherProcesses = [] }: AgentRecord, pid: number | undefined): boolean {
  return [process, ...otherProcesses].some((each) => each !== undefined && each.pid === pid);
}

export function holderOf({ actor, holder }: AgentRecord): string {
  return holder ?? actor;
}

export function newAgent(actor: string, top: string, now: number): AgentRecord {
  const times = { startedAt: now, lastSeen: now };
  const nothingYet = { branches: {}, reads: {}, released: {}, queued: [] };
  return { actor, top, phase: "between turns", ...times, ...nothingYet };
}

/**
 * Changes what is kept about an agent, from `initial` if nothing is. Its hooks may run side by side, so it is written
 * under a lock, and `change` runs once more if another process has written it meanwhile.
 */
export function updateAgent(
  repository: Repository,
  actor: string,
  change: (agent: AgentRecord) => void,
  initial?: AgentRecord,
): AgentRecord | undefined {
  const stored = (): string | undefined => JSON.stringify(readAgent(repository, actor));
  const changed = (text: string | undefined): AgentRecord | undefined => {
    const agent = parseJson<AgentRecord>(text) ?? initial;
    if (agent) change(agent);
    return agent;
  };
  const before = stored();
  let agent = changed(before);
  if (JSON.stringify(agent) === before) return agent;
  withAgentsLock(repository, () => {
    const latest = stored();
    if (latest !== before) agent = changed(latest);
    if (agent) saveAgent(repository, agent);
  });
  return agent;
}

/** One lock serves every agent's files. If it cannot be had, as in a read-only git folder, `work` does not run. */
export function withAgentsLock(repository: Repository, work: () => void): void {
  attempt(() => {
    const owner = new Owner(repository.commonFolder);
    const folder = dirname(shelf(repository, "live"));
    if (!fs.existsSync(folder)) owner.makeFolders(folder);
    const lock = new Lock(join(folder, "lock"), owner, LOCK_SILENCE_MS);
    lock.takeWithin(2 * LOCK_SILENCE_MS);
    try {
      work();
    } finally {
      lock.release();
    }
  });
}

function saveAgent(repository: Repository, agent: AgentRecord): void {
  const folder = agentFolder(repository, agent.actor);
  const file = join(folder, "agent.json");
  if (writeJson(repository, file, agent)) noteWritten(file, JSON.stringify(agent));
  const isOver = agent.phase === "ended" && !agent.keepsClaims;
  const target = join(shelf(repository, isOver ? "ended" : "live"), basename(folder));
  if (target === folder) return;
  new Owner(repository.commonFolder).makeFolders(dirname(target));
  fs.rmSync(target, { recursive: true, force: true });
  fs.renameSync(folder, target);
}

/** Deletes what is kept about sessions that ended over a week ago. */
export function forgetOldAgents(repository: Repository, now: number): void {
  const ended = shelf(repository, "ended");
  for (const folder of namesIn(ended).map((name) => join(ended, name))) {
    if (now - (statOf(folder)?.mtimeMs ?? now) > KEPT_MS) attempt(() => fs.rmSync(folder, { recursive: true }));
  }
}

/** Where the agent's files are, or are to go. */
export function agentFolder(repository: Repository, actor: string): string {
  const name = `${actor.replace(/[^\w-]+/g, "-").slice(-60)}-${digest(actor)}`;
  const [live, ended] = [join(shelf(repository, "live"), name), join(shelf(repository, "ended"), name)];
  // A notice posted just as the session ends makes the folder in `live/` again, with no `agent.json`.
  return fs.existsSync(join(live, "agent.json")) || !fs.existsSync(ended) ? live : ended;
}

function shelf({ commonFolder }: Repository, name: "live" | "ended"): string {
  return join(commonFolder, "kiwi", "agents", name);
}

function readFrom(folder: string): AgentRecord | undefined {
  const agent = parseJson<AgentRecord>(readSmall(join(folder, "agent.json")));
  if (typeof agent?.actor !== "string" || typeof agent.top !== "string") return undefined;
  // Kiwi 0.2 had the queue as `line`, along with files that are now memos.
  const queued = (agent as { line?: (WantedFile & { isSilent?: true })[] }).line?.filter(({ isSilent }) => !isSilent);
  return { ...newAgent(agent.actor, agent.top, 0), ...(queued && { queued }), ...agent };
}
