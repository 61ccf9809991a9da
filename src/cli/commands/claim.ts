import type { Command } from "commander";
import { withSession } from "../session.js";
import { claimsTable } from "../table.js";
import { withWait } from "../waiting.js";

interface Flags {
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
    .argument("<path...>")
    .option("--for <duration>", "how long, such as 90s, 45m or 2h (default: 30m)")
    .option("--note <text>", "why; everyone who is refused sees it")
    .option("--new", "the paths need not exist yet")
    .option("--wait <duration>", "wait in line this long if a path is held")
    .option("--fence <number>", "renew only the grant with this fence", Number)
    .addHelpText("after", '\nExample:\n  kiwi claim src/parser.ts test/ --for 45m --note "splitting the parser"')
    .action((paths: string[], flags: Flags, command: Command) =>
      withSession(command, async ({ claims, locate, report }) => {
        const options = { leaseDuration: flags.for, note: flags.note, create: flags.new, fence: flags.fence };
        const granted = await withWait(flags.wait, (waiting) =>
          claims.claim(paths.map(locate), { ...options, ...waiting }),
        );
        if (granted) report({ claims: granted }, () => claimsTable(granted, Date.now()));
      }),
    );
}
