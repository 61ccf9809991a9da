import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { newSite } from "../setup/site.js";
import { SOME_FILES } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { DRIVERS, PROGRAM_NAMES, UNSANDBOXED_CODEX } from "./drivers.js";
import { runAgent } from "./session.js";

describe.each(PROGRAM_NAMES)("%s", (agent) => {
  const { create, shell, mcp } = DRIVERS[agent];
  const OWN_NAME = new RegExp(`^${agent}:\\w{6}$`);

  test.each(["global", "local"] as const)("is refused, claims and releases, with a %s install", async (install) => {
    const site = newSite(SOME_FILES, { install });
    await site.init("--agent", agent);
    await site.kiwi("--actor", "other", "claim", "held.txt", "src/a.ts", "--new", "--note", "mine for now");

    const calls = [create(site.path("held.txt")), shell("echo x >> src/a.ts"), create(site.path("free.txt"))];
    const { opening, steps } = await runAgent(agent, site, calls);

    expect(steps[0]!.result).toMatch(/held\.txt.*other.*mine for now/);
    expect(fs.existsSync(site.path("held.txt"))).toBe(false);
    expect(steps[1]!.result).toMatch(/src\/a\.ts.*other/);
    expect(site.read("src/a.ts")).toBe("a\n");
    expect(site.read("free.txt")).toBe("new\n");
    const name = steps[2]!.state["free.txt"]!;
    expect(name).toMatch(OWN_NAME);
    expect(opening).toContain(name);
    expect(opening).toContain("held.txt");
    expect(await site.holders()).toEqual({ "held.txt": "other", "src/a.ts": "other" });
  });

  test.each(["global", "local"] as const)("is one actor by hook, shell and MCP, with a %s install", async (install) => {
    const site = newSite(SOME_FILES, { install });
    await site.init("--agent", agent);

    const { steps } = await runAgent(agent, site, [
      shell(`${install === "local" ? "node_modules/.bin/" : ""}kiwi claim --new by-shell.txt`),
      mcp("kiwi_claim", { path: "src/a.ts" }),
      create(site.path("by-hook.txt")),
      create(site.path("by-shell.txt")),
      mcp("kiwi_release", { path: "by-shell.txt" }),
    ]);

    const name = steps[2]!.state["by-hook.txt"];
    expect(name).toMatch(OWN_NAME);
    expect(steps[2]!.state, JSON.stringify(steps)).toEqual({
      "by-shell.txt": name,
      "src/a.ts": name,
      "by-hook.txt": name,
    });
    expect(site.read("by-shell.txt")).toBe("new\n");
    expect(steps[4]!.state).toEqual({ "src/a.ts": name, "by-hook.txt": name });
    expect(await site.holders()).toEqual({});
  });

  test("cannot commit another's file, and can commit its own", async () => {
    const site = newSite();
    await site.init("--agent", agent);
    await site.kiwi("--actor", "other", "claim", "src/a.ts");
    fs.appendFileSync(site.path("src/a.ts"), "half done\n");
    // Codex's sandbox keeps every command out of .git.
    const args = agent === "codex" ? UNSANDBOXED_CODEX : undefined;
    const commit = "git -c user.name=test -c user.email=test@example.invalid commit -m step";

    const calls = [shell(`${commit} -a`), create(site.path("own.txt")), shell(`git add own.txt && ${commit}`)];
    const { steps } = await runAgent(agent, site, calls, { args });

    expect(steps[0]!.result).toMatch(/src\/a\.ts.*other/);
    expect((await site.git("show", "--name-only", "--format=", "HEAD")).stdout).toBe("own.txt\n");
  });

  test("takes a server's address and token to its hooks and its MCP server", async () => {
    const site = newSite();
    const served = newSite();
    const token = (await served.kiwi("token", "create", "team")).stdout.trim();
    const { url } = await startServer(served.root, ["--auth"]);
    await site.init("--agent", agent, "--url", url);

    const calls = [create(site.path("by-hook.txt")), mcp("kiwi_claim", { path: "src/a.ts" })];
    const { steps } = await runAgent(agent, site, calls, { env: { KIWI_URL: url, KIWI_TOKEN: token } });

    const name = steps[1]!.state["by-hook.txt"];
    expect(name).toMatch(new RegExp(`^team/${agent}:\\w{6}$`));
    expect(steps[1]!.state, steps[1]!.result).toEqual({ "by-hook.txt": name, "src/a.ts": name });
    expect(fs.existsSync(join(site.root, ".kiwi/state"))).toBe(false);
  });

  test("works on for a teammate who has the settings but not kiwi", async () => {
    const site = newSite();
    await site.init("--agent", agent);
    site.uninstall();

    await runAgent(agent, site, [create(site.path("free.txt")), shell("echo b > src/a.ts")]);

    expect([site.read("free.txt"), site.read("src/a.ts")]).toEqual(["new\n", "b\n"]);
  });
});
