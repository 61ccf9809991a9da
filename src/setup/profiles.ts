import fs from "node:fs";
import { dirname, join } from "node:path";
import { claude } from "../agents/claude/settings.js";
import { codex } from "../agents/codex/settings.js";
import { copilot } from "../agents/copilot/settings.js";
import { cursor } from "../agents/cursor/settings.js";
import { gemini } from "../agents/gemini/settings.js";
import { opencode } from "../agents/opencode/settings.js";
import type { AgentKind } from "../agents/registry.js";
import { readText, statOf } from "../workspace/stat.js";
import { isOnPath } from "./launch.js";
import { homeOf, type Profile } from "./profile.js";
import { type Project, shown } from "./project.js";
import { Receipt } from "./receipt.js";

export const PROFILES: Record<AgentKind, Profile> = {
  claude: placed(claude),
  codex: placed(codex),
  gemini: placed(gemini),
  opencode: placed(opencode),
  copilot: placed(copilot),
  cursor: placed(cursor),
};

/** Its patches go to the user's files where those are what is being set up. */
function placed(profile: Profile): Profile {
  const patches: Profile["patches"] = (project) => {
    const own = profile.patches(project);
    const files = project.global ? profile.global.files(project) : own.map(({ file }) => file);
    return files.map((file, index) => ({ ...own[index], file })) as typeof own;
  };
  return { ...profile, patches };
}

/** The project has settings or instructions for the agent. */
export function isUsedInProject(project: Project, agent: AgentKind): boolean {
  return PROFILES[agent].signs.project.some((sign) => statOf(join(project.root, sign)));
}

export function isOnThisMachine(project: Project, agent: AgentKind): boolean {
  const { signs, global } = PROFILES[agent];
  // A variable such as CODEX_HOME may have moved the agent's folder.
  const moved = project.global ? [dirname(global.files(project).at(-1) as string)] : [];
  return (
    isOnPath(agent, project.env) ||
    [...signs.home.map((sign) => homeOf(project, sign)), ...moved].some((path) => statOf(path))
  );
}

/** init has set it up in this clone, or its settings mention kiwi's hook or server. They need not work. */
export function isWired(project: Project, agent: AgentKind): boolean {
  const mention = new RegExp(`hook[", ]+${agent}\\b|"kiwi"\\s*:|mcp_servers\\.kiwi\\b`);
  const receipt = new Receipt(project);
  return PROFILES[agent].patches(project).some(({ file }) => receipt.has(file) || mention.test(readText(file) ?? ""));
}

/** Why the agent cannot read its own hooks file, with the cure. That is the person's to change, so init only says it. */
export function whyUnreadable(project: Project, agent: AgentKind): string | undefined {
  const { title, patches, flawIn } = PROFILES[agent];
  const [{ file }] = patches(project);
  const flaw = statOf(file)?.isFile() && flawIn?.(fs.readFileSync(file, "utf8"));
  return flaw ? `${title} rejects all of ${shown(project, file)}, which has ${flaw}. Take that out` : undefined;
}
