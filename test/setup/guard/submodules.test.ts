import fs from "node:fs";
import { expect, test } from "vitest";
import { openClaims } from "../../../src/index.js";
import { git, SOME_FILES, scratchRepo } from "../../support/scratch.js";
import { newSite, snapshot } from "../site.js";

function withSubmodule(install = "global") {
  const site = newSite(SOME_FILES, { install });
  git(site.root, "-c", "protocol.file.allow=always", "submodule", "add", scratchRepo(), "vendor/lib");
  git(site.root, "commit", "-m", "Add a submodule");
  git(site.path("vendor/lib"), "config", "user.name", "Test");
  git(site.path("vendor/lib"), "config", "user.email", "test@example.com");
  return site;
}

test.each(["global", "local"])("with a %s install, a commit inside a submodule is guarded", async (install) => {
  const site = withSubmodule(install);
  const hooks = site.path(".git/modules/vendor/lib/hooks");
  fs.mkdirSync(hooks, { recursive: true });
  const before = snapshot(hooks);
  await site.init();
  expect((await site.git("-C", "vendor/lib", "status", "--porcelain")).stdout).toBe("");

  await site.kiwi("--actor", "other", "claim", "vendor/lib/src/a.ts");
  site.write({ "vendor/lib/src/a.ts": "changed\n" });
  const commit = () => site.git("-C", "vendor/lib", "commit", "-am", "change");
  expect(await commit()).toMatchObject({ status: 1, stderr: expect.stringMatching(/vendor\/lib\/src\/a\.ts.*other/) });
  await site.kiwi("--actor", "other", "release", "--all");
  expect(await commit()).toMatchObject({ status: 0, stderr: "" });

  await site.init("--remove");
  expect(snapshot(hooks)).toEqual(before);
});

test("init says so where a submodule's hooks are among its files", async () => {
  const site = withSubmodule();
  git(site.path("vendor/lib"), "config", "core.hooksPath", ".githooks");
  expect((await site.init()).stdout).toMatch(/Commits in vendor\/lib: git runs .*\.githooks/);
  expect(fs.existsSync(site.path("vendor/lib/.githooks"))).toBe(false);
});

test("a library client whose root is a submodule acts on the submodule's changes", async () => {
  const site = withSubmodule();
  site.write({ "vendor/lib/src/a.ts": "inner\n", "src/b.ts": "outer\n" });
  const client = openClaims({ root: site.path("vendor/lib"), actor: "user:me" });
  expect((await client.status()).changes.map(({ path }) => path)).toEqual(["src/a.ts"]);
  await client.undo({ by: "outside" });
  await client.close();
  expect([site.read("vendor/lib/src/a.ts"), site.read("src/b.ts")]).toEqual([SOME_FILES["src/a.ts"], "outer\n"]);
});
