import { applyPatch } from "diff";
import { expect, test } from "vitest";
import { unifiedHunks } from "../../src/work/text-diff.js";

const numbers = (count: number) => Array.from({ length: count }, (_, index) => `${index + 1}\n`);
const THIRTY = numbers(30).join("");

test("changes that lie close together share a hunk", () => {
  const hunks = unifiedHunks(THIRTY, THIRTY.replace("2\n", "two\n").replace("9\n", "").replace("30\n", "30"));
  expect(hunks.match(/^@@.*|^[-+\\].*/gm)).toEqual([
    ...["@@ -1,12 +1,11 @@", "-2", "+two", "-9"],
    ...["@@ -27,4 +26,4 @@", "-30", "+30", "\\ No newline at end of file"],
  ]);
});

test.each([
  ["a new file", "", THIRTY],
  ["an emptied file", THIRTY, ""],
  ["12,000 reversed lines", numbers(12_000).join(""), numbers(12_000).reverse().join("")],
])("the hunks apply: %s", (_, before, after) => {
  expect(applyPatch(before, `--- a\n+++ b\n${unifiedHunks(before, after)}`)).toBe(after);
});
