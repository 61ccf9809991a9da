import fc from "fast-check";
import { expect, test } from "vitest";
import { mayWrite } from "../../../src/edits/shell/may-write.js";
import { predict } from "../../../src/edits/shell/predict.js";
import { commandLines, RUNS } from "./generators.js";
import { scratchRepositories } from "./scratch.js";

const makeRepository = scratchRepositories();

test.each([
  "ls -la",
  "npm test",
  "npm install",
  "git status",
  "git diff --stat HEAD~1",
  "env | grep x",
  "npm run build 2>&1 | tail -20",
  "grep -rn format src/*.ts 2>/dev/null",
  "sed -n 1,40p src/a.ts",
  "cd src && cat a.ts",
  "echo $HOME",
  "find src -name '*.ts' | xargs grep -n patches",
  "./build.sh | tail",
])("%s needs no parser", (command) => {
  expect(mayWrite(command)).toBe(false);
});

test("never hides an effect that the full analysis finds", { timeout: 600_000 }, async () => {
  const root = makeRepository();
  let withEffects = 0;
  const property = fc.asyncProperty(commandLines, async (command) => {
    if ((await predict(command, root)).length === 0) return;
    withEffects++;
    expect(mayWrite(command)).toBe(true);
  });
  await fc.assert(property, RUNS);
  expect(withEffects).toBeGreaterThan(RUNS.numRuns / 10);
});
