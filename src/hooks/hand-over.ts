/** What a wait and a release mean among coding agents, where uncommitted lines keep others off a file as a claim does. */
import { dirname } from "node:path";
import { watchFiles } from "../client/changed-files.js";
import type { Client, Granted } from "../client/client.js";
import type { CallOptions } from "../client/operation.js";
import type { ClaimRequest, ReleaseReply, ReleaseRequest } from "../client/operations.js";
import { type Caller, isAtOrBelow } from "../core/actors.js";
import { AUTO_LEASE_MS, typedDuration, waitMs } from "../core/duration.js";
import { codeOf, KiwiError } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import { sanitize, some } from "../core/quoting.js";
import { cycleThrough } from "../core/wait.js";
import { type Repository, repositoryAround } from "../git/repository.js";
import { pathIn, withRecord } from "../record/record.js";
import { type AgentRecord, holderOf, liveAgents, updateAgent, type WantedFile } from "../sessions/agents.js";
import { postWaiter } from "../sessions/inbox.js";
import { Memos } from "../sessions/memos.js";
import { noteReleased } from "../sessions/releases.js";
import { sleep } from "../sleep.js";
import { type PathStyle, type ResolvedPath, resolvePastPaths } from "../workspace/paths.js";
import { ownProcess } from "../workspace/processes.js";
import { isWithin } from "../workspace/stat.js";
import type { Workspace } from "../workspace/workspace.js";
import { gate } from "./ask-gate.js";
import type { GateRequest, Verdict } from "./gate.js";
import { authorsInTheWay, fileOf, QUEUED_MS } from "./queue.js";
import { AgentSituation } from "./situation.js";

const POLL_MS = 100;

type Claimer = (request: ClaimRequest, options: CallOptions) => Promise<Granted>;

interface Checkout {
  workspace: Workspace;
  repository: Repository;
  caller: Caller;
  style: PathStyle | undefined;
}

export class HandOver {
  readonly #client: Client;
  readonly #checkout: Checkout;

  constructor(client: Client, checkout: Checkout) {
    this.#client = client;
    // On the server, a token's name has been put before the agent's.
    const { repository, caller } = checkout;
    const actor = liveAgents(repository).find(({ holder }) => holder === caller.actor)?.actor ?? caller.actor;
    this.#checkout = { ...checkout, caller: { ...caller, actor } };
  }

  releaseEnded(): Promise<void> {
    return this.#situation().releaseEnded((request) => this.#ask(request));
  }

  /** A wait after a refusal lasts until the lines in the way are committed, released or idle. */
  async wait(request: ClaimRequest, options: CallOptions, claim: Claimer): Promise<Granted> {
    const { repository, caller } = this.#checkout;
    const since = Date.now();
    const until = since + waitMs(typedDuration("wait", request.wait));
    const paths = this.#resolve(request.paths);
    const queued = this.#situation().authorNamed(caller.actor)?.queued ?? [];
    const line = [...queued, ...new Memos(repository, caller.actor).list("wanted")];
    const isAskedFor = (place: WantedFile): boolean => paths.some(({ file }) => isWithin(fileOf(place), file));
    const places = request.hold ? [] : line.filter((place) => since - place.since < QUEUED_MS && isAskedFor(place));
    const isAutomatic = !request.lease_duration && !request.resources?.length;
    const automatic = { ...request, auto: true, lease_duration: `${AUTO_LEASE_MS}ms` };
    const shared = [...places.map(fileOf), ...paths.flatMap(({ file, isFolder }) => (isFolder ? [] : file))];
    const clearTheWay = (): Promise<string[]> => this.#clearTheWay(places, shared, since);
    const left = (): string => `${Math.max(1, until - Date.now())}ms`;
    const inStore = (asked: ClaimRequest): Promise<Granted> =>
      this.#waitInStore({ ...asked, wait: left() }, options, claim, clearTheWay);

    this.#noteWaiting({ since, until, process: ownProcess(), on: [] });
    try {
      if (places.length === 0) return await inStore(request);
      const changedFiles = watchFiles(paths);
      const refused = places.map(fileOf);
      for (;;) {
        const authors = await clearTheWay();
        if (authors.length === 0) break;
        if (Date.now() >= until) throw timedOut(places, authors);
        // While a claim is in the way too, waiting in the store gives a place in line that everyone can see.
        const isHeld = (await this.#client.check(refused)).length > 0;
        await (isHeld
          ? inStore({ ...automatic, paths: refused, resources: undefined })
          : sleep(POLL_MS, options.signal));
        options.signal?.throwIfAborted();
      }
      const granted = await inStore(isAutomatic ? automatic : request);
      updateAgent(repository, caller.actor, (agent) => {
        agent.queued = agent.queued.filter((wanted) => !isAskedFor(wanted));
        if (isAutomatic) agent.renewedAt ??= Date.now();
      });
      new Memos(repository, caller.actor).add("wanted", places);
      const changed = changedFiles();
      return changed.length > 0 ? { ...granted, changed } : granted;
    } finally {
      this.#noteWaiting(undefined);
    }
  }

  /** An agent's lines in a file that it has released count as an idle agent's, even if its claim has changed hands. */
  async release(
    request: ReleaseRequest,
    release: (request: ReleaseRequest) => Promise<ReleaseReply>,
  ): Promise<ReleaseReply> {
    const { repository, workspace, caller } = this.#checkout;
    const { force, fence, paths: named } = request;
    const granted = force && fence !== undefined ? await this.#client.list() : [];
    const by = granted.find((claim) => claim.fence === fence)?.claimed_by ?? request.by;
    const isMeant = (actor: string): boolean =>
      force ? by === undefined || isAtOrBelow(actor, by) : actor === caller.actor;
    const agents = this.#situation().agents.filter((agent) => isMeant(agent.actor) || isMeant(holderOf(agent)));
    if (agents.length === 0 || (!named?.length && request.resources?.length)) return release(request);
    // A person who names the agent means whichever worktree that is in.
    const tops = by === undefined ? [] : [...new Set(agents.map(({ top }) => top))];
    const files = new Map(this.#resolve(named).map((path) => [path.path, changedBy(agents, path, tops)]));
    let reply: ReleaseReply;
    try {
      reply = await release(request);
    } catch (error) {
      if (codeOf(error) !== "not_holder" || request.fence !== undefined) throw error;
      const held = new Set(
        (await this.#client.list())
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
    for (const { actor } of agents) noteReleased(repository, workspace, actor, released);
    return reply;
  }

  /** Waits for a claim, tells its holders so, and calls `tend` at every poll. An error in `tend` ends the wait. */
  async #waitInStore(
    request: ClaimRequest,
    options: CallOptions,
    claim: Claimer,
    tend: () => Promise<unknown>,
  ): Promise<Granted> {
    const { repository, caller } = this.#checkout;
    const over = new AbortController();
    const told = new Set<string>();
    const onWait = (obstacles: Claim[]): void => {
      for (const { claimed_by: holder, path, resource, auto, status } of obstacles) {
        const note = { waiter: caller.actor || "someone", path, claim: auto ? undefined : path };
        if (!resource && status !== "waiting" && !told.has(`${holder}\n${path}`)) postWaiter(repository, holder, note);
        told.add(`${holder}\n${path}`);
      }
      options.onWait?.(obstacles);
    };
    const tending = (async () => {
      for (await sleep(POLL_MS, over.signal); !over.signal.aborted; await sleep(POLL_MS, over.signal)) await tend();
    })().catch((error) => over.abort(error));
    try {
      return await claim(request, {
        onWait,
        signal: options.signal ? AbortSignal.any([options.signal, over.signal]) : over.signal,
      });
    } finally {
      over.abort();
      await tending;
    }
  }

  /** Gives the authors whose lines are still in the way. If there are none, ends their automatic claims on `shared`. */
  async #clearTheWay(places: WantedFile[], shared: string[], since: number): Promise<string[]> {
    const situation = this.#situation();
    await situation.releaseEnded((request) => this.#ask(request));
    if (places.length === 0) return [];
    const found = places.flatMap((place) => {
      const copy = repositoryAround(place.top);
      return copy ? withRecord(copy, (record) => authorsInTheWay(copy, record, situation, place)) : [];
    });
    const authors = [...new Set(found)];
    const waiting = situation.authorNamed(situation.actor)?.waiting;
    if (waiting && waiting.on.join() !== authors.join()) this.#noteWaiting({ ...waiting, on: authors });
    refuseCycle(situation, authors, since);
    if (authors.length > 0) return authors;
    const touches = this.#resolve([...new Set(shared)]).map(({ path }) => ({ path, kind: "claim" as const }));
    await this.#ask({ op: "yield", touches, yielding: situation.yielding(this.#checkout.workspace.config.shareFiles) });
    return [];
  }

  #noteWaiting(waiting: AgentRecord["waiting"]): void {
    updateAgent(this.#checkout.repository, this.#checkout.caller.actor, (agent) => {
      agent.waiting = waiting;
    });
  }

  #situation(): AgentSituation {
    return new AgentSituation(this.#checkout.repository, this.#checkout.caller, Date.now());
  }

  #resolve(paths: string[] = []): ResolvedPath[] {
    return resolvePastPaths(this.#checkout.workspace, paths, this.#checkout.style ?? {});
  }

  /** Ending others' stale claims is optional: it fails for a caller whose token may only read. */
  #ask(request: GateRequest): Promise<Verdict | undefined> {
    return this.#client.run(gate, request).catch(() => undefined);
  }
}

/** The files at or under a path in which these agents have lines, in the path's copy and in those at `tops`. */
function changedBy(agents: AgentRecord[], { file, isFolder }: ResolvedPath, tops: string[]): string[] {
  const own = repositoryAround(isFolder ? file : dirname(file));
  if (!own) return [];
  const others = tops.flatMap((top) => (top === own.top ? [] : (repositoryAround(top) ?? [])));
  return [own, ...others].flatMap((copy) =>
    withRecord(copy, (record) => record.changes([pathIn(own, file, isFolder)]), { readOnly: true })
      .filter(({ authors }) => agents.some(({ actor }) => authors.includes(actor)))
      .map(({ path }) => fileOf({ top: copy.top, path })),
  );
}

/** Agents that wait for each other's lines are deadlocked, since none of them commits. The last to come is refused. */
function refuseCycle(situation: AgentSituation, authors: string[], since: number): void {
  const cycle = cycleThrough(situation.actor, authors, (name) => {
    const { state, waiting } = situation.authorNamed(name) ?? {};
    return state === "waiting" && waiting && waiting.since <= since ? waiting.on : [];
  });
  if (!cycle) return;
  const detail = `${cycle.map(sanitize).join(" would wait for ")}. Commit your own lines with kiwi commit, or release their files, then wait again.`;
  throw new KiwiError("deadlock", "deadlock", { detail, cycle });
}

function timedOut(places: WantedFile[], authors: string[]): KiwiError {
  const detail = `${some(authors.map(sanitize))} is still at work in ${some(places.map(({ path }) => sanitize(path)))}. The wait ran out. Work on something else, or wait for longer.`;
  return new KiwiError("conflict", "already claimed", { detail, conflicts: [], timed_out: true });
}
