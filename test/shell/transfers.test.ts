/** Programs that fetch, mirror or list files. What is foreseen is compared with what the command then does. */
import { expect, test } from "vitest";
import { changedBetween, foresee, inShort, isInstalled, run, scratchRepositories, snapshot } from "./scratch.js";

const makeRepository = scratchRepositories();

function expectForeseen(command: string, expected: string) {
  const root = makeRepository();
  const before = snapshot(root);
  const foreseen = inShort(foresee(command, root), root).sort();
  expect(snapshot(root)).toEqual(before);
  expect(foreseen.join(" ")).toBe(expected);
  run(command, root);
  expect([...changedBetween(before, snapshot(root))].sort()).toEqual(foreseen.map((each) => each.slice(1)).sort());
}

test.each([
  ["sort -r -o a.ts a.ts", "+a.ts"],
  ["sort b.ts --output=a.ts", ">a.ts"],
  ["git ls-files -oi --exclude-standard fresh | xargs rm", "-fresh/n.log"],
  ["cd fresh && ls -A | xargs rm", "-fresh/n.log -fresh/n.txt"],
  ["cd fresh && rm $(ls)", "-fresh/n.log -fresh/n.txt"],
])("%j does %s", expectForeseen);

test.runIf(isInstalled("curl")).each([
  ['curl -fsSLo a.ts "file://$PWD/b.ts"', ">a.ts"],
  ['curl -H "Accept: o" --output a.ts "file://$PWD/b.ts"', ">a.ts"],
  ['curl -o - "file://$PWD/b.ts"', ""],
])("%j does %s", expectForeseen);

test.runIf(isInstalled("rsync")).each([
  ["rsync b.ts a.ts", ">a.ts"],
  ["rsync -av --delete --exclude '*.log' out/ fresh", "-fresh/n.txt >fresh/x.ts"],
  ["rsync b.ts new.ts", ">new.ts"],
  ["rsync -a out fresh/", ">fresh/out/x.ts"],
  ["rsync -an --delete out/ fresh", ""],
])("%j does %s", expectForeseen);

test.each([
  ["wget -qO a.ts https://example.invalid/a", ">a.ts"],
  ["wget -qO- https://example.invalid/a", ""],
  ["rsync -a example.invalid:a.ts a.ts", ">a.ts"],
  ["rsync -a example.invalid:src/ src", ""],
  ["rsync a.ts example.invalid:b.ts", ""],
  ['rsync -a --delete "$(pick)" src', ""],
])("%j, which needs the network, is only read: %s", (command, expected) => {
  const root = makeRepository();
  expect(inShort(foresee(command, root), root).join(" ")).toBe(expected);
});
