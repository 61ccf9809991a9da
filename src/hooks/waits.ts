/** A claim that waits among coding agents, where uncommitted lines keep others off a file as a claim does. */
import { watchFiles } from "../client/changed-files.js";
import type { Granted } from "../client/client.js";
import type { CallOptions } from "../client/operation.js";
import type { ClaimRequest } from "../client/operations.js";
import { withParents } from "../core/actors.js";
import { AUTO_LEASE_MS, typedDuration, waitMs } from "../core/duration.js";
import { KiwiError } from "../core/errors.js";
import type { Claim } from "../core/model.js";
import { sanitize, some } from "../core/quoting.js";
import { describeClaims } from "../core/refusals.js";
import { cycleThrough } from "../core/wait.js";
import { repositoryAround } from "../git/repository.js";
import { withRecord } from "../record/record.js";
import { type AgentRecord, holderOf, updateAgent, type WantedFile } from "../sessions/agents.js";
import { postWaiter } from "../sessions/inbox.js";
import { Memos } from "../sessions/memos.js";
import { QUEUED_MS } from "../sessions/needs.js";
import { sleep } from "../sleep.js";
import { ownProcess } from "../workspace/processes.js";
import { isWithin } from "../workspace/stat.js";
import type { AmongAgents } from "./among-agents.js";
import { authorsInTheWay, fileOf } from "./queue.js";
import type { AgentSituation } from "./situation.js";

const POLL_MS = 100;

type Claimer = (request: ClaimRequest, options: CallOptions) => Promise<Granted>;

export class Wait {
  readonly #among: AmongAgents;
  readonly #request: ClaimRequest;
  readonly #options: CallOptions;
  readonly #claim: Claimer;
  readonly #since = Date.now();
  readonly #until: number;
  /** The agent that is kept waiting: the caller, or the one in whose turn a `kiwi run` waits. */
  readonly #agent: string | undefined;
  readonly #told = new Set<string>();
  /** Those whose lines it waits for, and those whose claims. */
  #authors: string[] = [];
  #holders: string[] = [];

  constructor(among: AmongAgents, request: ClaimRequest, options: CallOptions, claim: Claimer) {
    this.#among = among;
    this.#request = request;
    this.#options = options;
    this.#claim = claim;
    this.#until = this.#since + waitMs(typedDuration("wait", request.wait));
    const { actor, authorNamed } = among.situation();
    const agent = withParents(actor).flatMap((name) => authorNamed(name) ?? [])[0];
    const isWaiting = request.wait && (agent?.actor === actor || agent?.phase === "turn");
    this.#agent = isWaiting ? agent?.actor : undefined;
  }

  async run(): Promise<Granted> {
    const paths = this.#among.resolve(this.#request.paths);
    const changedFiles = this.#request.wait ? watchFiles(paths) : undefined;
    this.#note();
    try {
      const granted = await (this.#request.hold ? this.#forHold() : this.#forClaim());
      const changed = changedFiles?.() ?? [];
      return changed.length > 0 ? { ...granted, changed } : granted;
    } finally {
      this.#update((agent) => Object.assign(agent, { waiting: undefined }));
    }
  }

  /** A hold is for a program that may do anything to the files, so every working agent's lines are in its way. */
  async #forHold(): Promise<Granted> {
    const { client } = this.#among;
    const { paths = [], hold, wait } = this.#request;
    const look = async (): Promise<Claim[]> => {
      const lines = this.#among.heldByLines(paths);
      if (wait) await this.#waitsForLines(lines.map(({ claimed_by }) => claimed_by));
      return lines;
    };
    for (;;) {
      let lines = await look();
      if (lines.length === 0 || (await this.#among.isClaimed(paths))) {
        const granted = await (wait ? this.#inStore(this.#request, look) : this.#claim(this.#request, this.#options));
        lines = await look();
        if (lines.length === 0) return granted;
        // Lines have appeared since the grant. Keeping the hold would stop their authors from finishing them.
        await client.releaseAll({ hold });
      }
      if (Date.now() >= this.#until) {
        const advice = wait
          ? "The wait ran out"
          : "Try again once those lines are committed or their author has stopped";
        const detail = `${describeClaims(lines, Date.now())}. ${advice}.`;
        throw new KiwiError("conflict", "already claimed", {
          detail,
          conflicts: lines,
          timed_out: wait ? true : undefined,
        });
      }
      this.#tellOf(lines);
      await this.#pause();
    }
  }

  /** For an agent that was refused these files, the wait lasts until those lines are committed, released or idle. */
  async #forClaim(): Promise<Granted> {
    const request = this.#request;
    const { repository } = this.#among;
    const { actor, authorNamed } = this.#among.situation();
    const paths = this.#among.resolve(request.paths);
    const isAskedFor = (wanted: WantedFile): boolean => paths.some(({ file }) => isWithin(fileOf(wanted), file));
    const wanted = [...(authorNamed(actor)?.queued ?? []), ...new Memos(repository, actor).list("wanted")].filter(
      (file) => this.#since - file.since < QUEUED_MS && isAskedFor(file),
    );
    if (wanted.length === 0) return this.#inStore(request, () => this.#waitsForLines([]));

    const refused = [...new Set(wanted.map(fileOf))];
    const shared = [...refused, ...paths.flatMap(({ file, isFolder }) => (isFolder ? [] : file))];
    const look = async (): Promise<string[]> => {
      const authors = authorsOf(wanted, this.#among.situation());
      await this.#waitsForLines(authors);
      if (authors.length === 0) await this.#among.endAutomaticClaims(shared);
      return authors;
    };
    const automatic = { ...request, auto: true, lease_duration: `${AUTO_LEASE_MS}ms` };
    for (let authors = await look(); authors.length > 0; authors = await look()) {
      if (Date.now() >= this.#until) throw timedOut(wanted, authors);
      // While a claim is in the way too, it waits in the store, where everyone can see that.
      const isClaimed = await this.#among.isClaimed(refused);
      await (isClaimed ? this.#inStore({ ...automatic, paths: refused, resources: undefined }, look) : this.#pause());
    }
    const isAutomatic = !request.lease_duration && !request.resources?.length;
    const granted = await this.#inStore(isAutomatic ? automatic : request, look);
    new Memos(repository, actor).add("wanted", wanted);
    this.#update((agent) => {
      agent.queued = agent.queued.filter((file) => !isAskedFor(file));
      if (isAutomatic) agent.renewedAt ??= Date.now();
    });
    return granted;
  }

  /** Waits for a claim, and calls `look` at every poll. An error there ends the wait. */
  async #inStore(request: ClaimRequest, look: () => Promise<unknown>): Promise<Granted> {
    const over = new AbortController();
    const looking = (async () => {
      for (await sleep(POLL_MS, over.signal); !over.signal.aborted; await sleep(POLL_MS, over.signal)) await look();
    })().catch((error) => over.abort(error));
    const { signal } = this.#options;
    try {
      return await this.#claim(
        { ...request, wait: `${Math.max(1, this.#until - Date.now())}ms` },
        {
          onWait: (obstacles) => this.#tellOf(obstacles),
          signal: signal ? AbortSignal.any([signal, over.signal]) : over.signal,
        },
      );
    } finally {
      over.abort();
      await looking;
    }
  }

  async #pause(): Promise<void> {
    await sleep(POLL_MS, this.#options.signal);
    this.#options.signal?.throwIfAborted();
  }

  /** Tells the caller, the holders and `kiwi status` what is in the way. */
  #tellOf(obstacles: Claim[]): void {
    const { repository, caller } = this.#among;
    for (const { claimed_by: holder, path, resource, auto, status } of obstacles) {
      if (resource || status === "waiting" || this.#told.has(`${holder}\n${path}`)) continue;
      this.#told.add(`${holder}\n${path}`);
      postWaiter(repository, holder, { waiter: caller.actor || "someone", path, claim: auto ? undefined : path });
    }
    this.#holders = [...new Set(obstacles.map(({ claimed_by }) => claimed_by))];
    this.#note();
    this.#options.onWait?.(obstacles);
  }

  /** Notes whose lines the caller waits for. Throws if that makes a deadlock. */
  async #waitsForLines(authors: string[]): Promise<void> {
    await this.#among.releaseEnded();
    if (authors.join() !== this.#authors.join()) {
      this.#authors = authors;
      this.#note();
    }
    await this.#refuseDeadlock();
  }

  /** The store refuses a cycle of waits for claims by itself. One with a wait for lines in it can be seen only here. */
  async #refuseDeadlock(): Promise<void> {
    const { actor, agents, authorNamed } = this.#among.situation();
    const waitOf = (name: string): AgentRecord["waiting"] =>
      authorNamed(name)?.state === "waiting" ? authorNamed(name)?.waiting : undefined;
    if (this.#authors.length === 0 && !agents.some((agent) => waitOf(agent.actor)?.on.length)) return;
    const named = (holder: string): string => agents.find((agent) => holderOf(agent) === holder)?.actor ?? holder;
    const inStore = await this.#among.client.waiters();
    const holdersFor = (name: string): string[] =>
      inStore
        .filter((waiter) => named(waiter.actor) === name)
        .flatMap(({ blocked_by }) => blocked_by.filter(({ status }) => status !== "waiting"))
        .map(({ claimed_by }) => named(claimed_by))
        .filter((holder) => holder !== name);
    const first = this.#authors.length > 0 ? this.#authors.map(named) : holdersFor(actor);
    const cycle = cycleThrough(this.#agent ?? actor, first, (name) => {
      const { on = [], since = 0 } = waitOf(name) ?? {};
      // Only the newest wait in a cycle is refused, so waits that began after this one are ignored.
      if (since > this.#since) return [];
      return on.length > 0 ? on.map(named) : holdersFor(name);
    });
    if (!cycle) return;
    const detail = `${cycle.map(sanitize).join(" would wait for ")}. Commit your own lines with kiwi commit, or release their files and your claims, then wait again.`;
    throw new KiwiError("deadlock", "deadlock", { detail, cycle });
  }

  #note(): void {
    const [since, until, on, holders] = [this.#since, this.#until, [...new Set(this.#authors)], this.#holders];
    this.#update((agent) => Object.assign(agent, { waiting: { since, until, process: ownProcess(), on, holders } }));
  }

  #update(change: (agent: AgentRecord) => void): void {
    if (this.#agent) updateAgent(this.#among.repository, this.#agent, change);
  }
}

function authorsOf(wanted: WantedFile[], situation: AgentSituation): string[] {
  const found = wanted.flatMap((file) => {
    const copy = repositoryAround(file.top);
    return copy ? withRecord(copy, (record) => authorsInTheWay(record, situation, file)) : [];
  });
  return [...new Set(found)];
}

function timedOut(wanted: WantedFile[], authors: string[]): KiwiError {
  const paths = [...new Set(wanted.map(({ path }) => sanitize(path)))];
  const detail = `${some(authors.map(sanitize))} is still at work in ${some(paths)}. The wait ran out. Work on something else, or wait for longer.`;
  return new KiwiError("conflict", "already claimed", { detail, conflicts: [], timed_out: true });
}
