import fs from "node:fs";
import { expect, test } from "vitest";
import { newSite } from "../setup/site.js";
import { DRIVERS, PROGRAM_NAMES } from "./drivers.js";
import { runAgent } from "./session.js";

test.each(PROGRAM_NAMES)("%s is refused with only the global set-up", async (agent) => {
  const site = newSite();
  await site.kiwi("--actor", "other", "claim", "--new", "held.txt");
  const { create, mcp } = DRIVERS[agent];
  const calls = [create(site.path("held.txt")), create(site.path("free.txt"))];
  if (agent !== "claude") calls.push(mcp("kiwi_claim", { path: "README.md" }));

  const { steps } = await runAgent(agent, site, calls, { global: true });

  expect(steps[0]!.result).toMatch(/held\.txt.*other/);
  expect(fs.existsSync(site.path("held.txt"))).toBe(false);
  const holder = steps[1]!.state["free.txt"];
  expect(holder).toMatch(new RegExp(`^${agent}:`));
  if (steps[2]) expect(steps[2].state["README.md"], steps[2].result).toBe(holder);
  expect((await site.git("status", "--porcelain")).stdout).toBe("?? free.txt\n");
});

test.each(PROGRAM_NAMES)("%s is refused once with both global and project hooks", async (agent) => {
  const site = newSite();
  await site.init("--agent", agent);
  await site.commitAll();
  site.write({ "src/a.ts": "a person's work\n" });
  const discard = DRIVERS[agent].shell("rm -r src");

  const { steps } = await runAgent(agent, site, [discard, discard], { global: true });

  expect(steps[0]!.result).toContain("src/a.ts");
  expect(fs.existsSync(site.path("src")), steps[1]!.result).toBe(false);
});
