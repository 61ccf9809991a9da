import { networkInterfaces } from "node:os";
import { expect } from "vitest";
import type { Site } from "../setup/site.js";
import { kiwi, start } from "../support/processes.js";
import { scratch } from "../support/scratch.js";
import { DRIVERS, type Driver, type Program } from "./drivers.js";
import { startModel, type ToolCall } from "./model.js";
import { PROGRAMS } from "./programs.js";

export interface SessionOptions {
  cwd?: string;
  env?: Record<string, string>;
  /** In place of the driver's. */
  args?: string[];
  driver?: Driver;
  /** Runs `kiwi init --global` in the agent's home folder first. */
  global?: boolean;
}

/** Starts an agent, and resolves when it has sent its prompt. It stays in that turn until it is told to finish. */
export async function startAgent(agent: Program, site: Site, options: SessionOptions = {}) {
  expect(Object.keys(networkInterfaces()), "start this suite with npm run test:agents").toEqual(["lo"]);
  const { cwd = site.root, driver = DRIVERS[agent] } = options;
  const model = await startModel(driver.api);
  const { args, env, home } = driver.launch(model.url, site.root);
  const own = { PATH: site.env.PATH, SHELL: "/bin/bash", HOME: scratch(home), TMPDIR: scratch(), PWD: cwd };
  if (options.global) {
    const init = await kiwi(["init", "--global", "--agent", agent], { cwd: own.HOME, env: own });
    expect(init.status, init.stderr).toBe(0);
  }
  const running = start(PROGRAMS[agent], options.args ?? args, { cwd, env: { ...own, ...env, ...options.env } });
  const early = running.done.then(({ stdout, stderr }) => Promise.reject(new Error(`it exited: ${stdout}${stderr}`)));
  const call = (call: ToolCall) => Promise.race([model.call(call), early]);
  return {
    opening: (await Promise.race([model.opening, early])).request,
    child: running.child,
    call,
    shell: (command: string) => call(driver.shell(command)),
    create: (path: string, content?: string) => call(driver.create(site.path(path), content)),
    /** Replaces one whole line. */
    async edit(path: string, old: string, replacement: string) {
      if (driver.read) await call(driver.read(site.path(path)));
      return call(driver.edit(site.path(path), old, replacement));
    },
    endTurn: model.endTurn,
    async finish() {
      model.endTurn();
      const ended = await running.done;
      expect(ended.status, ended.stdout + ended.stderr).toBe(0);
      return ended;
    },
  };
}

/** Runs an agent for one turn of these calls. Each step has what the model was told, and who then held what. */
export async function runAgent(agent: Program, site: Site, calls: ToolCall[], options: SessionOptions = {}) {
  const session = await startAgent(agent, site, options);
  const steps = [];
  for (const call of calls) steps.push({ ...(await session.call(call)), state: await site.holders(options.env) });
  return { ...(await session.finish()), opening: session.opening, steps };
}
