import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { ignoredAmong } from "../../src/git/ignored.js";
import { repositoryAround } from "../../src/git/repository.js";
import { entriesOf, tryGit } from "../../src/git/run.js";
import { git, scratch, scratchRepo, writeFiles } from "../support/scratch.js";

afterEach(() => vi.unstubAllEnvs());

function withHome(files: Record<string, string> = {}) {
  vi.stubEnv("HOME", scratch(files));
  vi.stubEnv("XDG_CONFIG_HOME", undefined);
}

function ignored(root: string, paths: string[]) {
  const files = paths.map((path) => join(root, path));
  const found = ignoredAmong(repositoryAround(root)!, files, process.env);
  return paths.filter((path) => found.has(join(root, path)));
}

test("every source of patterns counts, and a tracked file is never ignored", () => {
  withHome({
    ".gitconfig": "[include]\n\tpath = more",
    more: '[core]\n excludesFile = "~/my ignores"',
    "my ignores": "*.bak",
  });
  const root = scratchRepo({ "kept.log": "" });
  writeFiles(root, {
    ".gitignore": "\ufeff*.log\r\n!wanted.log\r\n",
    "src/.gitignore": "/gen/\n",
    ".git/info/exclude": "mine",
  });
  const yes = ["a.log", "src/gen/x.ts", "mine/y.ts", "z.bak"];
  expect(ignored(root, [...yes, "kept.log", "wanted.log", "gen/x.ts", "src/a.ts"])).toEqual(yes);
});

test("the default global file counts, in a linked worktree too", () => {
  withHome({ ".config/git/ignore": "*.tmp\n" });
  const [root, tree] = [scratchRepo(), join(scratch(), "tree")];
  writeFiles(root, { ".git/info/exclude": "mine\n" });
  git(root, "worktree", "add", "-q", tree);
  expect(ignored(tree, ["a.tmp", "mine", "a.ts"])).toEqual(["a.tmp", "mine"]);
});

test("git is not run for an ordinary source file", () => {
  withHome();
  const root = scratchRepo({
    ".gitignore": "node_modules/\n/dist\nbuild\n*.log\n.env*\n*.py[cod]\n.vscode/*\n**/tmp\n",
  });
  const spawnSync = vi.spyOn(process.getBuiltinModule("node:child_process"), "spawnSync");
  expect(ignored(root, ["src/builder.ts", "src/logs/environment.ts"])).toEqual([]);
  expect(spawnSync).not.toHaveBeenCalled();
  expect(ignored(root, ["dist/a.js"])).toHaveLength(1);
  expect(spawnSync).toHaveBeenCalledOnce();
  spawnSync.mockRestore();
});

test("it agrees with git on arbitrary patterns", () => {
  withHome();
  const root = scratchRepo();
  const joined = (parts: string[]) =>
    fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 4 }).map((each) => each.join(""));
  const pattern = joined([
    "a",
    "B",
    ".c",
    "é",
    "*",
    "**",
    "?",
    "/",
    "[a-c]",
    "[!a]",
    "\\a",
    "\\ ",
    " ",
    "!",
    "#",
    "\\#",
  ]);
  const path = fc
    .array(joined(["a", "B", ".c", "é", " ", "#"]), { minLength: 1, maxLength: 3 })
    .map((names) => names.join("/"));
  const property = fc.property(pattern, fc.uniqueArray(path, { minLength: 40, maxLength: 40 }), (line, paths) => {
    fs.writeFileSync(join(root, ".gitignore"), `${line}\n`);
    const byGit = entriesOf(tryGit(root, ["check-ignore", "-z", "--stdin"], { input: paths.join("\0") }));
    expect(ignored(root, paths)).toEqual(byGit);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
