import assert from "node:assert/strict";
import type { Engine } from "../../../src/client/engine.js";
import { listClaims } from "../../../src/core/queries.js";
import type { Rule } from "../../../src/core/rule.js";
import { listWaiters } from "../../../src/core/waiters.js";
import { type Claim, KiwiError } from "../../../src/index.js";
import { overlap } from "../chance.js";
import { areRelated, type Lease, Model } from "./model.js";

/** A waiter that was killed keeps nothing for longer. */
export const GONE_SECONDS = 10;

export const targetOf = (key: string) => ({ key, path: key === "." ? "./" : key });

export function leaseOf({ path, claimed_by, claimed_at, expires_at, fence, note }: Claim): Lease {
  const [since, until] = [Date.parse(claimed_at) / 1000, Date.parse(expires_at) / 1000];
  return { path: path === "./" ? "." : path, actor: claimed_by, since, until, fence, note };
}

export function lines(leases: Lease[]) {
  return leases.map((it) => `${it.path} ${it.actor} ${it.since}..${it.until} #${it.fence} ${it.note}`).sort();
}

/** Gives each command to kiwi and to the model, and compares their answers and all that they then hold. */
export class Comparison {
  readonly model = new Model();
  /** How often each kind of command had each outcome. */
  readonly outcomes: Record<string, number> = {};
  readonly recent: unknown[] = [];
  commands = 0;
  engine!: Engine;
  readonly #fences = new Map<string, number>();

  async run<Command>(rule: Rule<Command, unknown>, command: Command, onModel: () => string) {
    if (this.recent.push([this.model.now, rule.name, command]) > 12) this.recent.shift();
    const reply: any = await this.engine.run(rule, command).catch((error) => error);
    if (reply instanceof Error && !(reply instanceof KiwiError)) throw reply;
    const outcome = reply instanceof KiwiError ? reply.code : reply?.askAgainAt ? "waiting" : "ok";
    this.model.serveWaiters();
    assert.equal(outcome, onModel());
    const inLine = await this.engine.look(listWaiters);
    this.model.serveWaiters((wait) => !inLine.some(({ actor }) => actor === wait.actor));
    await this.compare();
    this.commands++;
    this.count(`${rule.name} ${outcome}`);
    return reply;
  }

  count(outcome: string) {
    this.outcomes[outcome] = (this.outcomes[outcome] ?? 0) + 1;
  }

  async compare({ mayRevive = false } = {}) {
    const { model } = this;
    const held = (await this.engine.look((view, now) => listClaims(view, {}, now))).map(leaseOf);
    const granted: Lease[] = [];
    for (const actual of held) {
      const { actor, path } = actual;
      assert(!held.some((other) => overlap(path, other.path) && !areRelated(actor, other.actor)), `overlap on ${path}`);
      const lease = model.own(actor, path);
      if (!lease && mayRevive) this.#revive(actual);
      if (lease && lease.fence === undefined) granted.push(this.#adopt(lease, actual));
    }
    for (const { path, fence } of granted) this.#fences.set(path, Math.max(fence!, this.#fences.get(path) ?? 0));
    const [actual, expected] = [lines(held), lines(model.leases)];
    if (actual.join() !== expected.join()) assert.deepEqual(actual, expected);
  }

  /** Takes over what kiwi is free to choose, within its bounds. */
  #adopt(lease: Lease, actual: Lease) {
    assert(actual.fence! > (this.#fences.get(lease.path) ?? 0), `the fence of ${lease.path} did not rise`);
    lease.fence = actual.fence;
    if (lease.until !== undefined) return lease;
    assert(actual.until! < this.model.second + GONE_SECONDS, `${lease.path} is kept too long for a silent waiter`);
    lease.until = actual.until;
    this.count("handed over");
    return lease;
  }

  #revive(actual: Lease) {
    const { model } = this;
    const lease = model.expired.findLast((old) => old.fence === actual.fence && old.path === actual.path);
    if (!lease) return;
    model.leases.push(lease);
    model.expired = model.expired.filter((other) => other !== lease);
    this.count("revived");
  }
}
