import type { Command } from "commander";
import { badInput } from "../../core/errors.js";
import { printable } from "../../printable.js";
import { warn } from "../output.js";
import { resourceOption, withSession } from "../session.js";

interface Flags {
  resource?: string[];
  all?: boolean;
  force?: boolean;
  by?: string;
}

export function addRelease(program: Command): void {
  program
    .command("release")
    .description("release your claims on these paths, all or none")
    .argument("[path...]")
    .addOption(resourceOption())
    .option("--all", "release every claim of yours")
    .option("--force", "free the paths whoever holds them; it goes on record")
    .option("--by <actor>", "with --force: only the claims of this actor and its sub-agents; alone, all of them")
    .addHelpText("after", "\nExample:\n  kiwi release --by claude:k3x9qa --force")
    .action((named: string[], { resource: resources, all, force, by }: Flags, command: Command) =>
      withSession(command, async ({ claims, identity, locate, report }) => {
        const paths = named.length > 0 ? named.map(locate) : undefined;
        if (paths || resources ? all : !all && by === undefined) {
          throw badInput("name the paths to release, or give --all, but not both");
        }
        const reply = await claims.requestRelease({ paths, resources, all, force, by });
        report(reply, () => {
          const freed = reply.released.concat(reply.resources ?? []);
          if (freed.length === 0) warn(`${by ?? identity.actor} holds nothing`);
          return freed.map((name) => `released ${printable(name)}`);
        });
      }),
    );
}
