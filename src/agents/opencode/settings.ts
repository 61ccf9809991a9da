import { join } from "node:path";
import { json } from "../../setup/formats/json.js";
import { kiwiArgv, warmHookCommand } from "../../setup/launch.js";
import { homeOf, type Profile, serverArgv, serverEdit } from "../../setup/profile.js";
import { statOf } from "../../workspace/stat.js";
import { PLUGIN_HEADING, pluginSource } from "./plugin.js";

export const opencode: Profile = {
  title: "OpenCode",
  signs: { project: [".opencode", "opencode.json", "opencode.jsonc"], home: [".config/opencode"] },

  patches(project) {
    const warm = ["/bin/sh", "-c", warmHookCommand(project, "opencode")];
    const source = pluginSource(kiwiArgv(project, "hook opencode"), kiwiArgv(project, "hook opencode --wake"), warm);
    return [
      {
        file: join(project.root, ".opencode/plugins/kiwi.js"),
        purpose: "plugin for OpenCode",
        add(text) {
          if (text !== "" && !text.startsWith(PLUGIN_HEADING)) throw new Error("it is not kiwi's plugin; rename it");
          // git may have checked it out with other line ends.
          return text.replaceAll("\r\n", "\n") === source ? text : source;
        },
        strip: (text) => (text.startsWith(PLUGIN_HEADING) ? "" : text),
      },
      {
        file: settingsFileIn(project.root),
        purpose: "MCP server for OpenCode",
        ...serverEdit(json, "mcp", { type: "local", command: serverArgv(project) }),
      },
    ];
  },

  global: {
    files(project) {
      const folder = join(project.env.XDG_CONFIG_HOME || homeOf(project, ".config"), "opencode");
      return [join(folder, "plugins/kiwi.js"), settingsFileIn(folder)];
    },
    approvals: [],
  },

  approvals: [],
};

function settingsFileIn(folder: string): string {
  const files = ["opencode.json", "opencode.jsonc"].map((name) => join(folder, name));
  return files.find((file) => statOf(file)) ?? (files[0] as string);
}
