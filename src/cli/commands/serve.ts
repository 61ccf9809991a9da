import { type Command, InvalidArgumentError } from "commander";
import { workspaceOf } from "../session.js";

export interface ServeFlags {
  port: number;
}

export function addServe(program: Command): void {
  program
    .command("serve")
    .description("serve the HTTP APIs on localhost")
    .option("-p, --port <number>", "the port; 0 picks a free one", parsePort, 3333)
    .action(async (flags: ServeFlags, command: Command) => {
      const { serve } = await import("../serve.js");
      await serve(workspaceOf(command), flags);
    });
}

function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Expected 0 to 65535.");
  return Number(text);
}
