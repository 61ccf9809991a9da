import type { Command } from "commander";
import { badInput } from "../../core/errors.js";
import { printable } from "../../printable.js";
import { warn } from "../output.js";
import { withSession } from "../session.js";

export function addRelease(program: Command): void {
  program
    .command("release")
    .description("release your claims on these paths, all or none")
    .argument("[path...]")
    .option("--all", "release every claim of yours")
    .option("--force", "free the paths whoever holds them; it goes on record")
    .action((paths: string[], { all, force }: { all?: boolean; force?: boolean }, command: Command) =>
      withSession(command, async ({ claims, identity, locate, report }) => {
        if (paths.length > 0 === Boolean(all)) throw badInput("name the paths to release, or give --all, but not both");
        const released = await (all ? claims.releaseAll({ force }) : claims.release(paths.map(locate), { force }));
        report({ released }, () => {
          if (released.length === 0) warn(`${identity.actor} holds nothing`);
          return released.map((path) => `released ${printable(path)}`);
        });
      }),
    );
}
