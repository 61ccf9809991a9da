import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { resolvePath } from "../../src/workspace/paths.js";
import { findWorkspace } from "../../src/workspace/workspace.js";
import { git, scratch, scratchRepo } from "../support/scratch.js";

test("the root is the one named, else the checkout, else the folder with .kiwi, else the current one", () => {
  const repo = scratchRepo({ "src/.kiwi/notes": "", "src/deep/a": "" });
  const plain = scratch({ "marked/.kiwi/notes": "", "marked/deep/a": "", "bare/a": "" });
  expect(findWorkspace({ cwd: repo, root: "src" }).root).toBe(join(repo, "src"));
  expect(findWorkspace({ cwd: join(repo, "src/deep") }).root).toBe(repo);
  expect(findWorkspace({ cwd: join(plain, "marked/deep") }).root).toBe(join(plain, "marked"));
  expect(findWorkspace({ cwd: join(plain, "bare") })).toMatchObject({ root: join(plain, "bare"), foundBy: "fallback" });
  expect(() => findWorkspace({ cwd: repo, root: "nowhere" })).toThrow("is not a folder");
});

test("a submodule uses its superproject's store and paths", () => {
  const root = scratchRepo();
  const library = scratchRepo();
  git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor/absorbed");
  git(root, "clone", "-q", library, "vendor/cloned");
  git(root, "submodule", "add", "-q", library, "vendor/cloned");
  for (const name of ["absorbed", "cloned"]) {
    const workspace = findWorkspace({ cwd: join(root, "vendor", name, "src") });
    expect(workspace).toMatchObject({ root, home: root });
    expect(resolvePath(workspace, `vendor/${name}/src/a.ts`).path).toBe(`vendor/${name}/src/a.ts`);
  }
});

test("the worktrees of a bare repository share a store", () => {
  const folder = scratch();
  git(folder, "clone", "-q", "--bare", scratchRepo(), "bare.git");
  for (const name of ["one", "two"]) git(join(folder, "bare.git"), "worktree", "add", "-q", `../${name}`);
  const [one, two] = ["one", "two"].map((name) => findWorkspace({ cwd: join(folder, name) }));
  expect(one!.stateFolder).toBe(two!.stateFolder);
});

test("worktrees can be kept separate", () => {
  const root = scratchRepo({ ".kiwi/config.json": '{"worktrees":"separate"}' });
  git(root, "worktree", "add", "-q", "tree");
  expect(findWorkspace({ cwd: join(root, "tree") }).home).toBe(join(root, "tree"));
});

test("the config may have a BOM, CRLF and other programs' keys", () => {
  const root = scratch({ ".kiwi/config.json": '\ufeff{\r\n "min_lease": "5s", "theirs": 1\r\n}\r\n\r\n' });
  expect(findWorkspace({ root }).config.minLeaseMs).toBe(5000);
  expect(fs.readdirSync(join(root, ".kiwi"))).toEqual(["config.json"]);
});

test.each([
  ["{", "config.json: "],
  ["[]", "expected a JSON object"],
  ['{"min_lease":60}', 'expected min_lease to be a duration from "0s" to "24h", got 60'],
  ['{"worktrees":"both"}', 'expected worktrees to be "shared" or "separate", got "both"'],
])("the config %s is refused with its cause", (text, cause) => {
  expect(() => findWorkspace({ root: scratch({ ".kiwi/config.json": text }) })).toThrow(cause);
});

const configOf = (text: string, lenient = false) =>
  findWorkspace({ root: scratch({ ".kiwi/config.json": text }), lenient }).config;

test("the config may have comments and trailing commas", () => {
  expect(configOf('// ours\n{ "share_files": false, /* short */ "min_lease": "1m 30s", }')).toMatchObject({
    shareFiles: false,
    minLeaseMs: 90_000,
    problems: [],
  });
  expect(configOf("// nothing yet\n")).toMatchObject({ shareFiles: true, problems: [] });
});

test.each([
  ["minLease", "min_lease"],
  ["remot", "remote"],
  ["Remote", "remote"],
  ["share-file", "share_files"],
  ["wroktrees", "worktrees"],
])("the key %s is taken for a misspelling of %s", (key, meant) => {
  expect(() => configOf(`{"${key}": true}`)).toThrow(`there is no setting "${key}". Did you mean "${meant}"?`);
});

test("for a hook, a faulty config gives what can be read of it, and its problems", () => {
  expect(configOf('{"min_lease": 5, "share_files": false\n"remote": "yes"', true)).toMatchObject({
    minLeaseMs: 60_000,
    shareFiles: false,
    remote: false,
    problems: [/invalid JSON in line 2/, /expected min_lease/, /expected remote/].map((cause) =>
      expect.stringMatching(cause),
    ),
  });
});
