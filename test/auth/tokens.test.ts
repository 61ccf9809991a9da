import { expect, test } from "vitest";
import { addToken, listTokens, NEVER, restoreWithTokens, revokeTokens, tokenOwnerOf } from "../../src/auth/tokens.js";
import { World } from "../support/world.js";

let minted = 0;
const create = (world: World, name: string) =>
  world.run(addToken, { hash: `h${minted++}`, name, role: "generator", scopes: [], until: NEVER });
const namesIn = (world: World) => listTokens(world.table, world.now).map(({ name }) => name);
const restoreFrom = (world: World, older: World) =>
  world.run((draft, _, now) => restoreWithTokens(draft, older.table, [], now), {});

test("revoking ends a name's tokens and its sub-agents', and none that is made afterwards", () => {
  const world = new World();
  for (const name of ["lead", "lead", "lead/a", "lead/a/b", "leader"]) create(world, name);
  expect(world.run(revokeTokens, { name: "lead" })).toHaveLength(4);
  create(world, "lead/a");
  expect(world.run(revokeTokens, { name: "other" })).toEqual([]);
  expect(namesIn(world)).toEqual(["leader", "lead/a"]);
  expect(["lead", "lead/a/b"].map((actor) => tokenOwnerOf(world.table, actor, world.now))).toEqual([
    undefined,
    "lead/a",
  ]);
});

test.each(["first", "last"])("a token stays revoked when a memory that holds it is restored %s", (order) => {
  const [stale, informed, fresh] = [new World(), new World(), new World()];
  for (const name of ["gone", "gone/sub", "kept"]) create(stale, name);
  informed.table.apply(stale.table.scan(""));
  informed.run(revokeTokens, { name: "gone" });
  for (const memory of order === "first" ? [stale, informed] : [informed, stale]) restoreFrom(fresh, memory);
  expect(namesIn(fresh)).toEqual(["kept"]);
  expect(tokenOwnerOf(fresh.table, "gone", fresh.now)).toBeUndefined();
});

test("a family has at most 1,000 tokens", () => {
  const world = new World();
  for (let n = 0; n < 1000; n++) create(world, `lead/${n}`);
  expect(create(world, "lead")).toMatchObject({ code: "at_capacity", detail: expect.stringContaining("1000") });
  expect(create(world, "other").name).toBe("other");
});
