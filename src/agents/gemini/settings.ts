import { join } from "node:path";
import { listAt, settingsIn, valueAt } from "../../setup/formats/format.js";
import { extraIn, json } from "../../setup/formats/json.js";
import { hookCommand, hooksEdit } from "../../setup/hook-settings.js";
import { both } from "../../setup/patch.js";
import {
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
import { OWN_TOOLS } from "../tools.js";

const SETTINGS = ".gemini/settings.json";

/** Gemini may hide variables that look like secrets. Without `:-` it would pass on the bare name of an unset one. */
const passedOn = (names: string[]): object => Object.fromEntries(names.map((name) => [name, `\${${name}:-}`]));

const WRITERS = "write_file|replace|run_shell_command";

const HOOKS: CommandHooks = {
  before: { event: "BeforeTool", matcher: `^(${WRITERS}|${OWN_TOOLS})$` },
  after: { event: "AfterTool", matcher: `^(${WRITERS}|read_file)$` },
  others: [
    ...events("SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd"),
    { event: "Notification", isOptional: true },
  ],
  shell: () => "bash",
  writes: (file_path) => ({
    write_file: { file_path, content: "" },
    replace: { file_path, old_string: "a", new_string: "b" },
  }),
  shellTool: "run_shell_command",
  sessionKey: "session_id",
  reasonOfRefusal: (answer) => valueAt(answer, ["decision"]) === "deny" && valueAt(answer, ["reason"]),
  timeUnit: 1000,
};

export const gemini: Profile = {
  title: "Gemini CLI",
  signs: { project: [".gemini", "GEMINI.md"], home: [".gemini"] },
  hooks: HOOKS,

  patches(project) {
    const hook = {
      name: "kiwi",
      type: "command",
      command: hookCommand(project, "gemini", "; exit 0"),
      timeout: HOOK_TIMEOUT_SECONDS * 1000,
      env: passedOn(["KIWI_TOKEN"]),
    };
    const hooks = hooksEdit("gemini", HOOKS, ({ matcher }) => ({ matcher, hooks: [hook] }));
    const server = serverEdit(json, "mcpServers", { ...serverCommand(project), env: passedOn(MCP_ENVIRONMENT) });
    return [
      { file: join(project.root, SETTINGS), purpose: "hooks and MCP server for Gemini CLI", ...both(hooks, server) },
    ];
  },

  global: {
    files: (project) => [userFileOf(project)],
    approvals: ["trust each folder that it works in: in others no hook runs"],
  },

  approvals: ["trust this folder, and start gemini at its top: in a subfolder, or with --skip-trust, no hook runs"],

  flawIn: (text) => extraIn(text, ["trailing commas", "a byte order mark"]),

  obstacles(project) {
    const files = [join(project.root, SETTINGS), userFileOf(project)];
    const configs = files.map((file) => valueAt(settingsIn(json, file), ["hooksConfig"]));
    const isOff = configs.map((config) => valueAt(config, ["enabled"])).find((value) => value !== undefined) === false;
    const isListed = configs.some((config) => listAt(config, ["disabled"]).includes("kiwi"));
    return isOff || isListed ? [`hooksConfig switches kiwi's hooks off. Change it in ${files.join(" or ")}`] : [];
  },
};

function userFileOf(project: Project): string {
  return join(project.env.GEMINI_CLI_HOME || homeOf(project), SETTINGS);
}
