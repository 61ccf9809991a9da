// A scripted Claude Code. Each of its hooks is a real process.
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { build } from "rolldown";
import { ENV, KIWI, msOf, run, temporaryFolder } from "./harness.js";

export class Agent {
  /** The milliseconds that its hooks have taken, and the longest of them. */
  hookMs = 0;
  slowestMs = 0;
  argv = [process.execPath, KIWI, "hook", "claude"];
  #calls = 0;

  constructor(top, name) {
    this.top = top;
    this.session = `${name}-${crypto.randomUUID()}`;
    this.env = { CLAUDE_PROJECT_DIR: top, CLAUDE_CODE_SESSION_ID: this.session, CLAUDECODE: "1" };
  }

  async begin() {
    await this.hook("SessionStart");
    await this.hook("UserPromptSubmit", { prompt: "go on" });
    return this;
  }

  async hook(hook_event_name, fields) {
    const input = JSON.stringify({ session_id: this.session, cwd: this.top, hook_event_name, ...fields });
    const [program, ...args] = this.argv;
    const { status, stdout, stderr, ms } = await run(program, args, { ...this.#place, input });
    this.hookMs += ms;
    this.slowestMs = Math.max(this.slowestMs, ms);
    const answer = stdout ? JSON.parse(stdout) : {};
    // A hook that gave up would look fast.
    if (status !== 0 || /not protecting|Error/.test(stderr)) throw new Error(stderr);
    return answer.hookSpecificOutput ?? {};
  }

  /** Gives the time of the two hooks, with what they said, or the refusal. */
  async tool(tool_name, tool_input, work) {
    const [call, start] = [{ tool_name, tool_input, tool_use_id: `call-${++this.#calls}` }, this.hookMs];
    const before = await this.hook("PreToolUse", call);
    if (before.permissionDecision === "deny") return { refusal: before.permissionDecisionReason };
    const result = await work();
    const after = await this.hook("PostToolUse", { ...call, tool_response: {} });
    return {
      ms: this.hookMs - start,
      result,
      told: `${before.additionalContext ?? ""}${after.additionalContext ?? ""}`,
    };
  }

  /** As the real tool does, it changes nothing unless the old text is there exactly once. */
  edit(path, old_string, new_string, onWrite) {
    const file_path = join(this.top, path);
    return this.tool("Edit", { file_path, old_string, new_string }, () => {
      const parts = fs.readFileSync(file_path, "utf8").split(old_string);
      if (parts.length !== 2) return false;
      fs.writeFileSync(file_path, parts.join(new_string));
      onWrite?.();
      return true;
    });
  }

  /** `work` stands in for the command, since only the hooks around it are timed. */
  shell(command, work = () => {}) {
    return this.tool("Bash", { command }, work);
  }

  kiwi(...args) {
    return run(process.execPath, [KIWI, ...args], this.#place);
  }

  get #place() {
    return { cwd: this.top, env: this.env };
  }
}

/**
 * Installs kiwi, for the machine or in the project, and runs `kiwi init`. The agents that it gives run the command from the
 * settings. This process is their program, so they share one warm process.
 */
export async function installedIn(top, { isLocal = false } = {}) {
  const [home, bin] = [temporaryFolder(), temporaryFolder()];
  const links = isLocal ? join(top, "node_modules/.bin") : bin;
  fs.mkdirSync(links, { recursive: true });
  fs.symlinkSync(KIWI, join(links, "kiwi"));
  fs.symlinkSync(join(KIWI, "../kiwi-hook"), join(links, "kiwi-hook"));
  fs.symlinkSync(process.execPath, join(bin, "node"));
  const env = { HOME: home, PATH: `${bin}:${ENV.PATH}` };
  await msOf(run(join(links, "kiwi"), ["init", "--agent", "claude"], { cwd: top, env }));
  const { hooks } = JSON.parse(fs.readFileSync(join(top, ".claude/settings.local.json"), "utf8"));
  const processFile = join(home, ".cache/kiwi-hooks", String(process.pid), "process");
  return {
    /** Without a home, there is no place for a warm process. */
    agent(name, { isCold = false } = {}) {
      const agent = new Agent(top, name);
      agent.argv = ["/bin/sh", "-c", hooks.PreToolUse[0].hooks[0].command];
      Object.assign(agent.env, env, isCold && { HOME: undefined });
      return agent.begin();
    },
    async warmProcess() {
      for (let tries = 0; tries < 100 && !fs.existsSync(processFile); tries++) await setTimeout(50);
      return { pid: Number.parseInt(fs.readFileSync(processFile, "utf8"), 10) };
    },
  };
}

/** Makes a class of agents whose hooks run in this process, to make a long past quickly. */
export async function quickAgents() {
  const dir = temporaryFolder();
  const input = join(import.meta.dirname, "../../src/agents/hook.ts");
  const output = { dir, entryFileNames: "hook.mjs", chunkFileNames: "[hash].mjs" };
  await build({ input, output, platform: "node", resolve: { mainFields: ["module", "main"] } });
  const { runHook } = await import(pathToFileURL(join(dir, "hook.mjs")));
  return class extends Agent {
    async hook(hook_event_name, fields) {
      const input = JSON.stringify({ session_id: this.session, cwd: this.top, hook_event_name, ...fields });
      const { output, warning } = await runHook("claude", input, { ...ENV, ...this.env });
      if (warning) throw new Error(warning);
      return output?.hookSpecificOutput ?? {};
    }
  };
}

/** The time of a call's hooks. A call that was refused or failed has measured something else. */
export async function hooksOf(call) {
  const { ms, refusal, result } = await call;
  if (refusal || result === false) throw new Error(refusal ?? "the edit did not apply");
  return ms;
}
