import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { KIWI, start } from "../support/processes.js";
import { git, SOME_FILES, scratch } from "../support/scratch.js";
import { ALL_AGENTS, newSite, type Site } from "./site.js";

function claudeWrites(site: Site, file: string, { cwd = site.root, startedIn = cwd }: Record<string, string>) {
  const { command } = JSON.parse(site.read(".claude/settings.local.json")).hooks.PreToolUse[0].hooks[0];
  const payload = {
    session_id: "s",
    cwd,
    hook_event_name: "PreToolUse",
    tool_name: "Write",
    tool_input: { file_path: file },
  };
  const env = { ...site.env, CLAUDE_PROJECT_DIR: startedIn };
  return start("sh", ["-c", command], { cwd, env, input: JSON.stringify(payload) }).done;
}

test("a project's own kiwi is found from a subfolder, a linked worktree, and after cd to elsewhere", async () => {
  const site = newSite(SOME_FILES, { install: "local" });
  const worktree = join(scratch(), "it's a worktree");
  git(site.root, "worktree", "add", "-b", "feature", worktree);
  await site.init("--agent", "claude");
  await site.kiwi("--actor", "other", "claim", "src/a.ts");

  for (const place of [{ cwd: site.path("src") }, { cwd: worktree }, { cwd: scratch(), startedIn: site.root }]) {
    expect((await claudeWrites(site, site.path("src/a.ts"), place as any)).stdout).toContain('"deny"');
  }
});

test("in a monorepo, the package that has kiwi need not be the root", async () => {
  const site = newSite();
  site.uninstall();
  fs.mkdirSync(site.path("web app/node_modules/.bin"), { recursive: true });
  fs.symlinkSync(KIWI, site.path("web app/node_modules/.bin/kiwi"));
  const run = (...args: string[]) =>
    start("node_modules/.bin/kiwi", args, { cwd: site.path("web app"), env: site.env }).done;

  await run("init", ...ALL_AGENTS);

  expect(await run("doctor")).toMatchObject({ status: 0 });
});

test("a teammate with a global kiwi changes nothing in a project that depends on it", async () => {
  const site = newSite({ "package.json": '{ "devDependencies": { "kiwi-claims": "*" } }' }, { install: "local" });
  await site.init(...ALL_AGENTS);
  site.uninstall();
  fs.symlinkSync(KIWI, join(site.bin, "kiwi"));

  expect((await site.init()).stdout).not.toContain("updated");
  expect((await site.kiwi("doctor")).status).toBe(0);
});

test.each(["global", "local"])(
  "without kiwi, every command of a %s install exits 0 and refuses nothing",
  async (install) => {
    const site = newSite(SOME_FILES, { install });
    await site.init(...ALL_AGENTS);
    site.uninstall();

    for (const file of [
      ".claude/settings.local.json",
      ".codex/hooks.json",
      ".gemini/settings.json",
      ".cursor/hooks.json",
    ]) {
      const command = JSON.parse(site.read(file).match(/"command": (".*")/)![1]!);
      const { status, stdout } = await start("sh", ["-c", command], { cwd: site.root, env: site.env }).done;
      expect([status, stdout]).toEqual([0, file.includes("cursor") ? '{"permission":"allow"}\n' : ""]);
    }
  },
);
