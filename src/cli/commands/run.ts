import type { Command } from "commander";
import type { Identity } from "../../agents/identity.js";
import { badInput } from "../../core/errors.js";
import { withSession } from "../session.js";

export interface RunFlags {
  wait?: string;
  note?: string;
  new?: boolean;
  for?: string;
}

export function addRun(program: Command): void {
  program
    .command("run")
    .description("hold paths while a command runs, and stop it if they are lost")
    .usage("PATH... [options] -- COMMAND...")
    .argument("<path...>")
    .option("--wait <duration>", "wait in line this long if a path is held")
    .option("--note <text>", "why (default: the command's name)")
    .option("--new", "the paths need not exist yet")
    .option("--for <duration>", "how long the paths stay held if kiwi is killed (default: 45s)")
    .addHelpText(
      "after",
      "\nThe command gets KIWI_ACTOR and KIWI_FENCE.\n\nExample:\n  kiwi run src/ --wait 5m -- npm run format",
    )
    .action(async (operands: string[], flags: RunFlags, command: Command) => {
      // Commander drops the separator, and joins what stands on either side of it.
      const argv = process.argv.includes("--") ? process.argv.slice(process.argv.indexOf("--") + 1) : [];
      const paths = operands.slice(0, operands.length - argv.length);
      if (argv.length === 0 || paths.length === 0) throw badInput("expected kiwi run PATH... -- COMMAND...");
      const { runHolding } = await import("../run.js");
      await withSession(command, (session) => runHolding(session, paths, argv, flags), asOwnSubAgent);
    });
}

/** As a sub-agent, a run can work under its starter's claims, an outer run's too, and still keep other runs out. */
function asOwnSubAgent(identity: Identity): Identity {
  const isInsideRun = process.env.KIWI_FENCE !== undefined && identity.actor === process.env.KIWI_ACTOR;
  if (identity.isNamed && !isInsideRun) return identity;
  return { ...identity, actor: `${identity.actor}/run-${Math.random().toString(36).slice(2, 8)}`, asFamily: undefined };
}
