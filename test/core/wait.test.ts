import { expect, test } from "vitest";
import { claimOrWait, stopWaiting } from "../../src/core/wait.js";
import { MINUTE, targets, World } from "../support/world.js";

function waiter(world: World, actor: string, paths: string) {
  const command = {
    id: actor,
    actor,
    targets: targets(paths),
    durationMs: 30 * MINUTE,
    deadline: world.now + 60 * MINUTE,
  };
  return { ask: () => world.run(claimOrWait, command), leave: () => world.run(stopWaiting, command), command };
}

test("the commit that frees a path grants it to the oldest waiter", () => {
  const world = new World();
  world.claim("A", "a");
  const [first, second] = [waiter(world, "B", "a"), waiter(world, "C", "a")];
  first.ask();
  second.ask();
  first.ask();
  world.release("A", "a");
  expect(world.held()).toEqual(["a B"]);
  expect(first.ask()).toMatchObject([{ claimed_by: "B", expires_at: "2027-01-01T14:30:00Z" }]);
  expect(second.ask().obstacles).toMatchObject([{ claimed_by: "B" }]);
});

test("nobody slips ahead of a waiter when a lease expires", () => {
  const world = new World();
  world.claim("A", "a", { durationMs: 2000 });
  waiter(world, "B", "a").ask();
  world.now += 3000;
  expect(world.claim("C", "a").conflicts).toMatchObject([{ claimed_by: "B" }]);
});

test("a waiter holds nothing until all of its paths are free", () => {
  const world = new World();
  world.claim("A", "a b");
  waiter(world, "B", "a b").ask();
  world.release("A", "a");
  expect(world.held()).toEqual(["b A"]);
  world.release("A", "b");
  expect(world.held()).toEqual(["a B", "b B"]);
});

test.each([0, 3000, 6900, 7100])("a waiter that died %i ms before the release keeps nothing after 10 s", (ms) => {
  const world = new World();
  world.claim("A", "a");
  waiter(world, "B", "a").ask();
  world.now += ms;
  world.release("A", "a");
  world.now += 10_000 - ms;
  expect(world.held()).toEqual([]);
});

test("a waiter that leaves gives back what it was handed, but not what it had", () => {
  const world = new World();
  world.claim("A", "a");
  world.claim("B", "b");
  const leaving = waiter(world, "B", "a b");
  leaving.ask();
  waiter(world, "C", "a").ask();
  world.release("A", "a");
  leaving.leave();
  expect(world.held()).toEqual(["b B", "a C"]);
});

test("a wait that would close a cycle is refused at once", () => {
  const world = new World();
  world.claim("A", "a");
  world.claim("B", "b");
  world.claim("C", "c/");
  waiter(world, "A", "b").ask();
  waiter(world, "B", "c/x").ask();
  expect(waiter(world, "C", "a").ask()).toMatchObject({ error: "deadlock", cycle: ["C", "A", "B", "C"] });
  expect(waiter(world, "D", "a").ask().obstacles).toHaveLength(1);
});

test("running out of time is the usual refusal, and ends the wait", () => {
  const world = new World();
  world.claim("A", "a");
  const late = waiter(world, "B", "a");
  late.ask();
  late.command.deadline = world.now;
  expect(late.ask().error).toBe("already claimed");
  world.release("A", "a");
  expect(world.held()).toEqual([]);
});
