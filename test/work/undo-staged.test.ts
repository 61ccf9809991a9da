import { expect, test } from "vitest";
import { sharedCopy, TEN } from "../support/authors.js";

/** Each step is an author's edit of `a.ts`, or `git add`. Then `a` undoes. */
const STORIES: [name: string, steps: string[], staged: string][] = [
  ["its own later lines", ["a 2 two", "add", "a 8 eight"], TEN],
  ["its own rewording", ["a 2 two", "add", "a two zwei"], TEN],
  ["another's unstaged line", ["a 2 two", "add", "b 8 eight"], TEN],
  ["another's unstaged line next to it", ["a 2 two", "add", "b 3 three"], TEN],
  ["another's staged line next to it", ["a 2 two", "b 3 three", "add", "b 4 four"], TEN.replace("3", "three")],
  ["a line that only the index has", ["a 2 two", "b 8 eight", "add", "b eight acht"], TEN.replace("8", "eight")],
  ["nothing of its own staged", ["b 3 three", "add", "a 2 two"], TEN.replace("3", "three")],
];

test.each(STORIES)("undo unstages only its lines in a partly staged file: %s", async (_, steps, staged) => {
  const copy = sharedCopy();
  for (const [who, old, fresh] of steps.map((step) => step.split(" "))) {
    if (who === "add") copy.git("add", "a.ts");
    else copy[who as "a" | "b"].replace("a.ts", `${old}\n`, `${fresh}\n`);
  }
  expect((await copy.a.undo()).warnings).toEqual([]);
  expect(copy.git("show", ":a.ts")).toBe(staged);
});

test("undo unstages a binary file, and a file that was deleted after it was staged", async () => {
  const { a, git } = sharedCopy();
  a.write("a.ts", "one\0");
  a.write("b.ts", "staged\n");
  git("add", "-A");
  a.write("a.ts", "two\0");
  a.remove("b.ts");
  await a.undo();
  expect(git("status", "-s")).toBe("");
});
