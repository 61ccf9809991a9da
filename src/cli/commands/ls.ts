import type { Command } from "commander";
import { warn } from "../output.js";
import { withSession } from "../session.js";
import { claimsTable, waitersTable } from "../table.js";

export function addLs(program: Command): void {
  program
    .command("ls")
    .description("list the live claims, oldest first, and who waits for them")
    .argument("[folder]", "only claims at or under this path")
    .option("--by <actor>", "only this actor's claims")
    .action((folder: string | undefined, { by }: { by?: string }, command: Command) =>
      withSession(command, async ({ claims, isJson, locate, report }) => {
        const listed = await claims.list({ actor: by, under: folder && locate(folder) });
        const waiters = isJson ? [] : waitersTable(await claims.waiters(), Date.now());
        report({ claims: listed }, () => {
          if (listed.length === 0) warn("no claims");
          return [...claimsTable(listed, Date.now()), ...(waiters.length > 0 ? ["", ...waiters] : [])];
        });
      }),
    );
}
