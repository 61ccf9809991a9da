/** An agent's interactive screen, in a tmux server of the test's own, with a model that follows a script. */
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { networkInterfaces } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { bestEffort } from "../../src/attempt.js";
import type { Site } from "../setup/site.js";
import { scratch } from "../support/scratch.js";
import { DRIVERS } from "./drivers.js";
import { serveModel, type ToolCall } from "./model.js";
import { PROGRAMS } from "./programs.js";

export const HAS_TMUX = spawnSync("tmux", ["-V"]).status === 0;
export const PATIENCE = { timeout: 30_000, interval: 200 };

interface Screen {
  /** With `asks`, the agent asks the person before it writes. */
  args(asks: boolean): string[];
  env?(asks: boolean): Record<string, string>;
  /** The answers to the questions of a first start. */
  home?(root: string): Record<string, string>;
  ready: RegExp;
}

const SCREENS = {
  claude: {
    args: (asks) => ["--permission-mode", ...(asks ? ["default"] : ["acceptEdits", "--allowedTools", "Bash"])],
    home: (root) => ({
      ".claude.json": JSON.stringify({
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: ["dummy"] },
        projects: { [root]: { hasTrustDialogAccepted: true } },
      }),
      ".claude/settings.json": JSON.stringify({ enabledMcpjsonServers: ["kiwi"], promptSuggestionEnabled: false }),
    }),
    ready: /^❯/m,
  },
  codex: {
    args: (asks) => ["-s", asks ? "read-only" : "danger-full-access", "-a", "on-request"],
    ready: /gpt-5\.5 \w+ ·/i,
  },
  opencode: {
    args: () => [],
    env: (asks) => ({ OPENCODE_PERMISSION: JSON.stringify({ edit: asks ? "ask" : "allow" }) }),
    ready: /Ask anything/,
  },
} satisfies Record<string, Screen>;

/** The processes that a test's terminal has started, which must end before its folders can go. */
const withHome = (home: string) =>
  fs
    .readdirSync("/proc")
    .filter((pid) => bestEffort(() => fs.readFileSync(`/proc/${pid}/environ`).includes(`HOME=${home}\0`)));

export type Interactive = keyof typeof SCREENS;

export async function openTerminal(agent: Interactive, site: Site, { asks = false } = {}) {
  expect(Object.keys(networkInterfaces()), "start this suite with npm run test:agents").toEqual(["lo"]);
  const [driver, screen]: [(typeof DRIVERS)[Interactive], Screen] = [DRIVERS[agent], SCREENS[agent]];
  const script: ToolCall[] = [];
  const requests: string[] = [];
  const url = await serveModel(driver.api, (request) => {
    // Codex offers its tools even when it only asks for a title.
    if (request.text?.format) return undefined;
    requests.push(JSON.stringify(request));
    return script.shift();
  });
  const launch = driver.launch(url, site.root);
  const gitconfig = "[user]\nname = test\nemail = test@example.invalid\n";
  const HOME = scratch({ ".gitconfig": gitconfig, ...launch.home, ...screen.home?.(site.root) });
  const PATH = [site.env.PATH, dirname(PROGRAMS.codex)].join(delimiter);
  const env = {
    PATH,
    HOME,
    SHELL: "/bin/bash",
    TMPDIR: scratch(),
    LANG: "C.UTF-8",
    ...launch.env,
    ...screen.env?.(asks),
  };
  const socket = join(scratch(), "tmux");
  const tmux = (...args: string[]) =>
    execFileSync("tmux", ["-u", "-S", socket, ...args], { cwd: site.root, env, encoding: "utf8" });
  tmux("new-session", "-d", "-x", "160", "-y", "60", "sh");
  onTestFinished(async () => {
    tmux("kill-server");
    // Codex's screen is a client of a server that outlives it.
    for (const pid of withHome(HOME)) bestEffort(() => process.kill(Number(pid), "SIGKILL"));
    await vi.waitFor(() => expect(withHome(HOME)).toEqual([]), PATIENCE);
  });

  const text = () => tmux("capture-pane", "-p", "-J");
  const shows = (wanted: string | RegExp) => expect.poll(text, PATIENCE).toMatch(wanted);
  const press = (...keys: string[]) => void tmux("send-keys", ...keys);
  async function type(line: string) {
    tmux("send-keys", "-l", line);
    await shows(line.slice(-30));
    // An Enter that follows at once is taken for part of a paste.
    await new Promise((resolve) => setTimeout(resolve, 400));
    press("Enter");
  }
  let isTrusted = false;
  async function start() {
    press("-l", `clear; ${[PROGRAMS[agent], ...screen.args(asks)].join(" ")}; echo "exited with $?"\n`);
    if (agent === "codex" && !isTrusted) {
      const question = "Trust all and continue";
      await shows(question);
      // Codex may drop the keys that come just as it asks.
      await vi.waitFor(() => {
        if (text().includes(question)) press("2", "Enter");
        return expect.poll(text, { timeout: 5000 }).not.toContain(question);
      }, PATIENCE);
      isTrusted = true;
    }
    await shows(screen.ready);
  }
  await start();
  return {
    ...{ text, shows, press, type, start, requests, env },
    /** The model's next calls. With none left, it ends its turn. */
    willCall: (...calls: ToolCall[]) => void script.push(...calls),
    /** The calls that replace one whole line. */
    edit: (path: string, old: string, replacement: string) => [
      ...(driver.read ? [driver.read(site.path(path))] : []),
      driver.edit(site.path(path), old, replacement),
    ],
  };
}
