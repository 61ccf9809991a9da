/** A caller among the coding agents of a checkout, whose uncommitted lines keep others off a file as a claim does. */
import type { Client } from "../client/client.js";
import type { ReleaseReply, ReleaseRequest } from "../client/operations.js";
import { type Caller, isAtOrBelow } from "../core/actors.js";
import { codeOf } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import type { Repository } from "../git/repository.js";
import { holderOf, liveAgents } from "../sessions/agents.js";
import { noteReleased } from "../sessions/releases.js";
import { type PathStyle, type ResolvedPath, resolvePastPaths } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import { gate } from "./ask-gate.js";
import type { GateRequest, Verdict } from "./gate.js";
import { changedBy, heldByLines } from "./held-lines.js";
import { AgentSituation } from "./situation.js";

export class Checkout {
  readonly client: Client;
  readonly repository: Repository;
  readonly caller: Caller;
  readonly #workspace: Workspace;
  readonly #style: PathStyle;

  constructor(client: Client, workspace: Workspace, repository: Repository, caller: Caller, style: PathStyle = {}) {
    this.client = client;
    this.repository = repository;
    // On the server, a token's name has been put before the agent's.
    const actor = liveAgents(repository).find(({ holder }) => holder === caller.actor)?.actor ?? caller.actor;
    this.caller = { ...caller, actor };
    this.#workspace = workspace;
    this.#style = style;
  }

  releaseEnded(): Promise<void> {
    return this.situation().releaseEnded((request) => this.#ask(request));
  }

  heldByLines(paths: string[] | undefined, style?: PathStyle): Claim[] {
    return heldByLines(this.#workspace, this.caller, this.resolve(paths, style));
  }

  /** By a claim in the store. */
  async isClaimed(paths: string[]): Promise<boolean> {
    return (await this.client.check(paths)).some(({ fence }) => fence > 0);
  }

  /** Those of other agents, where the files may be shared. */
  async endAutomaticClaims(files: string[]): Promise<void> {
    const touches = this.resolve([...new Set(files)]).map(({ path }) => ({ path, kind: "claim" as const }));
    await this.#ask({ op: "yield", touches, yielding: this.situation().yielding(this.#workspace.config.shareFiles) });
  }

  /** An agent's lines in a file that it has released count as an idle agent's, even if its claim has changed hands. */
  async release(
    request: ReleaseRequest,
    release: (request: ReleaseRequest) => Promise<ReleaseReply>,
  ): Promise<ReleaseReply> {
    const { repository, caller } = this;
    const { force, fence, paths: named } = request;
    const granted = force && fence !== undefined ? await this.client.list() : [];
    const by = granted.find((claim) => claim.fence === fence)?.claimed_by ?? request.by;
    const isMeant = (actor: string): boolean =>
      force ? by === undefined || isAtOrBelow(actor, by) : actor === caller.actor;
    const agents = this.situation().agents.filter((agent) => isMeant(agent.actor) || isMeant(holderOf(agent)));
    if (agents.length === 0 || (!named?.length && request.resources?.length)) return release(request);
    // A person who names the agent means whichever worktree that is in.
    const tops = by === undefined ? [] : [...new Set(agents.map(({ top }) => top))];
    const files = new Map(this.resolve(named).map((path) => [path.path, changedBy(agents, path, tops)]));
    let reply: ReleaseReply;
    try {
      reply = await release(request);
    } catch (error) {
      if (codeOf(error) !== "not_holder" || request.fence !== undefined) throw error;
      const held = new Set(
        (await this.client.list())
          .filter(({ claimed_by }) => agents.some((agent) => holderOf(agent) === claimed_by) || isMeant(claimed_by))
          .map(({ path }) => path),
      );
      const linesOnly = [...files].flatMap(([path, changed]) => (changed.length > 0 && !held.has(path) ? path : []));
      if (linesOnly.length === 0) throw error;
      const paths = [...files.keys()].filter((path) => !linesOnly.includes(path));
      reply = paths.length > 0 || request.resources?.length ? await release({ ...request, paths }) : { released: [] };
      reply.released.push(...linesOnly);
    }
    const released = named?.length ? [...files.values()].flat() : ["*"];
    for (const { actor } of agents) noteReleased(repository, this.#workspace, actor, released);
    return reply;
  }

  situation(): AgentSituation {
    return new AgentSituation(this.repository, this.caller, Date.now());
  }

  resolve(paths: string[] = [], style = this.#style): ResolvedPath[] {
    return resolvePastPaths(this.#workspace, paths, style);
  }

  /** Ending others' stale claims is optional: it fails for a caller whose token may only read. */
  #ask(request: GateRequest): Promise<Verdict | undefined> {
    return this.client.run(gate, request).catch(() => undefined);
  }
}
