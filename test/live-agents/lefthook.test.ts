import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectGuarded, newSite, snapshot } from "../setup/site.js";
import { start } from "../support/processes.js";
import { SOME_FILES } from "../support/scratch.js";
import { PROGRAMS } from "./programs.js";

test.each([
  ["global", "lefthook.yml", "pre-commit:\n  commands:\n    own:\n      run: touch .git/ran; test ! -e veto\n"],
  ["local", "lefthook.yml", "pre-commit:\n  parallel: true\n  jobs:\n    - run: touch .git/ran; test ! -e veto\n"],
  ["local", "lefthook.toml", '[pre-commit.commands.own]\nrun = "touch .git/ran; test ! -e veto"\n'],
])("lefthook runs the guard of a %s install from %s, beside its own jobs", async (install, file, settings) => {
  const site = newSite({ ...SOME_FILES, [file]: settings }, { install });
  fs.symlinkSync(PROGRAMS.lefthook, join(site.bin, "lefthook"));
  await start("lefthook", ["install"], { cwd: site.root, env: site.env }).done;
  await site.init();

  const before = snapshot(site.root);
  expect(await site.kiwi("doctor")).toMatchObject({ status: 0 });
  expect(snapshot(site.root)).toEqual(before);

  await expectGuarded(site);
  await site.kiwi("--actor", "other", "claim", "src/b.ts");
  await site.git("rm", "src/b.ts");
  expect((await site.commitAll()).stderr).toMatch(/src\/b\.ts.*other/);
  await site.git("reset", "--hard");
  site.write({ veto: "" });
  expect((await site.commitAll()).status).toBe(1);

  site.env.LEFTHOOK = "0";
  expect((await site.kiwi("doctor")).status).toBe(1);
});
