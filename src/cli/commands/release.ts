import type { Command } from "commander";
import { badInput } from "../../core/errors.js";
import { repositoryAround } from "../../git/repository.js";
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
    .action((named: string[], { resource: resources, all, force, by: typed }: Flags, command: Command) =>
      withSession(command, async ({ claims, identity, locate, report, workspace }) => {
        const paths = named.length > 0 ? named.map(locate) : undefined;
        if (paths || resources ? all : !all && typed === undefined) {
          throw badInput("name the paths to release, or give --all, but not both");
        }
        let by = typed;
        if (typed !== undefined && force) {
          const { actorMeantBy } = await import("../../work/names.js");
          const present = [...(await claims.list()), ...(await claims.resources())].map(({ claimed_by }) => claimed_by);
          by = actorMeantBy(typed, { caller: identity.actor, repository: repositoryAround(workspace.root), present });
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
