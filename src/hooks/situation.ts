/** What the policy needs to know of the caller and of the other agents, read from what hooks have kept. */
import { join } from "node:path";
import { type Caller, isSubAgentOf } from "../core/actors.js";
import { AUTO_LEASE_MS } from "../core/duration.js";
import type { Repository } from "../git/repository.js";
import { unfinishedIn } from "../git/unfinished.js";
import { isAtWork, OUTSIDE } from "../record/model.js";
import { writeJson } from "../record/small-files.js";
import {
  type Agent,
  type AgentRecord,
  agentFolder,
  holderOf,
  liveAgents,
  readAgent,
  stateAmong,
  updateAgent,
} from "../sessions/agents.js";
import { hasFailedCommit } from "../sessions/failed-commit.js";
import { isGone } from "../workspace/processes.js";
import { readJson } from "../workspace/stat.js";
import type { GateRequest, Verdict } from "./gate.js";
import type { Situation } from "./policy.js";

/** An agent that comes back to a call after this long has forgotten the refusal. */
const WARNED_MS = 3_600_000;

export class AgentSituation implements Situation {
  readonly actor: string;
  readonly asFamily: boolean | undefined;
  readonly startedAt: number;
  /** The agents that may have claims, the caller too. */
  readonly agents: AgentRecord[];
  readonly #repository: Repository;
  readonly #now: number;
  readonly #authors = new Map<string, Agent | undefined>();
  #warned: Set<string> | undefined;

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
    const isDone = ({ keepsClaims, phase, calls, lastSeen }: AgentRecord): boolean =>
      keepsClaims === true &&
      phase !== "turn" &&
      Object.values(calls).every(({ background }) =>
        background?.process ? isGone(background.process) : phase === "ended" || this.#now - lastSeen > AUTO_LEASE_MS,
      );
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

  get warned(): ReadonlySet<string> {
    // The commit guard cannot tell which sub-agent's shell it runs in.
    const family = this.asFamily
      ? this.agents.map(({ actor }) => actor).filter((name) => isSubAgentOf(name, this.actor))
      : [];
    this.#warned ??= new Set([this.actor, ...family].flatMap((actor) => this.#warningsOf(actor).map(([id]) => id)));
    return this.#warned;
  }

  /** Why `kiwi commit` is no way out for the caller now, if it is not. */
  get commitObstacle(): "unfinished" | "failed" | undefined {
    if (unfinishedIn(this.#repository)) return "unfinished";
    return hasFailedCommit(this.#repository, this.actor) ? "failed" : undefined;
  }

  /** Notes that the caller was refused once for these fingerprints. */
  warn(fingerprints: string[]): void {
    this.#save([...this.#warningsOf(this.actor), ...fingerprints.map((id): [string, number] => [id, this.#now])]);
  }

  /** Forgets these warnings, so that the next call that does the same harm is refused once again. */
  unwarn(fingerprints: string[]): void {
    const used = new Set(fingerprints);
    if (used.size > 0) this.#save(this.#warningsOf(this.actor).filter(([id]) => !used.has(id)));
  }

  #warningsOf(actor: string): [string, number][] {
    const warnings = readJson<Record<string, number>>(this.#fileOf(actor)) ?? {};
    return Object.entries(warnings).filter(([, at]) => this.#now - at < WARNED_MS);
  }

  #save(warnings: [string, number][]): void {
    writeJson(this.#repository, this.#fileOf(this.actor), Object.fromEntries(warnings));
  }

  #fileOf(actor: string): string {
    return join(agentFolder(this.#repository, actor), "warned.json");
  }
}
