import type { Command } from "commander";
import { withSession } from "../session.js";
import { claimsTable } from "../table.js";

export function addTransfer(program: Command): void {
  program
    .command("transfer")
    .description("hand your claims to another actor, with no moment in which they are free")
    .argument("<path...>")
    .requiredOption("--to <actor>", "who gets them")
    .action((paths: string[], { to }: { to: string }, command: Command) =>
      withSession(command, async ({ claims, locate, report }) => {
        const given = await claims.transfer(paths.map(locate), to);
        report({ claims: given }, () => claimsTable(given, claims.now()));
      }),
    );
}
