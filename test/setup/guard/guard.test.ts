import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { KIWI, kiwi, start } from "../../support/processes.js";
import { git, SOME_FILES, scratch, writeFiles } from "../../support/scratch.js";
import { expectGuarded, newSite, type Site, snapshot } from "../site.js";

const HUSKY = fileURLToPath(new URL("../../../node_modules/husky/bin.js", import.meta.url));
const HOOK = ".git/hooks/pre-commit";

const installHusky = ({ root, env }: Site) => start(process.execPath, [HUSKY], { cwd: root, env }).done;

function replaceKiwi(site: Site, script: string) {
  site.uninstall();
  fs.writeFileSync(join(site.bin, "kiwi"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

test.each(["global", "local"])("with a %s install it guards every worktree", async (install) => {
  const site = newSite(SOME_FILES, { install });
  const cwd = join(scratch(), "feature");
  git(site.root, "worktree", "add", cwd);
  expect((await kiwi(["init"], { cwd, env: site.env })).status).toBe(0);

  await expectGuarded(site);
  await site.kiwi("--actor", "other", "claim", "src/b.ts");
  writeFiles(cwd, { "src/b.ts": "changed\n" });
  expect(await site.git("-C", cwd, "commit", "-am", "change")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/src\/b\.ts.*other/),
  });
});

describe("beside husky", () => {
  test("after two runs, the project's own hook still fails commits, and kiwi runs once", async () => {
    const site = newSite({ ...SOME_FILES, ".husky/pre-commit": "echo lint failed\nexit 1\n" });
    await installHusky(site);
    const before = snapshot(site.root);
    await site.init();
    await site.init();
    await installHusky(site);
    await site.init("--remove");
    expect(snapshot(site.root)).toEqual(before);

    await site.init();
    await site.init();
    replaceKiwi(site, `echo "$1" >> "$HOME/calls"; exec "${KIWI}" "$@"`);
    const { status, stderr } = await site.commitAll();
    expect([status, stderr]).toEqual([1, expect.stringContaining("lint failed")]);
    expect(fs.readFileSync(join(site.home, "calls"), "utf8")).toBe("check\n");
  });

  test("it guards a fresh clone before husky is switched on, and after", async () => {
    const site = newSite({ ...SOME_FILES, ".husky/commit-msg": "true\n" });
    await site.init();
    await expectGuarded(site);
    await installHusky(site);
    await expectGuarded(site);
  });

  test("it works in a script with CRLF", async () => {
    const site = newSite({ ...SOME_FILES, ".husky/pre-commit": "# checks\r\n" });
    await installHusky(site);
    await site.init();
    expect(site.read(".husky/pre-commit")).toMatch(/^(.*\r\n){2}$/);
    await expectGuarded(site);
  });

  test("it follows the line with which older husky starts the script again", async () => {
    const opening = '#!/bin/sh\n. "$(dirname "$0")/_/husky.sh"\n';
    const site = newSite();
    site.writeProgram(".husky/pre-commit", `${opening}npm test\n`);
    git(site.root, "config", "core.hooksPath", ".husky");
    await site.init();
    expect(site.read(".husky/pre-commit").split(/.*kiwi check.*\n/)).toEqual([opening, "npm test\n"]);
  });
});

test.each([
  ["lefthook.yml", "pre-commit:\n  commands:\n    lint:\n      run: lint # ours\n"],
  [".lefthook.toml", '[pre-commit.commands.lint]\nrun = "lint"\n'],
  [".config/lefthook.json", '{ "pre-commit": { "parallel": true } }'],
])("with lefthook it goes in %s, and not in the hook that lefthook writes", async (file, text) => {
  const site = newSite({ [file]: text });
  site.writeProgram(HOOK, '#!/bin/sh\ncall_lefthook run "pre-commit" "$@"\n');
  const before = snapshot(site.root);
  await site.init();
  await site.init();
  expect(site.read(file).match(/kiwi check --staged/g)).toHaveLength(1);
  expect(site.read(HOOK)).not.toContain("kiwi");
  await site.init("--remove");
  expect(snapshot(site.root)).toEqual(before);
});

describe.each<[string, (site: Site) => void]>([
  ["a shell script that ends in exec", (site) => site.writeProgram(HOOK, "#!/bin/bash -eu\nexec test ! -e veto")],
  [
    "a Node script that loads its neighbour",
    (site) => {
      site.write({ ".git/hooks/veto.js": 'module.exports = require("fs").existsSync("veto");' });
      site.writeProgram(HOOK, '#!/usr/bin/env node\nprocess.exit(require("./veto.js") ? 1 : 0);\n');
    },
  ],
  [
    "a link to a script that goes by its name",
    (site) => {
      site.writeProgram("tools/hook", '#!/bin/sh\n[ "$(basename "$0")" != pre-commit ] || test ! -e veto\n');
      fs.symlinkSync("../../tools/hook", site.path(HOOK));
    },
  ],
  [
    "a hook in the repository's own core.hooksPath",
    (site) => {
      site.writeProgram(".githooks/pre-commit", "#!/bin/sh\ntest ! -e veto\n");
      git(site.root, "config", "core.hooksPath", ".githooks");
    },
  ],
])("beside %s", (_, arrange) => {
  test("both can refuse a commit", async () => {
    const site = newSite();
    arrange(site);
    await site.init();
    await site.init();
    await expectGuarded(site);
    site.write({ veto: "" });
    expect((await site.commitAll()).status).toBe(1);
  });

  test.each(["with", "without"])("--remove gives it back, %s the receipt", async (receipt) => {
    const site = newSite();
    arrange(site);
    const before = snapshot(site.root);
    await site.init();
    if (receipt === "without") fs.rmSync(site.path(".git/kiwi-init.json"));
    await site.init("--remove");
    expect(snapshot(site.root)).toEqual(before);
  });
});

test("a guard that was commented out is put back", async () => {
  const site = newSite();
  await site.init();
  site.write({ [HOOK]: site.read(HOOK).replace("case", "# case") });
  await site.init();
  await expectGuarded(site);
});

test("a hook that was switched off stays off", async () => {
  const site = newSite();
  site.write({ [HOOK]: "#!/bin/sh\nexit 1\n" });
  await site.init();
  await expectGuarded(site);
});

test("a global core.hooksPath is untouched, and the line that init suggests for it works", async () => {
  const site = newSite();
  const hook = join(site.home, "hooks/pre-commit");
  writeFiles(site.home, { ".gitconfig": "[core]\nhooksPath = ~/hooks\n", "hooks/pre-commit": "#!/bin/sh\n" });
  fs.chmodSync(hook, 0o755);
  site.env.GIT_CONFIG_GLOBAL = join(site.home, ".gitconfig");
  const before = [snapshot(site.home), site.read(".git/config")];

  const { stdout } = await site.init();

  expect([snapshot(site.home), site.read(".git/config")]).toEqual(before);
  expect(await site.kiwi("doctor")).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/failed +commits .*outside this repository/),
  });
  fs.appendFileSync(hook, stdout.match(/add to it: (.*)/)![1]!);
  await expectGuarded(site);
  expect((await site.kiwi("doctor")).status).toBe(0);
});

test.each<[string, (site: Site) => void]>([
  ["kiwi is not installed", (site) => site.uninstall()],
  ["kiwi crashes", (site) => replaceKiwi(site, "echo oops; exit 1")],
  ["the store cannot be opened", (site) => site.write({ ".kiwi/state": "not a folder" })],
  ["the server is not named", (site) => site.write({ ".kiwi/config.json": '{ "remote": true }' })],
])("a commit passes with a warning when %s", async (_, arrange) => {
  const site = newSite({ ...SOME_FILES, ".husky/pre-commit": "echo ours ran\n" });
  await installHusky(site);
  await site.init();
  arrange(site);
  const { status, stderr } = await site.commitAll();
  expect([status, stderr]).toEqual([0, expect.stringContaining("kiwi did not check this commit\nours ran")]);
});
