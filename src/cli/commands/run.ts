import { basename } from "node:path";
import type { Command } from "commander";
import type { Identity } from "../../agents/identity.js";
import { badInput, messageOf } from "../../core/errors.js";
import { resolvePaths } from "../../workspace/paths.js";
import { warn } from "../output.js";
import { resourceOption, type Session, withSession } from "../session.js";
import { tellChanged, withWait } from "../waiting.js";

interface Flags {
  resource?: string[];
  here?: boolean;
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
    .addOption(resourceOption())
    .option("--here", "hold the paths in this working copy only, and not in all worktrees")
    .option("--wait <duration>", "wait this long if a path is held")
    .option("--note <text>", "why (default: the command's name)")
    .option("--new", "the paths need not exist yet")
    .option("--for <duration>", "how long the paths stay held if kiwi is killed (default: 45s)")
    .addHelpText(
      "after",
      "\nThe command gets KIWI_ACTOR and KIWI_FENCE.\n\nExamples:\n  kiwi run src/ --wait 5m -- npm run format\n  kiwi run --resource db:test --wait 5m -- npm test",
    )
    .action(async (operands: string[], flags: Flags, command: Command) => {
      // Commander drops the separator, and joins what stands on either side of it.
      const argv = process.argv.includes("--") ? process.argv.slice(process.argv.indexOf("--") + 1) : [];
      const paths = operands.slice(0, operands.length - argv.length);
      if (argv.length === 0 || (paths.length === 0 && !flags.resource))
        throw badInput("expected kiwi run PATH... -- COMMAND...");
      await withSession(command, (session) => runHolding(session, paths, argv, flags), asOwnSubAgent);
    });
  // The watcher in supervise.ts runs this to stop the command of a run that was killed.
  program
    .command("stop-tree", { hidden: true })
    .argument("<pid>")
    .action(async (pid: string) => {
      if (!/^[1-9]\d*$/.test(pid)) throw badInput("expected a process id");
      await (await import("../supervise.js")).stopTree(Number(pid));
    });
}

async function runHolding(session: Session, paths: string[], argv: string[], flags: Flags): Promise<void> {
  const { claims, identity, locate } = session;
  const { supervise } = await import("../supervise.js");
  const { wait, here, resource: resources } = flags;
  const note = flags.note ?? `running ${basename(argv[0] ?? "")}`;
  const options = { leaseDuration: flags.for, create: flags.new, note, wait, here, resources };
  const held = await withWait(session, wait, (waiting) => claims.hold(paths.map(locate), { ...options, ...waiting }));
  if (!held) return;
  tellChanged(held.changed);
  const endRecord = await beginRecord(session, paths);
  held.signal.throwIfAborted();
  await supervise(argv, {
    env: { ...process.env, KIWI_ACTOR: identity.actor, KIWI_FENCE: String(held.fence) },
    lost: held.signal,
    async afterwards() {
      endRecord();
      await held.release().catch((error) => warn(`could not release; the claim will lapse: ${messageOf(error)}`));
    },
  });
}

/** What the command changes in the held paths is the actor's. */
async function beginRecord({ workspace, identity, locate }: Session, typed: string[]): Promise<() => void> {
  const { beginRun } = await import("../../work/own-writes.js");
  const paths = resolvePaths(workspace, typed.map(locate));
  return beginRun({ actor: identity.actor, warn, cwd: workspace.root, paths });
}

/** As a sub-agent, a run can work under its starter's claims, an outer run's too, and still keep other runs out. */
function asOwnSubAgent(identity: Identity): Identity {
  const isInsideRun = process.env.KIWI_FENCE !== undefined && identity.actor === process.env.KIWI_ACTOR;
  if (identity.isNamed && !isInsideRun) return identity;
  return { ...identity, actor: `${identity.actor}/run-${Math.random().toString(36).slice(2, 8)}`, asFamily: undefined };
}
