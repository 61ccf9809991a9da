/** Finds out whether hooks are answered by a warm process. The doctor stands for the agent, so it has one of its own. */
import fs from "node:fs";
import { dirname } from "node:path";
import { AGENTS, type AgentKind } from "../../agents/registry.js";
import { bestEffort } from "../../attempt.js";
import { elapsedMs, sleep } from "../../sleep.js";
import { OVERDUE_MS, warmFolderOf } from "../../warm/folder.js";
import { readText } from "../../workspace/stat.js";
import { settingsIn } from "../formats/format.js";
import { json } from "../formats/json.js";
import { installedHooks } from "../hook-settings.js";
import { warmHookCommand } from "../launch.js";
import { isWired, PROFILES } from "../profiles.js";
import type { Project } from "../project.js";
import type { Probe } from "./probe.js";

const POLL_MS = 20;

export async function whyHooksAreCold(setUps: Project[], probe: Probe): Promise<string | undefined> {
  for (const project of setUps.filter((each) => AGENTS.some((agent) => isWired(each, agent)))) {
    const reason = await whyCold(project, probe);
    if (reason) return reason;
  }
  return undefined;
}

async function whyCold(project: Project, probe: Probe): Promise<string | undefined> {
  if (project.platform === "win32") return "Windows has no other way";
  const older = AGENTS.filter((agent) => isWired(project, agent) && !usesClient(project, agent)).join(",");
  if (older) {
    const init = `kiwi init${project.global ? " --global" : ""} --agent ${older}`;
    return `some settings are from an older kiwi, or from Windows. Run ${init} --remove, then ${init}`;
  }
  const folder = warmFolderOf(process.pid, probe.env, project.global !== undefined);
  if (!folder) return "HOME is not set";

  const command = warmHookCommand(project, "claude");
  if (!folder.running() && probe.run(["sh", "-c", command.replace(/ && .*/, "")]).status !== 0) {
    return "kiwi-hook is not installed beside kiwi. Install kiwi-claims again";
  }
  // A payload that names no event changes nothing.
  if (!fs.existsSync(folder.path)) probe.run(["sh", "-c", command], "{}");
  const deadline = elapsedMs() + OVERDUE_MS;
  while (fs.existsSync(folder.path) && !folder.running() && elapsedMs() < deadline) await sleep(POLL_MS);
  const pid = folder.running()?.pid;
  if (!pid) return `no warm process starts. See that ${dirname(folder.path)} can be made, and is yours alone`;
  // A process that gives no answer is replaced.
  probe.run(["sh", "-c", command], "{}");
  return folder.running()?.pid === pid ? undefined : "the warm process did not answer";
}

function usesClient(project: Project, agent: AgentKind): boolean {
  const { patches, hooks } = PROFILES[agent];
  const [{ file }] = patches(project);
  const commands = hooks
    ? installedHooks(settingsIn(json, file), agent).flatMap((hook) =>
        hook.event === hooks.before.event ? hook.command : [],
      )
    : [bestEffort(() => readText(file)) ?? ""];
  return commands.every((command) => command.includes("kiwi-hook"));
}
