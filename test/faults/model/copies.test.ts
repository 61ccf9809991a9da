// Generated work by agents and claimers in several copies, decided by the hooks' policy and the gate.
import assert from "node:assert/strict";
import { expect, test } from "vitest";
import { allLeases } from "../../../src/core/leases.js";
import type { Claim } from "../../../src/core/model.js";
import { moved } from "../../../src/core/move.js";
import { isLive } from "../../../src/core/time.js";
import { transfer } from "../../../src/core/transfer.js";
import { claimOrWait, type WaitCommand } from "../../../src/core/wait.js";
import * as gate from "../../../src/hooks/gate.js";
import { type Act, fingerprintOf, judge, type Risk } from "../../../src/hooks/policy.js";
import { target, targets, World } from "../../support/world.js";
import { type Chance, chance, overlap, TORTURE } from "../chance.js";
import { areRelated } from "./model.js";

const ACTORS = ["p", "p/x", "q", "r", "s"];
const COPIES = ["one", "one/tree", "two"];
const FILES = ["a/b", "a/c", "a/d/e", "f", "g"];
const PATHS = [...FILES, "a", "a/d"];
/** Without an act, an edit leaves others' lines as they are. */
const ACTS: (Act | undefined)[] = [undefined, undefined, "quote", "alter", "replace", "delete", "discard", "stash"];

const appliesIn = (lease: Claim, copy: string | undefined) => !lease.copy || !copy || lease.copy === copy;
const keepsOut = (lease: Claim, actor: string) => !`${actor}/`.startsWith(`${lease.claimed_by}/`);

class Play {
  readonly world = new World();
  readonly seen = new Set<string>();
  readonly #random: Chance;
  readonly #working = new Set<string>();
  readonly #warned = new Map(ACTORS.map((actor) => [actor, new Set<string>()]));
  readonly #waits = new Map<string, WaitCommand>();
  /** The uncommitted lines. */
  #lines: { copy: string; file: string; author: string; at: number }[] = [];

  constructor(seed: number) {
    this.#random = chance(seed);
  }

  get leases() {
    return allLeases(this.world.table).filter((lease) => isLive(lease, this.world.now));
  }

  step() {
    const { world } = this;
    const random = this.#random;
    const caller = { actor: random.pick(ACTORS), copy: random.pick(COPIES) };
    const { actor, copy } = caller;
    const paths = random.some(PATHS, 2).join(" ");
    const own = this.leases.filter((lease) => lease.claimed_by === actor).map(({ path }) => path);
    const held = target(random.pick(own.length > 0 ? own : FILES));
    const here = random.oneIn(2);
    const edit = () => this.#edit(caller, random.pick(FILES), random.pick(ACTS));
    random.pick([
      ...[edit, edit, edit, edit, edit],
      () => world.claim(actor, paths, { copy, here, durationMs: random.pick([5000, 60_000]) }),
      () => world.release(actor, held.path, { copy }),
      () => world.run(transfer, { ...caller, targets: [held], to: random.pick(ACTORS) }),
      () => {
        const to = target(random.pick(FILES));
        if (FILES.includes(held.path) && to.key !== held.key)
          world.run(moved, { ...caller, moves: [{ from: held, to }] });
      },
      () => {
        const wait = { ...caller, here, id: actor, targets: targets(paths), durationMs: 5000 };
        if (!this.#waits.has(actor)) this.#waits.set(actor, { ...wait, deadline: world.now + 3_600_000 });
      },
      () => {
        this.#working.delete(actor);
        world.run((draft, command, now) => gate.release(draft, gate.endedBy(draft, command, now), now), {
          ...caller,
          of: "turn" as const,
          keep: [],
        });
      },
      () => (this.#lines = this.#lines.filter(({ author }) => author !== actor)),
    ])();
    world.now += random.pick([1, 1, 500, 2000]);
    this.#askAgain();
    this.#checkClaims();
  }

  /** Whoever does not wait finishes, until nobody waits. */
  finish() {
    for (let round = 0; this.#waits.size > 0; round++) {
      assert(round < ACTORS.length, `${[...this.#waits.keys()]} wait for each other for ever`);
      for (const actor of ACTORS) if (!this.#waits.has(actor)) this.world.release(actor, "", { targets: "all" });
      this.#askAgain();
    }
  }

  #askAgain() {
    for (const [actor, wait] of this.#waits) {
      const reply = this.world.run(claimOrWait, wait);
      wait.place = reply.place;
      if (!reply.askAgainAt) this.#waits.delete(actor);
      if (reply.code === "deadlock") this.seen.add("deadlock");
    }
  }

  #edit({ actor, copy }: { actor: string; copy: string }, file: string, act: Act | undefined) {
    const { world } = this;
    this.#working.add(actor);
    const reached = act ? this.#lines.filter((line) => line.copy === copy && line.file === file) : [];
    const risks = reached.map(({ author, at }): Risk => ({ act: act!, subject: file, authors: [author], at }));
    const warned = this.#warned.get(actor)!;
    const authorNamed = (name: string) =>
      ({ state: this.#working.has(name) ? "working" : "idle", lastSeen: world.now, released: {} }) as const;
    const decide = () => judge({ actor, startedAt: 0, refusedOnce: warned, authorNamed }, risks);
    const { decision, against, repeated } = decide();
    this.seen.add(`policy ${decision}`);

    const strangers = reached.filter(({ author }) => !areRelated(author, actor));
    if (reached.every(({ author }) => author === actor)) assert.equal(decision, "pass");
    if (strangers.some(({ author }) => this.#working.has(author))) assert.equal(decision, "refuse");
    if (decision === "pass" && act !== "quote" && act !== "alter") {
      for (const { author } of strangers)
        assert(
          repeated.some((finding) => finding.author === author),
          "lost unwarned",
        );
    }
    if (decision === "once") {
      for (const { risk } of against) warned.add(fingerprintOf(risk));
      assert.equal(decide().decision, "pass");
    }

    const before = this.leases;
    const sharesFiles = !this.#random.oneIn(4);
    const yielding = sharesFiles ? ACTORS.filter((other) => other !== actor) : [];
    const refusals = against.map(({ author }) => ({ path: file, holder: author }));
    const touches = [{ ...target(file), kind: "claim" as const }];
    const { held } = world.run(gate.write, { actor, copy, touches, yielding, refusals }) as gate.Verdict;
    const covering = before.filter((lease) => appliesIn(lease, copy) && overlap(lease.path, file));
    const isHolder = covering.some((lease) => lease.claimed_by === actor && lease.path === file);
    const others = isHolder ? [] : covering.filter((lease) => keepsOut(lease, actor));
    const isRefused = others.some(({ auto }) => !auto || !sharesFiles);
    const isBehindWaiter = held.length > 0 && held.every(({ status }) => status === "waiting");
    if (isBehindWaiter) assert(!isHolder && held.every(({ claimed_by }) => this.#waits.has(claimed_by)));
    else assert.equal(held.length > 0, isRefused, `${actor} writes ${file} in ${copy}`);
    this.seen.add(isBehindWaiter ? "gate behind a waiter" : isRefused ? "gate held" : "gate free");
    if (held.length > 0 || decision !== "pass") return;

    const holders = this.leases.filter((lease) => appliesIn(lease, copy) && lease.path === file);
    const granted = holders.find(({ claimed_by }) => claimed_by === actor);
    assert(granted, `${actor} writes ${file} in ${copy} without a claim`);
    for (const former of others) assert(granted.fence > former.fence, "the fence did not rise");
    if (others.length > 0) this.seen.add("changed hands");
    this.#lines = [
      ...this.#lines.filter((line) => !reached.includes(line)),
      { copy, file, author: actor, at: world.now },
    ];
  }

  #checkClaims() {
    const { leases, world } = this;
    for (const lease of leases) {
      const { claimed_by: actor, path } = lease;
      const strangers = leases.filter((other) => overlap(other.path, path) && !areRelated(other.claimed_by, actor));
      assert(!strangers.some((other) => appliesIn(other, lease.copy)), `two holders of ${path}`);
      if (strangers.length > 0) this.seen.add("a holder in each of two copies");

      // Whoever is granted a path may write it, unless it has let a sub-agent in.
      const touches = FILES.filter((file) => overlap(file, path)).map((file) => ({
        ...target(file),
        kind: "claim" as const,
      }));
      for (const copy of COPIES.filter((each) => appliesIn(lease, each))) {
        const { held } = gate.look(world.table, { actor, copy, touches }, world.now);
        const inTheWay = held.filter(({ claimed_by }) => !claimed_by.startsWith(`${actor}/`));
        assert.deepEqual(inTheWay, [], `${actor} was granted ${path}, but may not write it in ${copy}`);
      }
    }
  }
}

test("one holder in each copy, who may write what it holds; no working agent's lines are lost; every wait ends", () => {
  const seen = new Set<string>();
  for (let seed = 0; seed < (TORTURE ? 5000 : 100); seed++) {
    const play = new Play(seed);
    try {
      for (let step = 0; step < 100; step++) play.step();
      play.finish();
    } catch (error) {
      const last = play.world.events.slice(-10).map(({ op, actor, path, copy }) => `${op} ${actor} ${path} ${copy}`);
      (error as Error).message += `\nwith seed ${seed}, after:\n${last.join("\n")}\n${JSON.stringify(play.leases)}`;
      throw error;
    }
    for (const outcome of play.seen) seen.add(outcome);
  }
  expect([...seen].sort()).toEqual([
    ...["a holder in each of two copies", "changed hands", "deadlock"],
    ...["gate behind a waiter", "gate free", "gate held", "policy once", "policy pass", "policy refuse"],
  ]);
});
