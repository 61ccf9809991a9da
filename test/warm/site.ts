import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { warmFolderOf } from "../../src/warm/folder.js";
import { endWarmProcess } from "../../src/warm/start.js";
import { newSite } from "../setup/site.js";
import { start, until } from "../support/processes.js";
import { SOME_FILES } from "../support/scratch.js";

/** The test's own process is the agent. */
export async function warmSite({ install = "global", shell = "" } = {}) {
  const site = newSite(SOME_FILES, { install, warm: true });
  await site.init("--agent", "claude");
  const { command } = JSON.parse(site.read(".claude/settings.local.json")).hooks.PreToolUse[0].hooks[0];
  const folder = warmFolderOf(process.pid, site.env)!;
  onTestFinished(() => endWarmProcess(folder));
  // Every start of Node is noted.
  const starts = join(site.home, "starts");
  fs.rmSync(join(site.bin, "node"));
  fs.writeFileSync(join(site.bin, "node"), `#!/bin/sh\necho >>${starts}\nexec ${process.execPath} "$@"\n`, {
    mode: 0o755,
  });
  const startsSoFar = () => (fs.existsSync(starts) ? fs.statSync(starts).size : 0);

  async function hook(fields: object, { cwd = site.root, env = {}, line = command } = {}) {
    const before = startsSoFar();
    const input = JSON.stringify({ session_id: "s", cwd, hook_event_name: "PreToolUse", ...fields });
    const argv = shell ? [shell, "--posix", join(site.bin, "kiwi-hook"), "claude"] : ["sh", "-c", line];
    const ended = await start(argv[0]!, argv.slice(1), {
      cwd,
      env: { ...site.env, CLAUDE_PROJECT_DIR: site.root, ...env },
      input,
    }).done;
    expect([ended.status, ended.stderr]).toEqual([0, ""]);
    const said = ended.stdout ? JSON.parse(ended.stdout).hookSpecificOutput : {};
    return {
      path: startsSoFar() > before ? "cold" : "warm",
      refusal: said?.permissionDecisionReason,
      told: said?.additionalContext,
    };
  }
  const ready = () => until(() => folder.running());
  await hook({ hook_event_name: "SessionStart" });
  const create = (path: string, place?: object) =>
    hook({ tool_name: "Write", tool_input: { file_path: path, content: "x" } }, place);
  return { ...site, command, folder, hook, create, ready, warm: await ready() };
}

export type WarmSite = Awaited<ReturnType<typeof warmSite>>;

/** With a person's change in the tree, this is refused once. */
export const DISCARD = { tool_name: "Bash", tool_input: { command: "git reset --hard" } };
export const REFUSED = expect.stringContaining("src/a.ts");
