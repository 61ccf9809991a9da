import fs from "node:fs";
import { expect, test } from "vitest";
import { newSite } from "../setup/site.js";
import { DRIVERS } from "./drivers.js";
import { runAgent } from "./session.js";

test("a pass does not skip Claude Code's permission prompt", async () => {
  const { create, shell, mcp } = DRIVERS.claude;
  const site = newSite();
  await site.init("--agent", "claude");

  // With nobody to ask, each prompt is answered no.
  const args = ["-p", "go", "--permission-mode", "default", "--output-format", "json"];
  const calls = [create(site.path("free.txt")), shell("echo x > src/a.ts"), mcp("kiwi_claim", { path: "src/b.ts" })];
  const { steps, stdout } = await runAgent("claude", site, calls, { args });

  const asked = JSON.parse(stdout).permission_denials.map(({ tool_name }: any) => tool_name);
  expect(asked).toEqual(["Write", "Bash", "mcp__kiwi__kiwi_claim"]);
  // The claims show that the hook ran, and passed.
  expect(Object.keys(steps[2]!.state)).toEqual(["free.txt", "src/a.ts"]);
  expect(fs.existsSync(site.path("free.txt"))).toBe(false);
  expect(site.read("src/a.ts")).toBe("a\n");
});
