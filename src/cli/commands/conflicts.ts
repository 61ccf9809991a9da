import type { Command } from "commander";
import { badInput } from "../../core/errors.js";
import { repositoryAround } from "../../git/repository.js";
import { printable } from "../../printable.js";
import type { MergeConflict } from "../../work/api.js";
import { folderIn } from "../changes.js";
import { EXIT, paint, printableLine } from "../output.js";
import { sandboxAdviceOn } from "../sandbox.js";
import { report, workspaceOf } from "../session.js";

export function addConflicts(program: Command): void {
  program
    .command("conflicts")
    .description("show where the worktrees would not merge, uncommitted work included; exit 1 if anywhere")
    .option("-s, --sides", "show the lines of both sides")
    .action(async ({ sides }: { sides?: boolean }, command: Command) => {
      const { findConflicts } = await import("../../conflicts/conflicts.js");
      const { cannotTell } = await import("../../conflicts/uncompared.js");
      const folder = folderIn(workspaceOf(command));
      const repository = repositoryAround(folder);
      if (!repository) throw badInput("not in a git repository", `${folder} has no worktrees to compare`);
      const { conflicts, uncompared } = findConflicts(repository, { sides, fetches: true });
      if (conflicts.length > 0) process.exitCode = EXIT.held;
      else if (uncompared.length > 0) process.exitCode = EXIT.badInput;
      report(command, { conflicts, ...(uncompared.length > 0 && { uncompared }) }, () => {
        const doubts = uncompared.map((pair) => printable(cannotTell(pair)));
        const lines = [...conflicts.flatMap(conflictLines), ...doubts, ...sandboxAdviceOn(doubts)];
        return lines.length > 0 ? lines : ["no conflicts between worktrees"];
      });
    });
}

function conflictLines({ path, lines, kind, branches, actors, sides }: MergeConflict): string[] {
  const location = printable(kind === "contents" ? `${path}:${rangeText(lines)}` : `${path} (${kind})`);
  const heading = `${paint(location, "bold")}  ${printable(branches.join(" and "))}  ${paint(printable(actors.join(", ")), "cyan")}`;
  const shown = (sides?.[0]?.excerpts ?? []).flatMap((_, region) =>
    (sides ?? []).flatMap(({ actors: authors, has_file, excerpts }, side) => {
      const { lines: range, text } = excerpts[region] ?? { lines, text: [] };
      const where = !has_file ? "no such file" : text.length > 0 ? `at ${rangeText(range)}` : "no lines here";
      return [
        paint(printable(`  ${branches[side]} (${authors.join(", ")}), ${where}`), "dim"),
        ...text.map((line) => paint(`    ${printableLine(line)}`, side ? "yellow" : "green")),
      ];
    }),
  );
  return [heading, ...shown];
}

function rangeText([from, to]: [number, number]): string {
  return from === to ? `${from}` : `${from}-${to}`;
}
