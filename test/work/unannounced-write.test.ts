/** An agent whose hook was killed writes without waiting for a commit, and so perhaps while git's hooks run. */
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stage } from "../support/stage.js";

const file = (...bodies: string[]) =>
  bodies.map((body, n) => `function part${n}() {\n${body}  next();\n}\n\n`).join("");
const [A, B, C] = ["  byA();\n", "  byB();\n", "  byC();\n"];

test.each([
  ["adds a line", file(A, B, C)],
  ["was made from an older file, and so drops a committed line", file(A, "", C)],
])("a write during another's commit that %s is not the committer's", async (_, written) => {
  const { a, root, git, text } = await stage({ "a.ts": file("", B, "") });
  await a.edit("a.ts", "function part0() {\n", `function part0() {\n${A}`);
  fs.writeFileSync(join(root, ".git/written"), written);
  fs.writeFileSync(join(root, ".git/hooks/pre-commit"), "#!/bin/sh\ncat .git/written > a.ts\n", { mode: 0o755 });

  await a.run("kiwi commit -m first");
  await a.run("kiwi commit -m second --uncertain skip --no-verify");

  expect(git("show", "HEAD:a.ts")).toBe(file(A, B, ""));
  expect(text("a.ts")).toBe(written);
});
