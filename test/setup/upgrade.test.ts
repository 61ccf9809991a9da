/** The hook settings that `kiwi init` wrote in version 0.1. */
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT } from "../support/processes.js";
import { writeFiles } from "../support/scratch.js";
import { newSite } from "./site.js";

const FILES = {
  claude: ".claude/settings.local.json",
  codex: ".codex/hooks.json",
  gemini: ".gemini/settings.json",
  opencode: ".opencode/plugins/kiwi.js",
  cursor: ".cursor/hooks.json",
};

const older = (agent: string) => fs.readFileSync(join(PROJECT, "fixtures/settings-0.1", `${agent}.txt`), "utf8");

test("they still refuse, and doctor says to run kiwi init", async () => {
  const site = newSite();
  for (const [agent, file] of Object.entries(FILES)) site.write({ [file]: older(agent) });
  const { stdout } = await site.kiwi("doctor");
  expect(stdout).not.toMatch(/change a claimed file|no kiwi hook for (PreToolUse|BeforeTool)/i);
  for (const agent of Object.keys(FILES)) {
    expect(stdout).toMatch(
      new RegExp(`${agent} .* (has no kiwi hook for|did not see what a command wrote).*Run kiwi init`),
    );
  }
});

test("init leaves Codex's approved hooks as they are, and doctor names the new ones", async () => {
  const site = newSite();
  site.write({ [FILES.codex]: older("codex") });
  const approvals = [
    "pre_tool_use",
    "session_start",
    "subagent_start",
    "stop",
    "interrupt",
    "subagent_stop",
    "session_end",
  ].map((event) => `[hooks.state."${site.path(FILES.codex)}:${event}:0:0"]\ntrusted_hash = "sha256:0"\n`);
  writeFiles(site.home, {
    ".codex/config.toml": `[projects."${site.root}"]\ntrust_level = "trusted"\n${approvals.join("")}`,
  });

  expect((await site.init()).stdout).toMatch(/approve kiwi's hooks under \/hooks, also any that were just added/);
  const { PostToolUse, UserPromptSubmit, PermissionRequest, ...kept } = JSON.parse(site.read(FILES.codex)).hooks;
  expect(kept).toEqual(JSON.parse(older("codex")).hooks);
  expect([PostToolUse.length, UserPromptSubmit.length, PermissionRequest.length]).toEqual([1, 1, 1]);
  expect(await site.kiwi("doctor")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("not approved: PostToolUse, UserPromptSubmit, PermissionRequest."),
  });
});
