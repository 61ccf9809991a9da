import { expect, test } from "vitest";
import { moved } from "../../src/core/move.js";
import { target, World } from "../support/world.js";

test("a parent's claim and its sub-agent's stay separate grants through a move", () => {
  const world = new World();
  world.claim("P", "a");
  world.claim("P/one", "a");
  const [, { fence }] = world.run(moved, { actor: "P/one", moves: [{ from: target("a"), to: target("b") }] });
  world.release("admin", "b", { force: true, fence });
  expect(world.held()).toEqual(["b P"]);
});
