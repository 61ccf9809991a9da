/** A caller among the coding agents of a checkout, whose uncommitted lines keep others off a file as a claim does. */

import { dirname, join } from "node:path";
import type { Client } from "../client/client.js";
import type { ReleaseReply, ReleaseRequest } from "../client/operations.js";
import { type Caller, isAtOrBelow } from "../core/actors.js";
import { AUTO_LEASE_MS } from "../core/duration.js";
import { codeOf } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import { expiryAfter, stamp } from "../core/time.js";
import { type Repository, repositoryAround } from "../git/repository.js";
import { groupBy } from "../maps.js";
import { pathIn } from "../record/paths.js";
import { withRecord } from "../record/record.js";
import { type AgentRecord, holderOf, liveAgents } from "../sessions/agents.js";
import { scanUnlessCommitting } from "../sessions/in-flight.js";
import { noteReleased } from "../sessions/releases.js";
import { type PathStyle, type ResolvedPath, resolvePastPaths } from "../workspace/paths.js";
import { pathFrom } from "../workspace/stat.js";
import type { Workspace } from "../workspace/workspace.js";
import { gate } from "./ask-gate.js";
import type { GateRequest, Verdict } from "./gate.js";
import type { Finding } from "./policy.js";
import { workAt } from "./risks.js";
import { AgentSituation } from "./situation.js";

export class AmongAgents {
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

  /**
   * The files at or under these paths in which another working agent has lines. Each is given as the automatic claim
   * that the agent would have if the claim had not passed to the file's latest writer. Its fence is 0, as none was granted.
   */
  heldByLines(paths: string[] | undefined, style?: PathStyle): Claim[] {
    const now = Date.now();
    return [...groupBy(this.resolve(paths, style), (path) => copyOf(path)?.top)].flatMap(([top, inCopy]) => {
      const copy = top && repositoryAround(top);
      if (!copy) return [];
      const situation = new AgentSituation(copy, this.caller, now);
      const findings = withRecord(
        copy,
        (record) => {
          const inTheWay = (within: string[]): Finding[] =>
            workAt(record, situation, within).filter(({ decision }) => decision === "refuse");
          const found = inTheWay(inCopy.map(({ file, isFolder }) => pathIn(copy, file, isFolder)));
          if (found.length === 0) return [];
          // They may have been committed or removed since the last hook.
          const files = found.map(({ risk }) => pathIn(copy, risk.subject));
          scanUnlessCommitting(record, files);
          return inTheWay(files);
        },
        { readOnly: true },
      );
      return findings.map(({ risk, author }): Claim => {
        const agent = situation.authorNamed(author);
        return {
          path: pathFrom(inCopy[0]?.top ?? this.#workspace.root, risk.subject),
          copy: this.#workspace.copy,
          claimed_by: agent ? holderOf(agent) : author,
          claimed_at: stamp(risk.at),
          expires_at: expiryAfter(now, AUTO_LEASE_MS),
          fence: 0,
          auto: true,
          note: "has uncommitted lines in it",
        };
      });
    });
  }

  /** Whether a claim in the store covers one of the paths. Uncommitted lines do not count. */
  async isClaimed(paths: string[]): Promise<boolean> {
    return (await this.client.check(paths)).some(({ fence }) => fence > 0);
  }

  /** Ends other agents' automatic claims on these files, as far as `share_files` allows. */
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
    // With `--by`, the agent's lines are released in its own worktree too.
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

/** The files at or under a path in which these agents have lines, in the path's copy and in those at `tops`. */
function changedBy(agents: AgentRecord[], path: ResolvedPath, tops: string[]): string[] {
  const own = copyOf(path);
  if (!own) return [];
  const others = tops.flatMap((top) => (top === own.top ? [] : (repositoryAround(top) ?? [])));
  return [own, ...others].flatMap((copy) =>
    withRecord(copy, (record) => record.changes([pathIn(own, path.file, path.isFolder)]), { readOnly: true })
      .filter(({ authors }) => agents.some(({ actor }) => authors.includes(actor)))
      .map((change) => join(copy.top, change.path)),
  );
}

function copyOf({ file, isFolder }: ResolvedPath): Repository | undefined {
  return repositoryAround(isFolder ? file : dirname(file));
}
