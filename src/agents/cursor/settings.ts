import { join } from "node:path";
import { json } from "../../setup/formats/json.js";
import { valueAt } from "../../setup/formats/text.js";
import { hookCommand, hooksEdit } from "../../setup/hook-settings.js";
import { both, type Edit } from "../../setup/patch.js";
import { HOOK_TIMEOUT_SECONDS, type Profile, serverCommand, serverEdit } from "../../setup/profile.js";
import { MCP_ENVIRONMENT } from "../wiring.js";

const version: Edit = {
  add: (text) => (valueAt(json.parse(text), ["version"]) === undefined ? json.merge(text, [], { version: 1 }) : text),
  strip: (text) => (/^\s*\{\s*"version": 1\s*\}\s*$/.test(text) ? "" : text),
};

/** From Cursor's documentation and from reports of its users. None of it has been run against Cursor. */
export const cursor: Profile = {
  title: "Cursor",
  signs: { project: [".cursor", ".cursorrules"], home: [] },

  patches(project) {
    // Cursor is said to take an empty answer for a refusal.
    const command = hookCommand(project, "cursor", ` || echo '{"permission":"allow"}'`);
    const hooks = hooksEdit("cursor", ({ matcher }) => ({ command, matcher, timeout: HOOK_TIMEOUT_SECONDS }));
    const env = Object.fromEntries(
      MCP_ENVIRONMENT.map((name) => [name, `\${${name === "KIWI_ROOT" ? "workspaceFolder" : `env:${name}`}}`]),
    );
    return [
      { file: join(project.root, ".cursor/hooks.json"), purpose: "hooks for Cursor", ...both(version, hooks) },
      {
        file: join(project.root, ".cursor/mcp.json"),
        purpose: "MCP server for Cursor",
        ...serverEdit(json, "mcpServers", { ...serverCommand(project), env }),
      },
    ];
  },

  approvals: [
    "trust this workspace and enable the MCP server kiwi. kiwi was never run with Cursor: see that it refuses a held file",
  ],
};
