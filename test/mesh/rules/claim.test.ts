import fc from "fast-check";
import { expect, test } from "vitest";
import { areRelated } from "../../../src/core/actors.js";
import { keyOf, overlap } from "../../../src/core/keys.js";
import { listClaims } from "../../../src/core/queries.js";
import { meshClaim } from "../../../src/mesh/rules/claim.js";
import { disconnect } from "../../../src/mesh/rules/presence.js";
import { meshRelease } from "../../../src/mesh/rules/release.js";
import { MINUTE, targets, World } from "../../support/world.js";

const step = fc.record({
  op: fc.constantFrom("mesh", "mesh", "shared", "meshRelease", "claim", "release", "disconnect", "pass"),
  actor: fc.constantFrom("A", "A/x", "A/y", "B"),
  paths: fc.subarray(["a", "b", "d/", "d/a", "d/b"], { minLength: 1, maxLength: 3 }).map((paths) => paths.join(" ")),
});

test("whatever mix of Mesh and plain commands runs, strangers never overlap and a claim is released whole", () => {
  const property = fc.property(fc.array(step, { maxLength: 40, size: "max" }), (steps) => {
    const world = new World();
    const live = () => listClaims(world.table, {}, world.now);
    for (const { op, actor, paths } of steps) {
      const command = { actor, targets: targets(paths) };
      if (op === "mesh" || op === "shared")
        world.run(meshClaim, { ...command, details: { allow_sub_agents: op === "shared" } });
      if (op === "claim" || op === "release") world[op](actor, paths);
      if (op === "disconnect") world.run(disconnect, command);
      if (op === "pass") world.now += 11 * MINUTE;
      if (op === "meshRelease") {
        const before = live();
        const named = before.filter((claim) => claim.claimed_by === actor && paths.split(" ").includes(claim.path));
        world.run(meshRelease, command);
        const goes = (claim: (typeof before)[0]) =>
          named.some((one) => one === claim || (one.group && one.group === claim.group));
        expect(live()).toEqual(before.filter((claim) => !goes(claim)));
      }
      const claims = live();
      const clashes = claims.filter((a) =>
        claims.some((b) => overlap(keyOf(a), keyOf(b)) && !areRelated(a.claimed_by, b.claimed_by)),
      );
      expect(clashes).toEqual([]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
