import type { Command } from "commander";
import { warn } from "../output.js";
import { withSession } from "../session.js";
import { claimsTable, waitersTable } from "../table.js";

interface Flags {
  by?: string;
  watch?: boolean;
}

export function addLs(program: Command): void {
  program
    .command("ls")
    .description("list the live claims, oldest first, and who waits for them")
    .argument("[folder]", "only claims at or under this path")
    .option("--by <actor>", "only this actor's claims")
    .option("-w, --watch", "keep the list up to date until Ctrl-C")
    .action((folder: string | undefined, { by, watch }: Flags, command: Command) =>
      withSession(command, async (session) => {
        const { claims, isJson, locate, report } = session;
        const filter = { actor: by, under: folder && locate(folder) };
        if (watch) return (await import("../watch/watch.js")).watchClaims(session, filter);
        const listed = await claims.list(filter);
        const resources = folder ? [] : await claims.resources(filter);
        const waiters = isJson ? [] : waitersTable(await claims.waiters(), claims.now());
        report({ claims: listed, resources }, () => {
          const rows = claimsTable(listed.concat(resources), claims.now());
          if (rows.length === 0)
            warn(folder ? `no claims at or under ${folder}; kiwi check also finds those above it` : "no claims");
          return waiters.length > 0 ? [...rows, "", ...waiters] : rows;
        });
      }),
    );
}
