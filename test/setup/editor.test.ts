import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { init } from "../../src/setup/init.js";
import { openProject } from "../../src/setup/project.js";
import { findWorkspace } from "../../src/workspace/workspace.js";
import { KIWI } from "../support/processes.js";
import { cleanEnv, scratch } from "../support/scratch.js";
import { ALL_AGENTS, newSite, snapshot } from "./site.js";

test.each([
  [".gemini/settings.json", '{ "ui": ', "not valid JSON"],
  [".gemini/settings.json", '{ "hooks": { "BeforeTool": {} } }', "expected hooks.BeforeTool to be a list"],
  [".gemini/settings.json", Buffer.from("\ufeff{}", "utf16le"), "not valid for encoding utf-8"],
  [".mcp.json", '{ "mcpServers": { "kiwi": { "command": "flights" } } }', "mcpServers.kiwi is taken by something else"],
  [".codex/config.toml", "<<<<<<< HEAD\n", "not valid TOML (line 1)"],
  [".opencode/plugins/kiwi.js", "export const Fruit = () => ({});\n", "not kiwi's plugin"],
  ["lefthook.yml", "a: [\n", "not valid YAML"],
])("%s is left as it is, and the rest is set up (case %#)", async (file, content, cause) => {
  const site = newSite({ [file]: content as string });
  const before = snapshot(site.root);

  const { status, stderr } = await site.kiwi("init", ...ALL_AGENTS);

  expect(status).toBe(2);
  expect(stderr).toContain(`${file} was left as it is`);
  expect(stderr).toContain(cause);
  expect(snapshot(site.root)[file]).toBe(before[file]);
  expect(site.read(".codex/hooks.json")).toContain("kiwi hook codex");
  await site.init("--remove");
  expect(snapshot(site.root)).toEqual(before);
});

test.each([
  [".gemini", "."],
  [".mcp.json", "settings.json"],
  [".mcp.json", "not-there-yet.json"],
  [".git/hooks", "."],
])("nothing is written through %s when it leads outside the repository, to %s", async (link, target) => {
  const site = newSite();
  const outside = scratch({ "settings.json": "{}", "pre-commit": "#!/usr/bin/env python3\n" });
  const before = snapshot(outside);
  fs.rmSync(site.path(link), { recursive: true, force: true });
  fs.symlinkSync(join(outside, target), site.path(link));

  const { status, stderr } = await site.kiwi("init", ...ALL_AGENTS);
  expect([status, stderr]).toEqual([2, expect.stringContaining("leads outside the repository")]);
  expect(snapshot(outside)).toEqual(before);
  await site.init("--remove");
  expect(snapshot(outside)).toEqual(before);
});

test("a link within the repository stays a link", async () => {
  const site = newSite({ "config/mcp.json": "{}\n" });
  fs.symlinkSync("config/mcp.json", site.path(".mcp.json"));
  const before = snapshot(site.root);
  await site.init("--agent", "claude");
  expect(fs.readlinkSync(site.path(".mcp.json"))).toBe("config/mcp.json");
  expect(site.read("config/mcp.json")).toContain('"kiwi"');
  await site.init("--remove");
  expect(snapshot(site.root)).toEqual(before);
});

test("with a read-only git folder, init does all that it can and names the cause", () => {
  const site = newSite();
  const open = fs.openSync;
  const readOnly = vi.spyOn(fs, "openSync").mockImplementation((file, ...rest) => {
    if (String(file).startsWith(site.path(".git/"))) throw Object.assign(new Error("EROFS"), { code: "EROFS" });
    return open(file, ...rest);
  });
  onTestFinished(() => readOnly.mockRestore());

  const project = openProject(findWorkspace({ root: site.root }), cleanEnv(site.env), KIWI);
  const { changes, problems } = init(project, { agents: ["codex"], isRemote: false });
  expect(changes.map(({ file }) => file)).toEqual([".codex/hooks.json", ".codex/config.toml"]);
  const cause = expect.stringContaining("read-only file system");
  expect(problems).toEqual([".git/hooks/pre-commit", ".git/kiwi-init.json"].map((file) => ({ file, cause })));
});
