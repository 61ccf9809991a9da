import type { Command } from "commander";
import { listOf } from "../../work/selection.js";
import { located, type SelectFlags, selecting, withChanges } from "../changes.js";
import { isScreen, printJson, warn, write } from "../output.js";

export function addDiff(program: Command): void {
  selecting(program.command("diff"))
    .description("show one author's uncommitted changes, as a patch that git apply takes on HEAD")
    .option("--no-pager", "do not use git's pager")
    .action((paths: string[], flags: SelectFlags & { pager: boolean }, command: Command) =>
      withChanges(command, async (changes, session) => {
        const isForPerson = isScreen() && !session.isJson;
        const diff = await changes.diff({ ...flags, paths: located(session, paths), binary: !isForPerson });
        if (session.isJson) return printJson({ ...diff, patch: diff.patch.toString() });
        if (!isForPerson) write(Buffer.from(diff.patch));
        else if (diff.patch.length === 0) warn(`${diff.author} has no changes to show. kiwi status lists who has`);
        else
          await (await import("../patch-output.js")).showOnTerminal(
            Buffer.from(diff.patch),
            session.workspace.root,
            flags,
          );

        if (diff.reworded.length + diff.untracked.length > 0) {
          const { rewordedNote, untrackedNote } = await import("../change-reports.js");
          for (const note of [...rewordedNote(diff), ...untrackedNote(diff)]) warn(note);
        }
        for (const warning of diff.warnings) warn(warning);
        const uncertain = listOf(diff.uncertain.map(({ path }) => path));
        if (uncertain) warn(`left out uncertain changes in ${uncertain}. Add --uncertain include to see them`);
        const resting = listOf(diff.inseparable.map(({ path, authors }) => `${path} (on ${authors.join(", ")})`));
        if (resting)
          warn(`these changes rest on another's uncommitted lines, and cannot be committed alone: ${resting}`);
      }),
    );
}
