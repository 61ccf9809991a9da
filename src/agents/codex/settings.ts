import { join } from "node:path";
import { settingsIn, valueAt } from "../../setup/formats/format.js";
import { extraIn, json } from "../../setup/formats/json.js";
import { toml } from "../../setup/formats/toml.js";
import { hookCommand, hooksEdit, installedHooks } from "../../setup/hook-settings.js";
import { kiwiCommand } from "../../setup/launch.js";
import {
  allEntries,
  type CommandHooks,
  events,
  HOOK_TIMEOUT_SECONDS,
  homeOf,
  MCP_ENVIRONMENT,
  type Profile,
  serverCommand,
  serverEdit,
} from "../../setup/profile.js";
import type { Project } from "../../setup/project.js";
import { statOf } from "../../workspace/stat.js";
import { HOOKS as CLAUDE } from "../claude/settings.js";

const HOOKS_FILE = ".codex/hooks.json";
const CONFIG_FILE = ".codex/config.toml";
/** Codex allows these events no more, and warns at every start if they ask for it. */
const LONGEST_SECONDS: Record<string, number> = { SessionEnd: 3, Interrupt: 3 };

/** Codex names the caller in every MCP call, so those need no hook. */
const matcher = "^(apply_patch|Bash)$";

/** Codex asks for approval again when an entry changes, so add new ones and leave these as they are. */
const HOOKS: CommandHooks = {
  ...CLAUDE,
  before: { event: "PreToolUse", matcher },
  after: { event: "PostToolUse", matcher },
  others: [
    ...events("SessionStart", "SubagentStart", "UserPromptSubmit", "Stop", "Interrupt", "SubagentStop", "SessionEnd"),
    { event: "PermissionRequest", isOptional: true },
  ],
  shell: (env) => env.SHELL ?? "sh",
  writes: (file) => ({ apply_patch: { command: `*** Begin Patch\n*** Add File: ${file}\n+x\n*** End Patch\n` } }),
};

export const codex: Profile = {
  title: "Codex",
  signs: { project: [".codex"], home: [".codex"] },
  hooks: HOOKS,

  patches(project) {
    const command = hookCommand(project, "codex");
    // Replacing this one would switch off the hooks of each teammate until they approve them again.
    const cold = kiwiCommand(project, "hook codex");
    const coldCommand = `${project.localBin ? `sh -c '${cold}'` : cold} || true`;
    // Without the approval mode, `codex exec` cancels every call of a kiwi tool.
    const server = { ...serverCommand(project), env_vars: MCP_ENVIRONMENT, default_tools_approval_mode: "approve" };
    return [
      {
        file: join(project.root, HOOKS_FILE),
        purpose: "hooks for Codex",
        ...hooksEdit(
          "codex",
          HOOKS,
          ({ event, matcher }) => ({
            matcher,
            hooks: [{ type: "command", command, timeout: LONGEST_SECONDS[event] ?? HOOK_TIMEOUT_SECONDS }],
          }),
          coldCommand,
        ),
      },
      {
        file: join(project.root, CONFIG_FILE),
        purpose: "MCP server for Codex",
        ...serverEdit(toml, "mcp_servers", server),
      },
    ];
  },

  global: {
    files: (project) => [userFileOf(project, "hooks.json"), userFileOf(project)],
    approvals: ["approve kiwi's hooks under /hooks. Until then codex exec skips them without a word"],
  },

  approvals: [
    "trust this project, then approve kiwi's hooks under /hooks, also any that were just added. Until then codex exec skips them without a word",
    `commit ${HOOKS_FILE}: in a linked worktree, hooks run only if it is both there and in the main checkout`,
  ],

  flawIn: (text) =>
    /"type"\s*:\s*"http"/.test(text)
      ? "an HTTP hook"
      : extraIn(text, ["comments", "trailing commas", "a byte order mark"]),

  obstacles(project) {
    const found: string[] = [];
    if (!project.global && installedHooks(settingsIn(json, join(project.main, HOOKS_FILE)), "codex").length === 0) {
      found.push(`the main checkout lacks the hooks, so Codex skips them here too. Run kiwi init in ${project.main}`);
    }
    const userFile = userFileOf(project);
    const user = settingsIn(toml, userFile);
    const switches = [settingsIn(toml, join(project.root, CONFIG_FILE)), user].map((settings) =>
      valueAt(settings, ["features", "hooks"]),
    );
    if (switches.find((value) => value !== undefined) === false) {
      found.push(`hooks are off. Remove hooks = false under [features] in ${CONFIG_FILE} or ${userFile}`);
    }
    // Someone who has never run Codex has had no chance to approve anything. init --global makes the file too.
    return statOf(userFile) && !(project.global && Object.keys(user ?? {}).join() === "mcp_servers")
      ? [...found, ...missingApprovals(project, user)]
      : found;
  },

  cautions(project) {
    const waiting = statOf(userFileOf(project)) ? unapproved(project, settingsIn(toml, userFileOf(project))) : [];
    const cure = "Approve them under /hooks in codex";
    return waiting.length > 0 ? [`Codex skips the hooks that are not approved: ${waiting.join(", ")}. ${cure}`] : [];
  },
};

function userFileOf(project: Project, name = "config.toml"): string {
  return join(project.env.CODEX_HOME || homeOf(project, ".codex"), name);
}

function missingApprovals(project: Project, user: unknown): string[] {
  const isTrusted = (top: string): boolean => valueAt(user, ["projects", top, "trust_level"]) === "trusted";
  if (!project.global && ![project.root, project.main].some(isTrusted)) {
    return ["the project is not trusted, so Codex ignores .codex/. Start codex here, trust it, and approve the hooks"];
  }
  const isApproved = !unapproved(project, user).includes(HOOKS.before.event);
  return isApproved ? [] : ["kiwi's hooks are not approved, so Codex skips them. Approve them under /hooks in codex"];
}

/** The events for which the person has approved no hook of kiwi's. */
function unapproved(project: Project, user: unknown): string[] {
  const { root, main, global } = project;
  const files = global ? [userFileOf(project, "hooks.json")] : [root, main].map((top) => join(top, HOOKS_FILE));
  const approved = files.flatMap((file) => {
    return installedHooks(settingsIn(json, file), "codex").filter(({ event, position }) => {
      const key = [file, event.replace(/(?!^)[A-Z]/g, "_$&").toLowerCase(), ...position].join(":");
      const state = valueAt(user, ["hooks", "state", key]);
      return valueAt(state, ["trusted_hash"]) && valueAt(state, ["enabled"]) !== false;
    });
  });
  return allEntries(HOOKS)
    .map(({ event }) => event)
    .filter((event) => !approved.some((hook) => hook.event === event));
}
