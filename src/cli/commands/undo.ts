import type { Command } from "commander";
import { located, type SelectFlags, selecting, withChanges } from "../changes.js";
import { warn } from "../output.js";

export function addUndo(program: Command): void {
  selecting(program.command("undo"))
    .description("take one author's uncommitted changes out of the files, and leave the others'")
    .action((typed: string[], flags: SelectFlags, command: Command) =>
      withChanges(command, async (changes, session) => {
        const paths = located(session, typed);
        const { top } = changes.scope(paths).repository;
        const undone = await changes.undo({ ...flags, paths });
        const { undoReport, untrackedNote } = await import("../change-reports.js");
        session.report(undone, () => undoReport(undone, top, [flags.by ?? session.identity.actor].flat()));
        for (const note of [...untrackedNote(undone), ...undone.warnings]) warn(note);
      }),
    );
}
