import { type Command, Option } from "commander";
import { printable } from "../../printable.js";
import type { Diff } from "../../work/api.js";
import { listOf } from "../../work/selection.js";
import { located, type SelectFlags, selecting, withChanges } from "../changes.js";
import { isScreen, print, printJson, warn, write } from "../output.js";
import { type Cell, columns } from "../table.js";

type Flags = SelectFlags & { pager: boolean; all?: boolean; stat?: boolean; lastTurn?: boolean };

export function addDiff(program: Command): void {
  selecting(program.command("diff"))
    .description("show one author's uncommitted changes, as a patch that git apply takes on HEAD")
    .addOption(
      new Option("--all", "every author's changes, each under its name").conflicts(["by", "uncertain", "lastTurn"]),
    )
    .option("--stat", "counts in place of lines")
    .option("--last-turn", "only the latest turn that changed anything")
    .option("--no-pager", "do not use git's pager")
    .action((paths: string[], flags: Flags, command: Command) =>
      withChanges(command, async (changes, session) => {
        const isForPerson = isScreen() && !session.isJson;
        const options = { ...flags, paths: located(session, paths), binary: !isForPerson && !flags.stat };
        const diffs = flags.all ? await changes.diffAll(options) : [await changes.diff(options)];
        if (session.isJson) {
          const replies = diffs.map((diff) => ({ ...diff, patch: flags.stat ? undefined : diff.patch.toString() }));
          return printJson(flags.all ? { diffs: replies } : replies[0]);
        }
        const heading = ({ author }: Diff): string[] => (flags.all ? [printable(`# Changes by ${author}`)] : []);
        const text = Buffer.concat(
          diffs.flatMap((diff) => [...heading(diff).map((line) => Buffer.from(`${line}\n`)), diff.patch]),
        );
        if (isForPerson && text.length === 0)
          warn(
            flags.all ? "nobody has changes" : `${diffs[0]?.author} has no changes to show. kiwi status lists who has`,
          );
        else if (flags.stat) print(diffs.flatMap((diff) => [...heading(diff), ...statLines(diff)]));
        else if (!isForPerson) write(text);
        else await (await import("../patch-output.js")).showOnTerminal(text, session.workspace.root, flags);
        for (const note of new Set((await Promise.all(diffs.map(notesOn))).flat())) warn(note);
      }),
    );
}

function statLines({ stat = [] }: Diff): string[] {
  return columns(
    stat.map(({ path, added, removed }): Cell[] =>
      added === null ? [[path], ["binary", "dim"]] : [[path], [`+${added}`, "green"], [`-${removed}`, "red"]],
    ),
  );
}

async function notesOn(diff: Diff): Promise<string[]> {
  const notes: string[] = [];
  if (diff.reworded.length + diff.untracked.length > 0) {
    const { rewordedNote, untrackedNote } = await import("../change-reports.js");
    notes.push(...rewordedNote(diff), ...untrackedNote(diff));
  }
  notes.push(...diff.warnings);
  const uncertain = listOf(diff.uncertain.map(({ path }) => path));
  if (uncertain) notes.push(`left out uncertain changes in ${uncertain}. Add --uncertain include to see them`);
  const resting = listOf(diff.inseparable.map(({ path, authors }) => `${path} (on ${authors.join(", ")})`));
  if (resting)
    notes.push(`these changes rest on another's uncommitted lines, and cannot be committed alone: ${resting}`);
  return notes;
}
