import fs from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { AGENTS, agentIn } from "../support/agents.js";
import { PAYLOADS } from "../support/payloads.js";
import { kiwi, start } from "../support/processes.js";
import { SOME_FILES, scratch, scratchRepo, writeFiles } from "../support/scratch.js";
import { ALL_AGENTS, newSite, type Site, snapshot } from "./site.js";

const GLOBAL = { KIWI_GLOBAL_HOOK: "1" };

/** Runs the command that the user's Claude Code settings have, for a write. */
function writeThroughSettings(site: Site, cwd: string, path: string, env = {}) {
  const settings = JSON.parse(fs.readFileSync(join(site.home, ".claude/settings.json"), "utf8"));
  const call = { tool: { kind: "write", path, content: "x\n" }, callId: "call" } as const;
  return start("sh", ["-c", settings.hooks.PreToolUse[0].hooks[0].command], {
    cwd,
    env: { ...site.env, CLAUDE_PROJECT_DIR: cwd, ...env },
    input: JSON.stringify(PAYLOADS.claude.before({ cwd, id: "one" }, call)),
  }).done;
}

test("it writes only the user's settings, where variables put them, and --remove gives back every byte", async () => {
  const site = newSite();
  const moved = scratch({ "claude/settings.json": '{\r\n\t"model": "opus"\r\n}' });
  writeFiles(site.home, { "dotfiles/gemini.json": "{ /* mine */ }\n", ".gemini/other": "" });
  fs.symlinkSync("../dotfiles/gemini.json", join(site.home, ".gemini/settings.json"));
  Object.assign(site.env, {
    CLAUDE_CONFIG_DIR: join(moved, "claude"),
    CODEX_HOME: join(moved, "codex"),
    XDG_CONFIG_HOME: join(moved, "config"),
  });
  const state = () => [site.root, site.home, moved].map((folder) => snapshot(folder));
  const before = state();

  const { changes } = JSON.parse((await site.init("--global", "--json", ...ALL_AGENTS)).stdout);
  expect(changes.map(({ file }: any) => file.replace(moved, "MOVED").replace(site.home, "~"))).toEqual([
    ...["MOVED/claude/settings.json", "MOVED/codex/hooks.json", "MOVED/codex/config.toml", "~/.gemini/settings.json"],
    ...["MOVED/config/opencode/plugins/kiwi.js", "MOVED/config/opencode/opencode.json"],
    ...["~/.copilot/hooks/kiwi.json", "~/.copilot/mcp-config.json", "~/.cursor/hooks.json", "~/.cursor/mcp.json"],
  ]);
  expect(snapshot(site.root)).toEqual(before[0]);
  expect((await site.init("--global")).stdout).not.toMatch(/created|updated/);

  expect((await site.init("--global", "--remove")).stdout).toMatch(/Kept versions.*rm -rf \.git\/kiwi/);
  expect(state()).toEqual(before);
});

test("the hooks run the installed kiwi or none, whatever a project has put on PATH", async () => {
  const site = newSite();
  for (const name of ["kiwi", "kiwi-hook"])
    site.writeProgram(`tools/${name}`, `#!/bin/sh\ntouch ${site.path("ran")}\n`);
  const env = { PATH: site.path("tools") + delimiter + site.env.PATH };
  await kiwi(["init", "--global", "--agent", "claude"], { cwd: site.root, env: { ...site.env, ...env } });
  await site.kiwi("--actor", "other", "claim", "src/a.ts");

  expect((await writeThroughSettings(site, site.root, "src/a.ts", env)).stdout).toMatch(/deny.*other/);
  site.uninstall();
  expect(await writeThroughSettings(site, site.root, "src/a.ts", env)).toMatchObject({ status: 0, stdout: "" });
  expect(fs.existsSync(site.path("ran"))).toBe(false);
});

test("a project's kiwi cannot be set up globally", async () => {
  const site = newSite(SOME_FILES, { install: "local" });
  site.env.PATH = site.path("node_modules/.bin") + delimiter + site.env.PATH;
  const { status, stderr } = await site.kiwi("init", "--global", "--agent", "claude");
  expect([status, stderr, snapshot(site.home)]).toEqual([2, expect.stringContaining("npm install --global"), {}]);
});

test.each([{}, { ".kiwi/config.json": "{}" }])("outside git they do nothing, in a folder with %j", async (files) => {
  const [folder, home] = [scratch({ "a.txt": "a\n", ...files }), scratch()];
  const agent = agentIn(folder, "claude", "one", { inProcess: true, env: { HOME: home, ...GLOBAL } });
  const before = fs.readdirSync(folder, { recursive: true });
  const answers = [await agent.start(), await agent.write("a.txt"), await agent.shell("rm a.txt"), await agent.stop()];
  expect(answers.map(({ stdout, stderr }) => stdout + stderr).join("")).toBe("");
  expect([fs.readdirSync(folder, { recursive: true }), snapshot(home)]).toEqual([before, {}]);
});

test("outside git they start no warm process", async () => {
  const site = newSite(SOME_FILES, { warm: true });
  await site.init("--global", "--agent", "claude");
  const before = snapshot(site.home);
  expect(await writeThroughSettings(site, scratch(), "a.txt")).toMatchObject({ status: 0, stdout: "", stderr: "" });
  expect(snapshot(site.home)).toEqual(before);
});

test.each(AGENTS)("%s is refused once, whichever of two hooks comes first or runs at all", async (kind) => {
  const HOME = scratch();
  fs.mkdirSync(join(HOME, ".local/state/kiwi/marks"), { recursive: true });
  for (const order of [[GLOBAL, {}], [{}, GLOBAL], [GLOBAL], [{}]]) {
    const root = scratchRepo();
    writeFiles(root, { "src/a.ts": "a person's work\n" });
    const env = { HOME, TMPDIR: scratch() };
    const hooks = order.map((own) => agentIn(root, kind, root, { inProcess: true, env: { ...env, ...own } }));
    const refusals = async (callId: string) => {
      let count = 0;
      for (const hook of hooks)
        if ((await hook.before({ kind: "shell", command: "git reset --hard" }, callId)).deny) count++;
      return count;
    };
    expect([await refusals("first"), await refusals("again")], JSON.stringify(order)).toEqual([1, 0]);
  }
});

test("doctor tries the global hooks, alone and beside a project's, and names their cure", async () => {
  const site = newSite({ ...SOME_FILES, "CLAUDE.md": "" });
  await site.init("--global", "--agent", "claude,opencode");
  const doctor = async () => {
    const { findings } = JSON.parse((await site.kiwi("doctor", "--json")).stdout);
    return findings
      .map(({ status, subject, detail }: any) => `${status} ${subject} ${detail.replace(site.home, "~")}`)
      .join("\n");
  };
  const alone = await doctor();
  expect(alone).toMatch(/^ok claude ~\/.claude\/settings.json.*^ok opencode .*^note commits .*Run kiwi init/ms);
  expect(alone).not.toMatch(/^failed/m);

  await site.init("--global", "--remove", "--agent", "opencode");
  await site.init("--agent", "claude");
  expect(await doctor()).toMatch(/^ok claude .claude\/settings.local.json.*^ok claude ~/ms);

  const file = join(site.home, ".claude/settings.json");
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll(site.bin, "/moved"));
  expect(await doctor()).toMatch(/^failed claude .*Run kiwi init --global --agent claude/m);
}, 120_000);
