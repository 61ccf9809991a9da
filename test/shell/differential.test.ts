import { describe, expect, test } from "vitest";
import { EXACT, EXACT_IN_ZSH } from "./commands.js";
import { changedBetween, foresee, inShort, isInstalled, run, scratchRepositories, snapshot } from "./scratch.js";

const makeRepository = scratchRepositories();

for (const [shell, commands] of [
  ["bash", EXACT],
  ["zsh", EXACT_IN_ZSH],
] as const) {
  // The commands use GNU options.
  describe.runIf(process.platform === "linux" && isInstalled(shell))(`against the real ${shell}`, () => {
    test.each(commands)("%s", async (command) => {
      const root = makeRepository();
      const before = snapshot(root);
      const predicted = inShort(foresee(command, root, shell), root).flatMap((effect) => {
        const path = effect.slice(1);
        const inside = [...before.keys()].filter((file) => file.startsWith(`${path}/`));
        return inside.length > 0 ? inside : [path];
      });
      run(`${command}\nwait`, root, shell);
      expect(new Set(predicted)).toEqual(changedBetween(before, snapshot(root)));
    });
  });
}

test.each([
  "git show HEAD:a.ts > a.ts",
  "cd src && git cat-file -p old:c.md > ../a.ts",
  "cp loose.txt a.ts",
  "cat b.ts c.md > a.ts",
  "printf '%s\\n' one two | tee a.ts",
  "name=x; cat > a.ts <<EOF\nconst $name = 1;\nEOF",
  "echo new > t && mv t a.ts",
])("what %j leaves in the file is known beforehand", async (command) => {
  const root = makeRepository();
  const write: any = foresee(command, root).at(-1);
  const content = write.content().toString();
  run(command, root);
  expect([write.whole, content]).toEqual([true, snapshot(root).get("a.ts")]);
});
