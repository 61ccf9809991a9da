import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { shellEffects } from "../../../src/edits/shell/effects.js";
import { EXACT } from "./commands.js";
import { bash, inShort, scratchRepositories } from "./scratch.js";

const makeRepository = scratchRepositories();

function snapshot(root: string) {
  const files = new Map<string, string>();
  for (const entry of readdirSync(root, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isDirectory() || relative(root, path).startsWith(".git/")) continue;
    files.set(relative(root, path), entry.isSymbolicLink() ? readlinkSync(path) : readFileSync(path, "utf8"));
  }
  return files;
}

// The commands use GNU options.
test.runIf(process.platform === "linux").each(EXACT)("%s", { timeout: 60_000 }, async (command) => {
  const root = makeRepository();
  const before = snapshot(root);
  const predicted = inShort(await shellEffects(command, root), root).flatMap((effect) => {
    const path = effect.slice(1);
    const inside = [...before.keys()].filter((file) => file.startsWith(`${path}/`));
    return inside.length > 0 ? inside : [path];
  });
  bash(command, root);
  const after = snapshot(root);
  const changed = [...before.keys(), ...after.keys()].filter((file) => before.get(file) !== after.get(file));
  expect(new Set(predicted)).toEqual(new Set(changed));
});
