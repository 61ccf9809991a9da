import { expect, test } from "vitest";
import { MINUTE, World } from "../support/world.js";

test("with no server, later commands clear away expired leases and then the memory of them", () => {
  const world = new World();
  world.claim("A", "a b/ c/d");
  world.now += 31 * MINUTE;
  world.release("B", "other");
  expect(world.events.filter(({ op }) => op === "expire").map(({ path }) => path)).toEqual(["a", "b/", "c/d"]);
  world.now += 25 * 60 * MINUTE;
  world.release("B", "other");
  expect(world.table.scan("").map(([key]) => key)).toEqual(["tally"]);
});
