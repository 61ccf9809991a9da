import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { start } from "../../support/processes.js";
import { SOME_FILES } from "../../support/scratch.js";
import { expectGuarded, newSite, type Site, snapshot } from "../site.js";

const CONFIG = ".pre-commit-config.yaml";
const OWN = `# ours
repos:
-   repo: local
    hooks:
    -   id: own
        name: own
        entry: "true"
        language: system
default_stages: [commit]
`;

describe.skipIf(spawnSync("pre-commit", ["--version"]).status !== 0)("beside pre-commit", () => {
  const install = ({ root, env }: Site, ...args: string[]) =>
    start("pre-commit", ["install", ...args], { cwd: root, env }).done;

  test("the guard outlasts every new install", async () => {
    const site = newSite({ ...SOME_FILES, [CONFIG]: OWN });
    await install(site);
    await site.init();
    await install(site);
    await expectGuarded(site);
    await install(site, "--overwrite");
    await expectGuarded(site);
    expect(await site.kiwi("doctor")).toMatchObject({ status: 0 });
  });

  test("--remove takes the guard out, also from where pre-commit has moved it", async () => {
    const site = newSite({ ...SOME_FILES, [CONFIG]: OWN });
    await site.init();
    await install(site);
    site.write({ [CONFIG]: `${site.read(CONFIG)}# later\n` });
    await site.init("--remove");
    expect(site.read(CONFIG)).toBe(`${OWN}# later\n`);
    expect(Object.values(snapshot(site.path(".git/hooks"))).join()).not.toContain("kiwi");
  });
});

test("the guard is in the settings from which simple-git-hooks writes the hook", async () => {
  const original = '{\n  "simple-git-hooks": { "pre-commit": "touch .git/ran" }\n}\n';
  const site = newSite({ ...SOME_FILES, "package.json": original });
  await site.init();
  await site.init();
  const command = JSON.parse(site.read("package.json"))["simple-git-hooks"]["pre-commit"];
  site.writeProgram(".git/hooks/pre-commit", `#!/bin/sh\n${command}`);
  await expectGuarded(site);
  expect(site.read(".git/ran")).toBe("");

  site.write({ "package.json": `${site.read("package.json")}\n` });
  await site.init("--remove");
  expect(site.read("package.json")).toBe(`${original}\n`);
  expect(site.read(".git/hooks/pre-commit")).not.toContain("kiwi");
});
