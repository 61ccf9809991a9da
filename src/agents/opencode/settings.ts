import { join } from "node:path";
import { json } from "../../setup/formats/json.js";
import { kiwiArgv } from "../../setup/launch.js";
import { type Profile, serverEdit } from "../../setup/profile.js";
import { statOf } from "../../workspace/stat.js";
import { PLUGIN_HEADING, pluginSource } from "./plugin.js";

export const opencode: Profile = {
  title: "OpenCode",
  signs: { project: [".opencode", "opencode.json", "opencode.jsonc"], home: [".config/opencode"] },

  patches(project) {
    const source = pluginSource(kiwiArgv(project, "hook opencode"), kiwiArgv(project, "hook opencode --wake"));
    const settings = ["opencode.json", "opencode.jsonc"].map((name) => join(project.root, name));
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
        file: settings.find((file) => statOf(file)) ?? (settings[0] as string),
        purpose: "MCP server for OpenCode",
        ...serverEdit(json, "mcp", { type: "local", command: kiwiArgv(project, "mcp") }),
      },
    ];
  },

  approvals: [],
};
