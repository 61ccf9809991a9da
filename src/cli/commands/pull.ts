import type { Command } from "commander";
import { withChanges } from "../changes.js";
import { untilSignalled } from "../waiting.js";

export function addPull(program: Command): void {
  program
    .command("pull")
    .description("pull with rebase, and leave everyone's uncommitted changes in the files")
    .argument("[remote]", "as for git pull (default: the branch's upstream)")
    .argument("[branch]", "the remote's branch")
    .action((remote: string | undefined, branch: string | undefined, _flags: unknown, command: Command) =>
      withChanges(command, async (changes, session) => {
        const pulled = await untilSignalled((signal) => changes.pull({ remote, branch, signal }));
        if (!pulled) return;
        const { pullReport } = await import("../change-reports.js");
        session.report(pulled, () => pullReport(pulled));
      }),
    );
}
