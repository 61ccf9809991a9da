import fc from "fast-check";
import { expect, test } from "vitest";
import { byPath } from "../../src/board/page/data/groups.js";
import { stretchesOf } from "../../src/board/page/data/lanes.js";
import { Mirror } from "../../src/board/page/data/mirror.js";
import type { ClaimEvent } from "../../src/core/model.js";
import { moved } from "../../src/core/move.js";
import { listClaims } from "../../src/core/queries.js";
import { transfer } from "../../src/core/transfer.js";
import { MINUTE, target, targets, World } from "../support/world.js";

const listed = (world: World) => listClaims(world.table, {}, world.now);
const sorted = (claims) => claims.toSorted((a, b) => byPath(a, b) || a.claimed_by.localeCompare(b.claimed_by));
const move = (world: World, actor: string, ...pairs: string[][]) =>
  world.run(moved, { actor, moves: pairs.map(([from, to]) => ({ from: target(from), to: target(to) })) });

const actor = fc.constantFrom("A", "A/x", "A/y", "B");
const path = fc.constantFrom("a", "b", "d/", "d/a", "e/", "e/a");
const pair = fc.constantFrom(["a", "b"], ["b", "d/a"], ["d/", "e/"], ["e/a", "a"]);
const step = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.tuple(actor, path).map(
      ([who, what]) =>
        (world) =>
          world.claim(who, what),
    ),
  },
  fc.tuple(actor, path, fc.boolean()).map(
    ([who, what, force]) =>
      (world) =>
        world.release(who, what, { force }),
  ),
  fc.tuple(actor, path, actor).map(
    ([who, what, to]) =>
      (world) =>
        who === to || world.run(transfer, { actor: who, targets: targets(what), to }),
  ),
  fc.tuple(actor, pair).map(
    ([who, ends]) =>
      (world) =>
        move(world, who, ends),
  ),
  fc.tuple(actor, pair).map(
    ([who, ends]) =>
      (world) =>
        move(world, who, ends, ends.toReversed()),
  ),
  fc.constant((world) => (world.now += 11 * MINUTE)),
);

test("the copy equals the listing, whenever after the start of the stream that was taken", () => {
  const steps = fc.array(step, { maxLength: 20, size: "max" });
  const property = fc.property(steps, steps, steps, (beforeStream, beforeListing, afterwards) => {
    const world = new World();
    const mirror = new Mirror();
    for (const act of beforeStream) act(world);
    world.events = [];
    for (const act of beforeListing) act(world);
    mirror.setClaims(listed(world));
    for (const act of afterwards) act(world);
    for (const [id, event] of world.events.entries()) mirror.apply({ id, ...event });
    expect(sorted(mirror.claimsAt(world.now))).toEqual(sorted(listed(world)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("waits that overlap each keep their own path, blocker and length", () => {
  const at = (seconds) => new Date(seconds * 1000).toISOString();
  const events = [
    { op: "wait", wait_id: "1", path: "a", holder: "A", at: at(0) },
    { op: "wait", wait_id: "2", path: "b", holder: "C", at: at(57) },
    { op: "unwait", wait_id: "1", path: "a", holder: "A", at: at(60), waited_ms: 60_000 },
    // A waiter that was killed is noticed later.
    { op: "unwait", wait_id: "2", path: "b", holder: "C", at: at(900), waited_ms: 10_000 },
  ].map((event, id) => ({ id, actor: "B", ...event }) as ClaimEvent);
  const stretches = stretchesOf(events, [], [], 1_000_000);
  expect(stretches.map(({ path, blocker, start, end }) => [path, blocker, (end - start) / 1000])).toEqual([
    ["a", "A", 60],
    ["b", "C", 10],
  ]);
});

test("a claim that is moved or swapped has a stretch on each path, in its holder's lane", () => {
  const world = new World();
  const start = Math.floor(world.now / 1000) * 1000;
  const minutes = (time) => (time - start) / MINUTE;
  for (const act of [
    () => world.claim("A", "a"),
    () => world.claim("A", "b"),
    () => move(world, "A", ["a", "b"], ["b", "a"]),
    () => move(world, "A/x", ["a", "c"]),
    () => world.release("A", "b c"),
  ]) {
    act();
    world.now += MINUTE;
  }
  const stretches = stretchesOf(world.events, listed(world), [], world.now);
  expect(stretches.map(({ actor, path, start, end }) => [actor, path, minutes(start), minutes(end)])).toEqual([
    ["A", "a", 0, 2],
    ["A", "b", 1, 2],
    ["A", "b", 2, 4],
    ["A", "a", 2, 3],
    ["A", "c", 3, 4],
  ]);
});
