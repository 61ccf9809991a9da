import type { Command } from "commander";
import { badInput } from "../../core/errors.js";
import { EXIT, warn } from "../output.js";
import { withSession } from "../session.js";
import { claimsTable } from "../table.js";

interface Flags {
  stdin?: boolean;
  z?: boolean;
  staged?: boolean;
}

export function addCheck(program: Command): void {
  program
    .command("check")
    .description("exit 1 if someone else holds any of these paths")
    .argument("[path...]")
    .option("--stdin", "read paths from standard input, one a line")
    .option("-z", "with --stdin: paths end in NUL")
    .option("--staged", "check what is staged for the next commit, as the pre-commit guard does")
    .addHelpText("after", "\nExample:\n  git diff --name-only --relative -z | kiwi check --stdin -z")
    .action((named: string[], flags: Flags, command: Command) =>
      withSession(command, async (session) => {
        if (flags.staged && (named.length > 0 || flags.stdin)) throw badInput("--staged takes no other paths");
        if (flags.staged) return (await import("../guard.js")).guardCommit(session, command);
        const { claims, locate, report } = session;
        if (named.length === 0 && !flags.stdin) throw badInput("name the paths to check, or give --stdin or --staged");
        const listed = flags.stdin ? await (await import("../path-list.js")).readPathList(session, flags) : [];
        const conflicts = await claims.check([...named.map(locate), ...listed]);
        report({ conflicts }, () => claimsTable(conflicts, Date.now()));
        if (conflicts.length === 0) return;
        process.exitCode = EXIT.held;
        warn("held by another. Work on something else, or get in line with kiwi claim --wait");
      }),
    );
}
