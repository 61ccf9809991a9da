import { resolve } from "node:path";
import { expect, test } from "vitest";
import { patchEffects } from "../../src/hooks/patch.js";
import { inShort } from "../shell/scratch.js";

const root = resolve("/repo");
const effectsOf = (patch: string) => inShort(patchEffects(patch, root), root);
const wrap = (body: string) => `*** Begin Patch\n${body}\n*** End Patch\n`;
const PATCH = wrap(`*** Add File: new file.ts
+x
*** Update File: a.ts
@@
-old
+new
*** Update File: b.ts
*** Move to: c.ts
@@
-old
+new
*** Delete File: gone.txt`);

test.each([
  ["as sent", PATCH],
  ["with CRLF", PATCH.replaceAll("\n", "\r\n")],
  ["with a BOM and no last newline", `\ufeff${PATCH.trimEnd()}`],
])("every kind of change, %s", (_, patch) => {
  expect(effectsOf(patch)).toEqual([">new file.ts", "+a.ts", "-b.ts", ">c.ts", "-gone.txt"]);
});

test.each([
  ["padded headers", "  *** Add File: a  \n+x\n *** Delete File:  b\t", [">a", "-b"]],
  ["a padded header after a hunk", "*** Update File: a\n@@\n+x\n  *** Delete File: b", ["+a", "-b"]],
  ["an absolute path", `*** Delete File: ${resolve(root, "a")}`, ["-a"]],
  ["a move onto itself", "*** Update File: a\n*** Move to: ./a\n@@\n+x", ["+a"]],
  ["added text like a header", "*** Add File: a\n+*** Delete File: b", [">a"]],
  ["hunk text like a header", "*** Update File: a\n@@\n *** Delete File: b\n-*** Add File: c", ["+a"]],
  ["a move of nothing", "*** Move to: a", []],
  ["a header without a path", "*** Add File: ", []],
])("%s", (_, body, expected) => {
  expect(effectsOf(wrap(body))).toEqual(expected);
});
