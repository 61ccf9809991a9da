import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { join } from "../../src/cli/quick-path.js";

test("the quick join gives what Node's does", () => {
  const part = fc.string({ unit: fc.constantFrom("a", ".", "/", "\\", "\n", "é"), maxLength: 4 });
  fc.assert(
    fc.property(fc.array(part, { maxLength: 4 }), (parts) => join(...parts) === path.join(...parts)),
    { numRuns: 5000 },
  );
  expect(() => join("a", undefined as never)).toThrow(TypeError);
});
