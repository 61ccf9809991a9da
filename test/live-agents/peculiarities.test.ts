import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { expect, test } from "vitest";
import { newSite } from "../setup/site.js";
import { until } from "../support/processes.js";
import { scratch } from "../support/scratch.js";
import { DRIVERS, SCRIPTING_CODEX } from "./drivers.js";
import { startAgent } from "./session.js";

test.each(["claude", "claude,copilot"])("Copilot CLI is judged once with the hooks of %s", async (agents) => {
  const site = newSite();
  await site.init("--agent", agents);
  await site.commitAll();
  await site.kiwi("--actor", "other", "claim", "src/a.ts");
  site.write({ "notes.md": "notes\n" });
  const copilot = await startAgent("copilot", site);

  expect((await copilot.edit("src/a.ts", "a", "b")).result).toMatch(/src\/a\.ts.*other/);
  await copilot.shell("kiwi claim src/b.ts");
  await copilot.edit("src/b.ts", "b", "c");
  expect([site.read("src/a.ts"), site.read("src/b.ts")]).toEqual(["a\n", "c\n"]);
  expect((await site.holders())["src/b.ts"]).toMatch(/^copilot:\w{6}$/);
  expect((await copilot.shell("git clean -f")).result).toContain("Refused once");
  await copilot.shell("git clean -f");
  expect(fs.existsSync(site.path("notes.md"))).toBe(false);
  await copilot.finish();
  expect(await site.holders()).toEqual({ "src/a.ts": "other" });
});

test("Codex is refused, and hears so, when a script calls its tools", async () => {
  const site = newSite();
  await site.init("--agent", "codex");
  await site.kiwi("--actor", "other", "claim", "src/a.ts");
  const codex = await startAgent("codex", site, { driver: SCRIPTING_CODEX });

  expect((await codex.edit("src/a.ts", "a", "b")).result).toMatch(/src\/a\.ts.*other/);
  expect((await codex.shell("echo x > src/a.ts")).result).toMatch(/src\/a\.ts.*other/);
  const { input, ...script } = SCRIPTING_CODEX.shell("rm src/a.ts");
  await codex.call({ ...script, input: `try { ${input} } catch {}` });
  await codex.edit("src/b.ts", "b", "c");
  await codex.finish();
  expect([site.read("src/a.ts"), site.read("src/b.ts")]).toEqual(["a\n", "c\n"]);
  expect((await site.kiwi("status")).stdout).toMatch(/src\/b\.ts.*codex:/);
});

test("in Codex's sandbox, status and diff work, and a claim from a subfolder says what to use", async () => {
  const site = newSite();
  await site.init("--agent", "codex");
  const codex = await startAgent("codex", site, { cwd: site.path("src") });

  expect((await codex.shell('touch "$TMPDIR/x" || touch /tmp/x-$$ || echo locked')).result).toContain("locked");
  await codex.edit("src/a.ts", "a", "mine");
  expect((await codex.shell("kiwi status")).result).toMatch(/a\.ts.*codex:/);
  expect((await codex.shell("kiwi diff")).result).toContain("+mine");
  expect((await codex.shell("kiwi claim b.ts")).result).toMatch(/sandbox.*kiwi_claim/);
  await codex.finish();
});

test("in Codex's sandbox, a release hands over its lines, and a wait gives an automatic claim", async () => {
  const site = newSite();
  await site.init("--agent", "codex,claude");
  const [codex, claude] = [await startAgent("codex", site), await startAgent("claude", site)];

  await codex.edit("src/a.ts", "a", "mine");
  expect((await claude.edit("src/a.ts", "mine", "theirs")).result).toContain("Refused by kiwi");
  expect((await codex.shell("kiwi release src/a.ts")).result).toContain("released src/a.ts");
  await claude.edit("src/a.ts", "mine", "theirs");
  expect(site.read("src/a.ts")).toBe("theirs\n");

  await codex.edit("src/a.ts", "theirs", "back");
  expect((await codex.shell("kiwi claim src/a.ts --wait 1s")).result).toContain("The wait ran out");
  await claude.finish();
  expect((await codex.shell("kiwi claim src/a.ts --wait 5s --json")).result).toMatch(/auto\\*":true/);
  await codex.finish();
});

test("a Claude Code session that is open twice keeps its claims until both have gone", async () => {
  const { site, open } = await savedClaudeSession();
  const [one, two] = [await open(), await open()];
  await one.shell("kiwi claim src/a.ts");
  await one.create("new.ts");
  await two.finish();
  expect(Object.keys(await site.holders()).sort()).toEqual(["new.ts", "src/a.ts"]);
  await one.finish();
  expect(await site.holders()).toEqual({});
});

test("a fork of a Claude Code session commits its own file", async () => {
  const { site, open } = await savedClaudeSession();
  const fork = await open("--fork-session");
  await fork.create("own.ts");
  await fork.shell("git add own.ts && git commit -m own");
  await fork.finish();
  expect((await site.git("show", "--name-only", "--format=")).stdout).toBe("own.ts\n");
});

async function savedClaudeSession() {
  const site = newSite();
  await site.init("--agent", "claude");
  const [id, env] = [randomUUID(), { HOME: scratch() }];
  const { args } = DRIVERS.claude.launch("", site.root);
  await (await startAgent("claude", site, { env, args: [...args, "--session-id", id] })).finish();
  const open = (...more: string[]) => startAgent("claude", site, { env, args: [...args, "--resume", id, ...more] });
  return { site, open };
}

test.each(["claude", "opencode", "copilot"] as const)("%s blocks nobody once it is killed", async (agent) => {
  const site = newSite();
  await site.init("--agent", agent);
  const killed = await startAgent(agent, site);
  await killed.create("new.ts", "first\n");
  killed.child.kill("SIGKILL");
  await until(() => killed.child.signalCode);

  const next = await startAgent(agent, site);
  await next.edit("new.ts", "first", "second");
  await next.finish();
  expect(site.read("new.ts")).toBe("second\n");
});
