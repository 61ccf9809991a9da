import fs from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { KIWI, kiwi } from "../../support/processes.js";
import { git, SOME_FILES, scratch, writeFiles } from "../../support/scratch.js";
import { startServer } from "../../support/server.js";
import { ALL_AGENTS, newSite, type Site, snapshot } from "../site.js";

const CLAUDE = ".claude/settings.local.json";
const HOOK = ".git/hooks/pre-commit";

async function doctor(site: Site, ...args: string[]) {
  const { status, stdout } = await site.kiwi("doctor", "--json", ...args);
  const { findings } = JSON.parse(stdout);
  const having = (wanted: string) => findings.filter((finding: any) => finding.status === wanted);
  const failed: string[] = having("failed").map(({ subject, detail }: any) => `${subject}: ${detail}`);
  return { status, failed, ok: having("ok").map(({ subject }: any) => subject) };
}

const edit = (file: string, from: string | RegExp, to: string) => (site: Site) =>
  site.write({ [file]: site.read(file).replace(from, to) });
const inHome = (file: string, text: string) => (site: Site) =>
  writeFiles(site.home, { [file]: text.replaceAll("ROOT", site.root) });

const TRUSTED = '[projects."ROOT"]\ntrust_level = "trusted"\n';
const APPROVED = `${TRUSTED}[hooks.state."ROOT/.codex/hooks.json:pre_tool_use:0:0"]\ntrusted_hash = "sha256:0"\n`;

test.each(["global", "local"])("it passes a %s install, and leaves nothing behind", async (install) => {
  const site = newSite(SOME_FILES, { install });
  site.writeProgram(HOOK, "#!/bin/sh\ntouch the-other-hook-ran\n");
  await site.init(...ALL_AGENTS);
  inHome(".codex/config.toml", APPROVED)(site);
  site.write({ "src/a.ts": "staged\n" });
  git(site.root, "add", "src/a.ts");
  await site.kiwi("--actor", "other", "claim", "src/a.ts");
  site.env.TMPDIR = scratch();
  const before = snapshot(site.root);

  const ok = ["store", "claude", "codex", "gemini", "opencode", "copilot", "cursor", "commits"];
  expect(await doctor(site)).toEqual({ status: 0, failed: [], ok });

  expect(snapshot(site.root)).toEqual(before);
  expect(fs.readdirSync(site.env.TMPDIR)).toEqual([]);
  expect(await site.holders()).toEqual({ "src/a.ts": "other" });
  for (const command of ["log", "status"]) expect((await site.kiwi(command, "--json")).stdout).not.toContain("doctor");
});

test("it fails before kiwi init, and passes after it in a repository without commits", async () => {
  const site = newSite();
  git(site.root, "update-ref", "-d", "HEAD");
  expect(await doctor(site)).toMatchObject({ status: 1, failed: [expect.stringMatching(/^commits: .*Run kiwi init/)] });
  await site.init();
  expect((await doctor(site)).status).toBe(0);
});

test("an agent that was left out fails it only if no other is set up", async () => {
  const site = newSite();
  await site.init();
  site.write({ "CLAUDE.md": "" });
  expect((await doctor(site)).failed).toEqual([expect.stringMatching(/^claude: .*nothing stops its edits/)]);
  await site.init("--agent", "gemini");
  expect((await doctor(site)).status).toBe(0);
});

test("it passes where git ignores all that is not listed", async () => {
  const site = newSite({ ".gitignore": "/*\n!/src\n" });
  await site.init("--agent", "claude");
  expect((await doctor(site)).failed).toEqual([]);
});

test("it probes through a server that asks for a token", async () => {
  const [site, served] = [newSite(), newSite()];
  const token = (await served.kiwi("token", "create", "team")).stdout.trim();
  const { url } = await startServer(served.root, ["--auth"]);
  await site.init("--agent", "claude", "--url", url);
  expect((await doctor(site)).failed).toEqual([expect.stringMatching(/^store: .*Set KIWI_URL/)]);

  Object.assign(site.env, { KIWI_URL: url, KIWI_TOKEN: token });
  expect(await doctor(site)).toEqual({ status: 0, failed: [], ok: ["store", "claude", "commits"] });
  expect(await served.holders()).toEqual({});
});

test("it warns of a server for another repository, where it can be sure", async () => {
  const [served, other] = [newSite(), newSite({ "other.txt": "" })];
  git(served.root, "commit", "--allow-empty", "-m", "second");
  const { url } = await startServer(served.root);
  const warns = async (cwd: string) =>
    (await kiwi(["doctor", "--url", url], { cwd, env: other.env })).stdout.includes("different repository");
  const cloned = (...args: string[]) => {
    const folder = scratch();
    git(folder, "clone", ...args, pathToFileURL(served.root).href, ".");
    return folder;
  };
  expect([await warns(other.root), await warns(cloned()), await warns(cloned("--depth=1"))]).toEqual([
    true,
    false,
    false,
  ]);
});

test("a kiwi that only npx can find does not count", async () => {
  const site = newSite();
  await site.init("--agent", "claude");
  site.uninstall();
  const bin = join(scratch(), "node_modules/.bin");
  fs.mkdirSync(bin, { recursive: true });
  fs.symlinkSync(KIWI, join(bin, "kiwi"));
  site.env.PATH = bin + delimiter + site.env.PATH;

  expect((await doctor(site)).failed).toEqual([
    expect.stringMatching(/^kiwi: .*npm install --global/),
    expect.stringMatching(/^claude: .*not found/),
    expect.stringMatching(/^commits: .*not found/),
  ]);
});

test.each<[string, string, (site: Site) => unknown, RegExp]>([
  ["claude", "its hooks were deleted", (site) => fs.rmSync(site.path(CLAUDE)), /is missing. Run kiwi init/],
  ["claude", "the answer is thrown away", edit(CLAUDE, " || true", " >/dev/null"), /let Write change a claimed file/],
  ["claude", "the shell is not matched", edit(CLAUDE, "|Bash", ""), /does not match the tool Bash/],
  ["claude", "turns do not release", edit(CLAUDE, '"Stop"', '"Notification"'), /no kiwi hook for Stop/],
  [
    "claude",
    "nothing follows its shell",
    edit(CLAUDE, /\|Bash(?=[\w|]*Read)/, ""),
    /PostToolUse hook .* does not match the tool Bash/,
  ],
  [
    "opencode",
    "the plugin reports no ends",
    edit(".opencode/plugins/kiwi.js", /if \(WRITERS.*"read"\)/, "if (false)"),
    /did not see what a command wrote/,
  ],
  [
    "copilot",
    "hooks are off",
    edit(".github/hooks/kiwi.json", "{", '{"disableAllHooks":true,'),
    /Remove disableAllHooks/,
  ],
  ["claude", "the file is broken", edit(CLAUDE, /\}\s*$/, ""), /not valid JSON/],
  ["claude", "hooks are off", inHome(".claude/settings.json", '{"disableAllHooks":true}'), /Remove disableAllHooks/],
  [
    "codex",
    "the file has a comment",
    edit(".codex/hooks.json", "{", "{ // ours\n"),
    /rejects all of .*, which has comments/,
  ],
  [
    "codex",
    "the file has an HTTP hook",
    edit(".codex/hooks.json", '"Stop": [', '"Stop": [{"hooks":[{"type":"http"}]},'),
    /which has an HTTP hook/,
  ],
  ["codex", "the project is not trusted", inHome(".codex/config.toml", ""), /not trusted/],
  ["codex", "hooks are not approved", inHome(".codex/config.toml", TRUSTED), /Approve them under \/hooks/],
  ["gemini", "its settings were replaced", edit(".gemini/settings.json", /.*/s, "{}"), /no kiwi hook for BeforeTool/],
  ["gemini", "the time-out is in seconds", edit(".gemini/settings.json", "15000", "15"), /time-out under 5 s/],
  [
    "gemini",
    "the hook is disabled",
    inHome(".gemini/settings.json", '{"hooksConfig":{"disabled":["kiwi"]}}'),
    /hooksConfig/,
  ],
  [
    "opencode",
    "the plugin swallows refusals",
    edit(".opencode/plugins/kiwi.js", "throw new", "new"),
    /let write change/,
  ],
  ["commits", "the hook was overwritten", edit(HOOK, /case.*/, "true"), /does not call kiwi/],
  ["commits", "the hook ends early", edit(HOOK, "\n", "\nexit 0\n"), /did not refuse/],
  ["commits", "the hook fails for another reason", edit(HOOK, "\n", "\nexit 1\n"), /did not refuse/],
  ["commits", "the hook is not executable", (site) => fs.chmodSync(site.path(HOOK), 0o644), /chmod \+x/],
  [
    "commits",
    "git looks elsewhere",
    (site) => git(site.root, "config", "core.hooksPath", "x"),
    /x\/pre-commit does not call/,
  ],
  ["store", "the root is held", (site) => site.kiwi("--actor", "other", "claim", "."), /cannot probe.*other/],
  ["store", "it cannot be opened", (site) => site.write({ ".kiwi/state": "" }), /no claim can be made/],
  ["record", "it cannot be written", (site) => site.write({ ".git/kiwi/changes": "" }), /cannot be written/],
])("it fails %s when %s", async (subject, _, damage, advice) => {
  const site = newSite();
  await site.init(...(["commits", "store", "record"].includes(subject) ? [] : ["--agent", subject]));
  await damage(site);
  const { status, failed } = await doctor(site);
  expect([status, failed]).toEqual([1, [expect.stringMatching(new RegExp(`^${subject}: .*${advice.source}`))]]);
});
