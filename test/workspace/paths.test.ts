import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { foldFor } from "../../src/workspace/folding.js";
import { API_PATHS, resolvePath } from "../../src/workspace/paths.js";
import { findWorkspace } from "../../src/workspace/workspace.js";
import { git, scratch, scratchRepo, writeFiles } from "../support/scratch.js";

function setUp() {
  const root = scratchRepo();
  const outside = scratch({ secret: "" });
  fs.symlinkSync("src/a.ts", join(root, "link.ts"));
  fs.symlinkSync("src/new.ts", join(root, "dangling.ts"));
  fs.mkdirSync(join(root, "src/deep"));
  fs.symlinkSync("src/deep", join(root, "deep"));
  fs.symlinkSync("loop", join(root, "loop"));
  fs.symlinkSync(outside, join(root, "out"));
  fs.symlinkSync(root, join(outside, "root"));
  const workspace = findWorkspace({ cwd: root });
  return { root, outside, workspace, pathOf: (path: string, style = {}) => resolvePath(workspace, path, style).path };
}

test("every spelling of a file, existing or not, has one key", () => {
  const { root, outside, pathOf } = setUp();
  for (const name of ["a.ts", "new.ts"]) {
    const spellings = [`./src//${name}`, `src/x/../${name}`, `${root}/src/${name}`, `src\\${name}`, `deep/../${name}`];
    spellings.push(
      `${outside}/root/src/${name}`,
      `missing/../deep/../${name}`,
      name === "a.ts" ? "link.ts" : "dangling.ts",
    );
    expect(spellings.map((path) => pathOf(path))).toEqual(spellings.map(() => `src/${name}`));
  }
});

test("a folder ends in a slash, whether or not it was typed", () => {
  const { pathOf } = setUp();
  expect(["src", "src/.", "new/", "src/a.ts/", "."].map((path) => pathOf(path))).toEqual([
    "src/",
    "src/",
    "new/",
    "src/a.ts",
    "./",
  ]);
});

test.skipIf(process.platform === "win32")("a file whose name has a backslash keeps it", () => {
  const { root, pathOf } = setUp();
  writeFiles(root, { "src\\a.ts": "" });
  expect(pathOf("src\\a.ts")).toBe("src\\a.ts");
});

test.each([
  ["../x", "path is outside the workspace"],
  ["out/secret", "path is outside the workspace"],
  ["/no/such/place", "path is outside the workspace"],
  [".git/config", "path is reserved"],
  ["src/../.kiwi/state/x", "path is reserved"],
  ["loop", "a loop of symbolic links"],
  ["", "path is required"],
  ["a\0b", "cannot hold NUL"],
  ["é".repeat(2049), "the limit is 4096 bytes"],
])("%#: a bad path is refused with its cause", (path, cause) => {
  expect(() => setUp().pathOf(path)).toThrow(cause);
});

test("other dotfiles are ordinary", () => {
  const paths = [".gitignore", ".github/ci.yml", ".kiwi/config.json", ".kiwi/statement", "..a"];
  const { pathOf } = setUp();
  expect(paths.map((path) => pathOf(path))).toEqual(paths);
});

test("a leading slash may mean the root, unless the path fits the machine's folders better", () => {
  const { pathOf } = setUp();
  expect(pathOf("/src/a.ts", API_PATHS)).toBe("src/a.ts");
  expect(pathOf("/src/new.ts", API_PATHS)).toBe("src/new.ts");
  expect(() => pathOf(join(scratch(), "new.ts"), API_PATHS)).toThrow("outside");
  expect(() => pathOf("/src/a.ts")).toThrow("outside");
});

test("where the disk folds names, so do keys, while paths keep their spelling", () => {
  const workspace = { ...setUp().workspace, fold: foldFor({ ignoresCase: true, ignoresForm: true }) };
  const [composed, decomposed] = ["New/Caf\u00e9.ts", "new/CAFE\u0301.TS"].map((path) => resolvePath(workspace, path));
  expect(composed!.key).toBe(decomposed!.key);
  expect(composed!.path).toBe("New/Caf\u00e9.ts");
});

describe("with several checkouts", () => {
  test("a path means the same file in every worktree, also in one that lies inside the main checkout", () => {
    const { root, outside, pathOf } = setUp();
    git(root, "worktree", "add", "-q", "trees/inner");
    git(root, "worktree", "add", "-q", join(outside, "outer"));
    expect(pathOf("trees/inner/src/a.ts")).toBe("src/a.ts");
    expect(pathOf(join(outside, "outer/src/new.ts"))).toBe("src/new.ts");
    const inner = findWorkspace({ cwd: join(root, "trees/inner/src") });
    expect(inner).toMatchObject({ home: root, worktree: "inner" });
    expect(resolvePath(inner, join(root, "src/a.ts")).path).toBe("src/a.ts");
  });

  test("a repository that only lies inside keeps its own claims, unless the root was named", () => {
    const { root, pathOf } = setUp();
    git(root, "init", "-q", "nested");
    expect(() => pathOf("nested/a.ts")).toThrow("path is in another repository");
    expect(resolvePath(findWorkspace({ root }), "nested/a.ts").path).toBe("nested/a.ts");
  });
});
