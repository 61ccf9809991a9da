import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import spawn from "cross-spawn";
import type { ServerAddress } from "../../client/backend.js";
import type { Client } from "../../client/client.js";
import { isSubAgentOf } from "../../core/actors.js";
import { repositoryAround } from "../../git/repository.js";
import { openClient } from "../../hooks/checkout-client.js";
import { agentFolder, liveAgents } from "../../sessions/agents.js";
import { warmFolderOf } from "../../warm/folder.js";
import { endWarmProcess } from "../../warm/start.js";
import { spawnToEnd } from "../../workspace/spawn.js";
import { realPath } from "../../workspace/stat.js";
import { everydayEnv } from "../launch.js";
import type { WorkspaceProject } from "../project.js";

/** Long enough for every check, and short enough to do no harm if the doctor is killed. */
const LEASE_MS = 5 * 60_000;
const PATIENCE_MS = 30_000;

/** The hooks that the doctor calls act as sub-agents of this one. */
export const PROBING_ACTOR = "doctor:probe";

export interface Outcome {
  status: number | null;
  stdout: string;
  stderr: string;
}

/** A claim on a file that does not exist, and a way to run commands as someone who must be refused it. */
export interface Probe {
  path: string;
  /** Only a real refusal can know this name. */
  holder: string;
  /** The id of the agent session that the probes pretend to be. */
  session: string;
  /** A temporary folder that goes with the probe. */
  folder: string;
  env: NodeJS.ProcessEnv;
  run(argv: string[], input?: string, env?: NodeJS.ProcessEnv): Outcome;
}

export async function withProbe<T>(
  project: WorkspaceProject,
  server: ServerAddress,
  work: (probe: Probe) => Promise<T>,
): Promise<T> {
  const { root, workspace } = project;
  const path = `doctor-probe-${randomUUID().slice(0, 8)}`;
  const holder = `doctor:${randomUUID().slice(0, 8)}`;
  // Hooks keep notes in the temporary folder.
  const folder = realPath(fs.mkdtempSync(join(tmpdir(), "kiwi-doctor-")));
  const temporary = { TMPDIR: folder, TEMP: folder };
  const env = { ...everydayEnv(project.env), KIWI_ACTOR: PROBING_ACTOR, KIWI_URL: server.url, ...temporary };
  const run: Probe["run"] = ([program = "", ...args], input = "", more = {}) => {
    const options = { cwd: root, env: { ...env, ...more }, input, timeout: PATIENCE_MS };
    const { status, stdout, stderr, error } = spawnToEnd(program, args, options, spawn.sync);
    return { status, stdout: String(stdout ?? ""), stderr: String(stderr ?? "") || (error?.message ?? "") };
  };

  let claims: Client | undefined;
  try {
    claims = openClient(workspace, { actor: holder }, server);
    const leaseDuration = `${Math.max(LEASE_MS, workspace.config.minLeaseMs)}ms`;
    await claims.claim(path, { create: true, leaseDuration, note: "kiwi doctor" });
    try {
      return await work({ path, holder, session: randomUUID(), folder, env, run });
    } finally {
      forgetProbingAgents(root);
      await claims.releaseAll();
    }
  } finally {
    for (const warm of [false, true].flatMap((isGlobal) => warmFolderOf(process.pid, env, isGlobal) ?? [])) {
      endWarmProcess(warm);
    }
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    await claims?.close();
  }
}

function forgetProbingAgents(root: string): void {
  const repository = repositoryAround(root);
  if (!repository) return;
  for (const { actor } of liveAgents(repository).filter(({ actor }) => isSubAgentOf(actor, PROBING_ACTOR))) {
    fs.rmSync(agentFolder(repository, actor), { recursive: true, force: true });
  }
}

/** What a command said in place of a refusal, for a message. */
export function gistOf({ stdout, stderr }: Outcome): string {
  const said = `${stderr}\n${stdout}`.trim().replace(/\s+/g, " ").slice(0, 300);
  return said ? `it said: ${said}` : "it said nothing";
}
