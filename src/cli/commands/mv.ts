import type { Command } from "commander";
import { withSession } from "../session.js";

export interface MvFlags {
  plan?: string;
  dryRun?: boolean;
}

export function addMv(program: Command): void {
  program
    .command("mv")
    .description("move files or folders with your claims, unless someone else holds either end")
    .usage("FROM... TO | --plan FILE [--dry-run]")
    .argument("[path...]")
    .option("--plan <file>", 'read {"moves":[{"from","to"}]} from a file, or from standard input with -')
    .option("--dry-run", "only say what would be moved and what is in the way")
    .action(async (paths: string[], flags: MvFlags, command: Command) => {
      const { move } = await import("../move.js");
      await withSession(command, (session) => move(session, paths, flags));
    });
}
