import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { json } from "../../src/setup/formats/json.js";
import { kiwi } from "../support/processes.js";
import { git, SOME_FILES, scratch, writeFiles } from "../support/scratch.js";
import { ALL_AGENTS, newSite, snapshot } from "./site.js";

const OWN_HOOK = { matcher: "Bash", hooks: [{ type: "command", command: "./audit.sh" }] };
const SETTINGS = {
  ...SOME_FILES,
  ".claude/settings.local.json": JSON.stringify({
    permissions: { allow: ["Read"] },
    hooks: { PreToolUse: [OWN_HOOK] },
  }),
  ".mcp.json": '\ufeff{\r\n    "mcpServers": {\r\n        "docs": { "command": "docs" }\r\n    }\r\n}\r\n',
  ".codex/config.toml": '# ours\nmodel = "m" # keep\n',
  ".gemini/settings.json": '{\n\t// why\n\t"ui": { "theme": "café" } // dark\n}',
  "opencode.jsonc": '{\n  "model": "m", /* ours */\n}\n',
};

const agentsOf = async (site: ReturnType<typeof newSite>) => JSON.parse((await site.init("--json")).stdout).agents;

describe("finding agents", () => {
  test("by the project's files, the home folder and PATH", async () => {
    const site = newSite({ "CLAUDE.md": "" });
    writeFiles(site.home, { ".codex/config.toml": "" });
    writeFiles(site.bin, { gemini: "" });
    expect(await agentsOf(site)).toEqual(["claude", "codex", "gemini"]);
  });

  test("Cursor is set up only on request, and is then kept up to date", async () => {
    const site = newSite({ ".cursor/rules/a.mdc": "" });
    const { stdout } = await site.init();
    expect(stdout).toContain("No coding agent was found");
    expect(stdout).toContain("kiwi init --agent cursor");
    expect(fs.readdirSync(site.path(".cursor"))).toEqual(["rules"]);
    await site.init("--agent", "Cursor");
    expect(await agentsOf(site)).toEqual(["cursor"]);
  });

  test("an unknown name changes nothing", async () => {
    const site = newSite();
    const before = snapshot(site.root);
    const { status, stderr } = await site.kiwi("init", "--agent", "claude", "--agent", "vim");
    expect([status, stderr]).toEqual([2, expect.stringContaining('got "vim"')]);
    expect(snapshot(site.root)).toEqual(before);
  });
});

test("it keeps what is there, says what it did, changes nothing the second time, and is undone byte for byte", async () => {
  const site = newSite(SETTINGS);
  fs.chmodSync(site.path(".mcp.json"), 0o600);
  const before = snapshot(site.root);

  const { stdout } = await site.init(...ALL_AGENTS);
  expect(stdout).toMatch(/updated +\.mcp\.json/);
  expect(stdout).toMatch(/created +\.codex\/hooks\.json/);
  expect(stdout).toMatch(/Codex: .*approve/);
  expect(JSON.parse(site.read(".claude/settings.local.json"))).toMatchObject({
    permissions: { allow: ["Read"] },
    hooks: {
      PreToolUse: [
        OWN_HOOK,
        {
          hooks: [{ command: "command -v kiwi-hook >/dev/null && exec kiwi-hook claude || kiwi hook claude || true" }],
        },
      ],
    },
  });
  expect(site.read(".mcp.json")).toMatch(/^\ufeff(.*\r\n)+$/);
  expect(fs.statSync(site.path(".mcp.json")).mode & 0o777).toBe(0o600);
  expect(site.read(".codex/config.toml")).toContain(SETTINGS[".codex/config.toml"]);
  expect(site.read(".gemini/settings.json")).toContain('\t// why\n\t"ui": { "theme": "café" }, // dark\n\t"hooks"');
  expect(json.parse(site.read("opencode.jsonc"))).toEqual({
    model: "m",
    mcp: { kiwi: { type: "local", command: ["kiwi", "mcp"] } },
  });
  expect(fs.readdirSync(site.home)).toEqual([]);

  const after = snapshot(site.root);
  expect((await site.init()).stdout).not.toMatch(/created|updated/);
  expect(snapshot(site.root)).toEqual(after);

  await site.init("--remove");
  expect(snapshot(site.root)).toEqual(before);
  expect((await site.init("--remove")).stdout).toBe("Nothing to remove.\n");
});

test.each(["", "{}", '{ "hooks": { "BeforeTool": [] }, "mcpServers": {} }', "// later"])(
  "a settings file of just %j comes back as it was",
  async (text) => {
    const site = newSite({ ".gemini/settings.json": text });
    await site.init();
    expect(json.parse(site.read(".gemini/settings.json"))).toHaveProperty("hooks.BeforeTool.0.matcher");
    await site.init("--remove");
    expect(site.read(".gemini/settings.json")).toBe(text);
  },
);

test("--remove keeps what was changed since", async () => {
  const site = newSite(SETTINGS);
  await site.init();
  const change = (text: string) =>
    text.replace('"m"', '"n"').replace("café", "thé").replace("Read", "Edit").replace("docs", "db");
  const files = Object.keys(SETTINGS) as (keyof typeof SETTINGS)[];
  site.write(Object.fromEntries(files.map((file) => [file, change(site.read(file))])));
  await site.init();
  await site.init("--remove");
  for (const file of files) expect(site.read(file)).toBe(change(SETTINGS[file]));
});

test("--remove works in a teammate's clone", async () => {
  const site = newSite(SETTINGS);
  await site.init(...ALL_AGENTS);
  await site.commitAll();
  const clone = scratch();
  git(clone, "clone", site.root, ".");
  expect((await kiwi(["init", "--remove"], { cwd: clone, env: site.env })).status).toBe(0);
  expect(git(clone, "diff", "HEAD~")).toBe("");
});

test("--remove --agent leaves the other agents and the guard", async () => {
  const site = newSite();
  await site.init("--agent", "gemini");
  const before = snapshot(site.root);
  await site.init("--agent", "claude", "codex");
  await site.init("--remove", "--agent", "claude", "codex");
  expect(snapshot(site.root)).toEqual(before);
});

test("a hook that was written by hand is replaced, and its neighbour stays", async () => {
  const hooks = [{ type: "command", command: "npx kiwi hook codex" }, ...OWN_HOOK.hooks];
  const site = newSite({
    ".codex/hooks.json": JSON.stringify({ hooks: { PreToolUse: [{ matcher: "Bash", hooks }] } }),
  });
  await site.init();
  expect(JSON.parse(site.read(".codex/hooks.json")).hooks.PreToolUse).toEqual([
    OWN_HOOK,
    {
      matcher: expect.any(String),
      hooks: [
        { type: "command", command: expect.stringMatching(/^command -v kiwi-hook .* kiwi hook codex/), timeout: 15 },
      ],
    },
  ]);
});

test.each(["global", "local"])(
  "with a %s install, files hold nothing of this machine or its server",
  async (install) => {
    const site = newSite(SOME_FILES, { install });
    Object.assign(site.env, { KIWI_URL: "http://kiwi.example.invalid", KIWI_TOKEN: "s3cret" });
    await site.init(...ALL_AGENTS);
    git(site.root, "add", "-A");

    const added = git(site.root, "diff", "--cached");
    for (const text of [
      site.root,
      site.bin,
      process.cwd(),
      "example.invalid",
      "s3cret",
      "npx",
      "settings.local.json",
    ]) {
      expect(added).not.toContain(text);
    }
    expect(JSON.parse(site.read(".kiwi/config.json"))).toEqual({ remote: true });
    expect(site.read(".codex/config.toml")).toMatch(/env_vars.*KIWI_ACTOR.*KIWI_URL.*KIWI_TOKEN/);
  },
);

test("after --url the checkout never claims locally, until --remove", async () => {
  const site = newSite({ ...SOME_FILES, ".kiwi/config.json": '{ "min_lease": "1s" }' });
  await site.init("--url", "http://kiwi.example.invalid");
  await site.init();
  expect((await site.kiwi("claim", "src/a.ts")).status).toBe(3);
  await site.init("--remove");
  expect(site.read(".kiwi/config.json")).toBe('{ "min_lease": "1s" }');
});

test.each([
  [".claude/settings.local.json", "{ /* ours */ }", "comments"],
  [".codex/hooks.json", "\ufeff{}", "a byte order mark"],
  [".gemini/settings.json", '{ "a": 1, /* ours */ }', "trailing commas"],
])("it says so when the agent itself cannot read %s", async (file, text, flaw) => {
  expect((await newSite({ [file]: text }).init()).stdout).toContain(`rejects all of ${file}, which has ${flaw}`);
});

test("it says so when no hook could start kiwi", async () => {
  const site = newSite();
  site.uninstall();
  expect((await site.init()).stdout).toContain("kiwi is not on PATH");
});

test("outside git it sets up the agents, marks the root, and can be undone", async () => {
  const { env } = newSite();
  const cwd = scratch({ "GEMINI.md": "" });
  expect((await kiwi(["init"], { cwd, env })).stdout).toContain("no commit guard");
  expect(fs.readdirSync(cwd)).toEqual([".gemini", ".kiwi", "GEMINI.md"]);
  await kiwi(["init", "--remove"], { cwd, env });
  expect(fs.readdirSync(cwd)).toEqual(["GEMINI.md"]);
});

test("it refuses the home folder, whose settings are those of all projects", async () => {
  const { env, home } = newSite();
  const { status, stderr } = await kiwi(["init", "--agent", "codex"], { cwd: home, env });
  expect([status, stderr]).toEqual([2, expect.stringContaining("your home folder")]);
  expect(fs.existsSync(join(home, ".codex"))).toBe(false);
});

test.skipIf(process.geteuid?.() !== 0)("what root sets up in a user's checkout belongs to that user", async () => {
  const site = newSite(SETTINGS);
  // As sudo sets it, so that git trusts that user's checkout.
  Object.assign(site.env, { SUDO_UID: "12345" });
  const paths = () => ["", ...fs.readdirSync(site.root, { recursive: true, encoding: "utf8" })];
  for (const path of paths()) fs.lchownSync(site.path(path), 12345, 12345);
  await site.init(...ALL_AGENTS);
  expect(paths().filter((path) => fs.lstatSync(site.path(path)).uid !== 12345)).toEqual([]);
});

test("--remove deletes a store that is empty, and no other", async () => {
  const site = newSite();
  await site.init();
  await site.kiwi("doctor");
  expect(fs.existsSync(site.path(".kiwi/state"))).toBe(true);
  await site.init("--remove");
  expect(fs.existsSync(site.path(".kiwi"))).toBe(false);

  await site.kiwi("token", "create", "team");
  await site.init("--remove");
  expect((await site.kiwi("token", "list")).stdout).toContain("team");

  const used = newSite();
  await used.kiwi("claim", "src/a.ts");
  await used.kiwi("release", "src/a.ts");
  await used.init("--remove");
  expect((await used.kiwi("log")).stdout).toContain("src/a.ts");
});
