/** Two different programs at once, in one working copy. Each of the five is once the first and once the second. */
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { newSite, type Site } from "../setup/site.js";
import { until } from "../support/processes.js";
import { numbered } from "../support/stage.js";
import { PROGRAM_NAMES, type Program, UNSANDBOXED_CODEX } from "./drivers.js";
import { startAgent } from "./session.js";

const FILES = {
  "a.ts": numbered("a"),
  "b.ts": numbered("b"),
  "c.ts": numbered("c"),
  "index.ts": numbered("index"),
  "data.json": '{\n  "name": "app",\n  "version": "1.0.0"\n}\n',
  // OpenCode would add this.
  "opencode.json": '{ "$schema": "https://opencode.ai/config.json" }\n',
  "clobber.sh": "name=a\necho clobbered > $name.ts\n",
};

async function setUp(...agents: Program[]) {
  const site = newSite(FILES);
  await site.init("--agent", agents.join());
  await site.commitAll();
  // Gemini CLI hides variables with AUTH in their names.
  await site.git("config", "user.name", "test");
  await site.git("config", "user.email", "test@example.invalid");
  // Codex's sandbox keeps every command out of .git.
  const join = (agent: Program) => startAgent(agent, site, { args: agent === "codex" ? UNSANDBOXED_CODEX : undefined });
  return { site, join };
}

/** Each changed file's authors, with an agent's program in place of its name. */
async function authors(site: Site) {
  const { changes } = JSON.parse((await site.kiwi("status", "--json")).stdout);
  const programOf = ({ actor, certain }: any) => actor.split(":")[0] + (certain ? "" : "?");
  return Object.fromEntries(changes.map(({ path, authors }: any) => [path, authors.map(programOf).sort().join()]));
}

const lastCommit = async (site: Site) => (await site.git("show", "--format=", "--unified=0")).stdout.match(/^\+\w.*/gm);

const PAIRS = PROGRAM_NAMES.map((first, at) => [first, PROGRAM_NAMES[(at + 1) % PROGRAM_NAMES.length]!] as const);

describe.each(PAIRS)("%s and %s", (first, second) => {
  test("each change has its author, and one that a script overwrites is reported and restored", async () => {
    const { site, join } = await setUp(first, second);
    const [a, b] = [await join(first), await join(second)];
    await a.edit("a.ts", "a1", "mine");
    await b.shell(`python3 -c "open('b.ts', 'a').write('more')"`);
    site.write({ "c.ts": "a person's\n" });
    const expected = { "a.ts": first, "b.ts": second, "c.ts": "outside" };
    expect(await authors(site)).toEqual(expected);

    const toldB = await b.shell("sh clobber.sh");
    expect(site.read("a.ts")).toBe("clobbered\n");
    expect(toldB.request).toMatch(/while your command ran, uncommitted lines of .* in a\.ts.*kiwi restore a\.ts/);
    expect((await a.shell("ls")).request).toMatch(/your uncommitted lines in a\.ts.*kiwi restore a\.ts/);
    await Promise.all([a.finish(), b.finish()]);
    expect(await authors(site)).toEqual({ ...expected, "a.ts": [`${second}?`, "outside?"].sort().join() });
    expect(await site.kiwi("restore", "a.ts")).toMatchObject({ status: 0 });
    expect(site.read("a.ts")).toMatch(/^mine\n/m);
  });

  test("a person's work is discarded only on a repeat, and can be had back", async () => {
    const { site, join } = await setUp(first, second);
    site.write({ "a.ts": "a person's\n", "notes.md": "notes\n" });
    const b = await join(second);
    expect((await b.shell("git reset --hard && git clean -fd")).result).toContain("Refused once by kiwi");
    expect(site.read("notes.md")).toBe("notes\n");
    await b.shell("git reset --hard && git clean -fd");
    await b.finish();
    expect(fs.existsSync(site.path("notes.md"))).toBe(false);
    expect((await site.kiwi("log")).stdout).toMatch(new RegExp(`override.*${second}:`));
    await site.kiwi("restore", "--by", "outside");
    expect([site.read("a.ts"), site.read("notes.md")]).toEqual(["a person's\n", "notes\n"]);
  });

  test("work that was left is neither overwritten nor committed by the other", async () => {
    const { site, join } = await setUp(first, second);
    const [a, b] = [await join(first), await join(second)];
    await a.create("retry.ts", "backoff\n");
    await a.finish();
    expect((await b.shell("echo other > retry.ts")).result).toMatch(/Refused once by kiwi.*retry\.ts.*backoff/);
    await b.create("sixth.ts", "sixth\n");
    expect((await b.shell("git add -A && git commit -m all")).result).toMatch(/Refused once by kiwi.*kiwi commit/);
    await b.shell("kiwi commit -m mine");
    await b.finish();
    expect(await lastCommit(site)).toEqual(["+sixth"]);
    expect(await authors(site)).toEqual({ "retry.ts": first });
  });

  test("both edit one file, each commits its own lines, and the one that waits is told", async () => {
    const { site, join } = await setUp(first, second);
    const [a, b] = [await join(first), await join(second)];
    const name = '  "name": "app",';
    const steps = [
      await a.edit("index.ts", "index20", "index20\nfromA"),
      await b.edit("data.json", name, `${name}\n  "b": 1,`),
      await a.edit("data.json", name, `${name}\n  "a": 1,`),
      await b.edit("index.ts", "index20", "index20\nfromB"),
    ];
    for (const { request } of steps) expect(request).not.toContain("by kiwi");
    const both = [first, second].sort().join();
    expect(await authors(site)).toEqual({ "index.ts": both, "data.json": both });

    expect((await b.edit("index.ts", "fromA", "changed")).result).toMatch(/Refused by kiwi.*\+.*fromA/);
    expect((await a.shell("ls")).request).toContain("is waiting for index.ts");
    await a.shell("kiwi commit -m a");
    expect(await lastCommit(site)).toEqual(["+fromA"]);
    expect((await b.shell("ls")).request).toContain("index.ts, which you were refused, is free now");
    await b.shell("kiwi commit -m b");
    expect(await lastCommit(site)).toEqual(["+fromB"]);
    await Promise.all([a.finish(), b.finish()]);
    expect((await site.git("status", "--porcelain")).stdout).toBe("");
  });
});

// The other three end their background commands when a headless turn ends, or have none.
test.each([
  ["claude", "codex", "Bash", { run_in_background: true }],
  ["copilot", "gemini", "bash", { description: "a step", mode: "async" }],
] as const)("a background command of %s keeps %s off its file until it ends", async (first, second, name, how) => {
  const { site, join } = await setUp(first, second);
  const [a, b] = [await join(first), await join(second)];
  await a.call({ name, input: { command: "until test -e .git/go; do sleep 0.1; done; echo late > a.ts", ...how } });
  a.endTurn();
  expect((await b.edit("a.ts", "a1", "early")).result).toMatch(/Refused by kiwi.*a\.ts/);
  site.write({ ".git/go": "" });
  await until(() => site.read("a.ts") === "late\n");
  await a.finish();
  expect(await authors(site)).toEqual({ "a.ts": first });
  await b.edit("a.ts", "late", "late\nlater");
  await b.finish();
  expect(site.read("a.ts")).toBe("late\nlater\n");
});
