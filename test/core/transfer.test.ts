import { expect, test } from "vitest";
import { transfer } from "../../src/core/transfer.js";
import { targets, World } from "../support/world.js";

const give = (world: World, paths: string) => world.run(transfer, { actor: "A", targets: targets(paths), to: "B" });

test("a folder takes the giver's claims inside it along", () => {
  const world = new World();
  world.claim("A", "src/ src/a other");
  give(world, "src/");
  expect(world.held()).toEqual(["other A", "src/ B", "src/a B"]);
});

test("a file cannot leave a folder that the giver keeps", () => {
  const world = new World();
  world.claim("A", "src/ src/a");
  expect(give(world, "src/a").conflicts).toMatchObject([{ path: "src/", claimed_by: "A" }]);
  expect(world.held()).toEqual(["src/ A", "src/a A"]);
});

test("a folder cannot go while the giver's sub-agent works in it", () => {
  const world = new World();
  world.claim("A", "src/");
  world.claim("A/one", "src/a");
  expect(give(world, "src/").code).toBe("conflict");
});
