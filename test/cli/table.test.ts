import { expect, test } from "vitest";
import { claimsTable } from "../../src/cli/table.js";
import { inAnyClone } from "../../src/core/scope.js";

const times = { claimed_at: "2027-01-01T00:00:00Z", expires_at: "2027-01-01T00:10:00Z" };
const clonesShown = (...copies: string[]) =>
  claimsTable(
    copies.map((copy) => ({ path: "a.ts", claimed_by: "A", fence: 1, copy, ...times })),
    0,
  ).flatMap((line) => line.match(/clone [^,)]+/) ?? []);

test("clones are named only where there are several, and a claim from format 1 is in none", () => {
  expect(clonesShown("abc", "abc/tree", inAnyClone())).toEqual([]);
  expect(clonesShown("abc", "def/tree", inAnyClone())).toEqual(["clone abc", "clone def"]);
});
