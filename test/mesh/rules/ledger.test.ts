import { expect, test } from "vitest";
import { begin } from "../../../src/mesh/rules/claim.js";
import { LEDGER_SIZE, listEntries, report } from "../../../src/mesh/rules/ledger.js";
import { MINUTE, targets, World } from "../../support/world.js";

test("the ledger keeps its latest 1,000 entries", () => {
  const world = new World();
  for (let n = 1; n <= 2500; n++) world.run(report, { type: "NOTE", content: String(n), agentName: "A" });
  const entries = listEntries(world.table, { limit: Number.POSITIVE_INFINITY });
  expect([entries.length, entries[0]?.content, entries.at(-1)?.content]).toEqual([LEDGER_SIZE, "2500", "1501"]);
});

test("a caller that cannot write to the ledger is never asked to", () => {
  const world = new World();
  const command = { actor: "A", durationMs: 60 * MINUTE, details: { ticket: "T" } };
  world.run(begin, { ...command, targets: targets("a") });
  world.now += 40 * MINUTE;
  expect(world.run(begin, { ...command, targets: targets("b"), needsLedger: true }).error).toBe("the ledger is stale");
  expect(world.run(begin, { ...command, targets: targets("b") }).claims).toHaveLength(1);
});
