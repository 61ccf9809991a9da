import { expect, test } from "vitest";
import { restore } from "../../src/core/restore.js";
import { World } from "../support/world.js";

test("old claims come back, except where a newer grant got there first, and that holder is told", () => {
  const before = new World();
  before.claim("A", "src/ b");
  const after = new World();
  after.now += 1000;
  after.claim("B", "src/a");
  after.run((draft, _, now) => restore(draft, before.table, [], now), {});
  expect(after.held()).toEqual(["b A", "src/a B"]);
  expect(after.release("A", "src/").lost).toMatchObject({ how: "superseded", to: "B" });
});
