import { type Command, InvalidArgumentError } from "commander";
import { workspaceOf } from "../session.js";

export interface ServeFlags {
  port: number;
  host?: string;
  auth?: boolean;
  store?: string;
}

export function addServe(program: Command): void {
  program
    .command("serve")
    .description("serve the HTTP APIs, by default on localhost only")
    .option("-p, --port <number>", "the port; 0 picks a free one", parsePort, 3333)
    .option("--host <address>", "listen here; anything but localhost turns on --auth", parseHost)
    .option("--auth", "ask every caller for a token (see kiwi token)")
    .option("--store <url>", "keep the claims in this shared store and not in the workspace")
    .action(async (flags: ServeFlags, command: Command) => {
      const { serve } = await import("../serve.js");
      await serve(workspaceOf(command), flags);
    });
}

function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Expected 0 to 65535.");
  return Number(text);
}

function parseHost(text: string): string {
  const host = text
    .trim()
    .toLowerCase()
    .replace(/^\[(.*)\]$/, "$1");
  if (host === "") throw new InvalidArgumentError("Expected an address or a host name.");
  return host;
}
