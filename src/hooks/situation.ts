/** What the policy needs to know of the caller and of the other agents, read from what hooks have kept. */

import { type Caller, isSubAgentOf, OUTSIDE } from "../core/actors.js";
import type { Repository } from "../git/repository.js";
import { unfinishedIn } from "../git/unfinished.js";
import {
  type Agent,
  type AgentRecord,
  holderOf,
  liveAgents,
  readAgent,
  stateAmong,
  stateOfCall,
  updateAgent,
} from "../sessions/agents.js";
import { isAtWork } from "../sessions/at-work.js";
import { agentCalls, type OpenCall } from "../sessions/calls.js";
import { hasFailedCommit, Memos } from "../sessions/memos.js";
import { heirOf, mayHaveBeen } from "../sessions/succession.js";
import type { GateRequest, Verdict } from "./gate.js";
import type { Situation } from "./policy.js";

export class AgentSituation implements Situation {
  readonly actor: string;
  readonly asFamily: boolean | undefined;
  readonly startedAt: number;
  /** The agents that may have claims, the caller too. */
  readonly agents: AgentRecord[];
  readonly #repository: Repository;
  readonly #now: number;
  readonly #authors = new Map<string, Agent | undefined>();
  #refusedOnce: Set<string> | undefined;

  constructor(repository: Repository, { actor, asFamily }: Caller, now: number) {
    this.actor = actor;
    this.asFamily = asFamily;
    this.agents = liveAgents(repository);
    this.#repository = repository;
    this.#now = now;
    // If no hook has seen the caller, no work counts as older than its start.
    this.startedAt = this.authorNamed(actor)?.startedAt ?? 0;
  }

  authorNamed = (name: string): Agent | undefined => {
    if (name !== OUTSIDE && !this.#authors.has(name)) {
      const record = this.agents.find(({ actor }) => actor === name) ?? readAgent(this.#repository, name);
      this.#authors.set(name, record && { ...record, state: stateAmong(record, this.agents, this.#now) });
    }
    return this.#authors.get(name);
  };

  heirOf(author: string): string {
    return heirOf(this.#repository, author, this.agents);
  }

  /** Whether the author may be the caller's own session before a restart. */
  mayHaveBeen(author: string): boolean {
    return mayHaveBeen(this.#repository, this.actor, author);
  }

  /** The agents whose automatic claims may change hands. Without sharing, those at work keep theirs. */
  yielding(sharesFiles: boolean): string[] {
    return this.agents
      .filter(({ actor }) => actor !== this.actor && (sharesFiles || !isAtWork(this.authorNamed(actor)?.state)))
      .map(holderOf);
  }

  /** No hook comes when an agent is killed or its background command ends, so whoever notices ends the automatic claims. */
  async releaseEnded(ask: (request: GateRequest) => Promise<Verdict | undefined>): Promise<void> {
    const hasDied = ({ actor, phase }: AgentRecord): boolean =>
      phase !== "ended" && this.authorNamed(actor)?.state === "ended";
    const isRunning = (call: OpenCall): boolean => stateOfCall(this.#repository, call, this.#now) === "running";
    const isDone = ({ keepsClaims, phase, actor }: AgentRecord): boolean =>
      keepsClaims === true && phase !== "turn" && !agentCalls(this.#repository, actor).some(isRunning);
    const over = this.agents.filter((agent) => hasDied(agent) || isDone(agent));
    if (over.length === 0 || !(await ask({ op: "yield", touches: [], yielding: over.map(holderOf) }))) return;
    for (const agent of over) {
      const change = { keepsClaims: undefined, phase: hasDied(agent) ? "ended" : agent.phase };
      Object.assign(agent, change);
      updateAgent(this.#repository, agent.actor, (kept) => {
        if (kept.lastSeen === agent.lastSeen) Object.assign(kept, change);
      });
    }
  }

  get refusedOnce(): ReadonlySet<string> {
    // The commit guard cannot tell which sub-agent's shell it runs in.
    const family = this.asFamily
      ? this.agents.map(({ actor }) => actor).filter((name) => isSubAgentOf(name, this.actor))
      : [];
    const refusalsOf = (actor: string): string[] => new Memos(this.#repository, actor, this.#now).list("refused");
    this.#refusedOnce ??= new Set([this.actor, ...family].flatMap(refusalsOf));
    return this.#refusedOnce;
  }

  /** Why a refusal must not advise `kiwi commit`: a merge is unfinished, or that command has just failed. */
  get commitObstacle(): "unfinished" | "failed" | undefined {
    if (unfinishedIn(this.#repository)) return "unfinished";
    return hasFailedCommit(this.#repository, this.actor) ? "failed" : undefined;
  }
}
