import type { Command } from "commander";
import { identify } from "../../agents/identity.js";
import { bareRepositoryAround, repositoryAround } from "../../git/repository.js";
import { folderIn } from "../changes.js";
import { isScreen, print, printJson } from "../output.js";
import { type GlobalOptions, workspaceOf } from "../session.js";

export function addStatus(program: Command): void {
  program
    .command("status")
    .description("show who is here, and whose each uncommitted change is, in all worktrees")
    .option("-a, --all", "list every file, however many there are")
    .action(async ({ all }: { all?: boolean }, command: Command) => {
      const { statusOf } = await import("../../work/status.js");
      const { json, actor: named } = command.optsWithGlobals<GlobalOptions>();
      const { actor, isAgent } = identify(process.env, named);
      const now = Date.now();
      const folder = folderIn(workspaceOf(command));
      const repository = repositoryAround(folder) ?? bareRepositoryAround(folder);
      const status = statusOf(repository, isScreen() && !isAgent ? "person" : "local", now, folder);
      if (json) return printJson(status);
      const { statusReport } = await import("../status-report.js");
      print(
        statusReport(status, {
          actor,
          now,
          all,
          here: repository?.top,
          width: (isScreen() && process.stdout.columns) || undefined,
        }),
      );
    });
}
