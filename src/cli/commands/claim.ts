import type { Command } from "commander";
import { badInput } from "../../core/errors.js";
import { resourceOption, withSession } from "../session.js";
import { claimsTable } from "../table.js";
import { tellChanged, withWait } from "../waiting.js";

interface Flags {
  resource?: string[];
  here?: boolean;
  for?: string;
  note?: string;
  new?: boolean;
  wait?: string;
  fence?: number;
}

export function addClaim(program: Command): void {
  program
    .command("claim")
    .description("claim files or folders, all or none; claiming again renews")
    .argument("[path...]")
    .addOption(resourceOption())
    .option("--here", "claim in this working copy only, and not in all worktrees")
    .option("--for <duration>", "how long, such as 90s, 45m or 2h (default: 30m, or what is left if that is more)")
    .option("--note <text>", "why; everyone who is refused sees it")
    .option("--new", "the paths need not exist yet")
    .option("--wait <duration>", "wait this long if a path is held")
    .option("--fence <number>", "renew only the grant with this fence", Number)
    .addHelpText("after", '\nExample:\n  kiwi claim src/parser.ts test/ --for 45m --note "splitting the parser"')
    .action((paths: string[], flags: Flags, command: Command) =>
      withSession(command, async (session) => {
        const { claims, locate, report } = session;
        const { resource: resources, for: lease_duration, new: create, here, note, wait, fence } = flags;
        if (paths.length === 0 && !resources) throw badInput("name the paths to claim, or give --resource");
        const request = { paths: paths.map(locate), resources, lease_duration, create, here, note, wait, fence };
        const granted = await withWait(session, wait, (options) => claims.requestClaim(request, options));
        if (!granted) return;
        report(granted, () => claimsTable(granted.claims.concat(granted.resources ?? []), claims.now()));
        tellChanged(granted.changed);
      }),
    );
}
