import type { Command } from "commander";
import { serverFrom } from "../../client/backend.js";
import { type GlobalOptions, workspaceOf } from "../session.js";

export function addMcp(program: Command): void {
  program
    .command("mcp")
    .description("serve kiwi's tools to a coding agent over stdio (kiwi init sets it up)")
    .action(async (_flags: object, command: Command) => {
      const { actor, url } = command.optsWithGlobals<GlobalOptions>();
      const { serveOverStdio } = await import("../../mcp/stdio.js");
      serveOverStdio(workspaceOf(command), serverFrom(process.env, url), actor);
    });
}
