import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newSite } from "../setup/site.js";
import { SOME_FILES, scratch } from "../support/scratch.js";
import { DRIVERS, PROGRAM_NAMES } from "./drivers.js";
import { runAgent } from "./session.js";

// Gemini CLI reads no project settings in a subfolder.
test.each(["claude", "codex", "opencode", "copilot"] as const)(
  "%s finds the project's kiwi from a subfolder",
  async (agent) => {
    const site = newSite(SOME_FILES, { install: "local" });
    await site.init("--agent", agent);
    await site.kiwi("--actor", "other", "claim", "--new", "src/held.ts");

    const calls = [DRIVERS[agent].create(site.path("src/held.ts"))];
    const { steps } = await runAgent(agent, site, calls, { cwd: site.path("src") });

    expect(steps[0]!.result).toMatch(/src\/held\.ts.*other/);
    expect(fs.existsSync(site.path("src/held.ts"))).toBe(false);
  },
);

test.each(PROGRAM_NAMES)("%s is refused in a linked worktree that has no node_modules", async (agent) => {
  const site = newSite(SOME_FILES, { install: "local" });
  await site.init("--agent", agent);
  await site.commitAll();
  const cwd = join(scratch(), "feature");
  await site.git("worktree", "add", cwd);
  await site.kiwi("--actor", "other", "claim", "--new", "held.txt");

  const { steps } = await runAgent(agent, site, [DRIVERS[agent].create(join(cwd, "held.txt"))], { cwd });

  expect(steps[0]!.result).toMatch(/held\.txt.*other/);
  expect(fs.existsSync(join(cwd, "held.txt"))).toBe(false);
});
