import { networkInterfaces } from "node:os";
import { expect } from "vitest";
import type { Site } from "../setup/site.js";
import { start } from "../support/processes.js";
import { scratch } from "../support/scratch.js";
import { DRIVERS } from "./drivers.js";
import { startModel, type ToolCall } from "./model.js";
import { PROGRAMS } from "./programs.js";

export interface SessionOptions {
  cwd?: string;
  env?: Record<string, string>;
  /** In place of the driver's. */
  args?: string[];
}

/** Runs an agent for one turn of these calls. Each step has what the model was told, and who then held what. */
export async function runAgent(
  agent: keyof typeof DRIVERS,
  site: Site,
  calls: ToolCall[],
  options: SessionOptions = {},
) {
  expect(Object.keys(networkInterfaces()), "start this suite with npm run test:agents").toEqual(["lo"]);
  const { cwd = site.root } = options;
  const model = await startModel(DRIVERS[agent].api, calls, () => site.holders(options.env));
  const { args, env, home } = DRIVERS[agent].launch(model.url, site.root);
  const own = { PATH: site.env.PATH, SHELL: "/bin/bash", HOME: scratch(home), TMPDIR: scratch(), PWD: cwd };
  const ended = await start(PROGRAMS[agent], options.args ?? args, { cwd, env: { ...own, ...env, ...options.env } })
    .done;
  expect(ended.status, ended.stdout + ended.stderr).toBe(0);
  expect(model.seen.steps, ended.stdout + ended.stderr).toHaveLength(calls.length);
  return { ...ended, opening: model.seen.opening, steps: model.seen.steps };
}
