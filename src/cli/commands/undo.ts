import type { Command } from "commander";
import { located, type SelectFlags, selecting, withChanges } from "../changes.js";
import { warn } from "../output.js";

export function addUndo(program: Command): void {
  selecting(program.command("undo"))
    .description("take one author's uncommitted changes out of the files, and leave the others'")
    .option("--last-turn", "only the latest turn that changed anything; run it again to go further back")
    .action((typed: string[], flags: SelectFlags & { lastTurn?: boolean }, command: Command) =>
      withChanges(command, async (changes, session) => {
        const paths = located(session, typed);
        const { top } = changes.scope(paths).repository;
        const undone = await changes.undo({ ...flags, paths });
        const { undoReport, untrackedNote } = await import("../change-reports.js");
        session.report(undone, () => undoReport(undone, top, flags.lastTurn));
        for (const note of [...untrackedNote(undone), ...undone.warnings]) warn(note);
      }),
    );
}
