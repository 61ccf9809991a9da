import type { Command } from "commander";
import { badInput } from "../../core/errors.js";
import type { Prepared } from "../../work/try/try.js";
import { withChanges } from "../changes.js";
import { warn } from "../output.js";
import { collect } from "../session.js";

interface Flags {
  by?: string[];
  merge?: string[];
}

export function addTry(program: Command): void {
  program
    .command("try")
    .description("run a command on HEAD plus one author's changes, in a private folder")
    .usage("[options] -- COMMAND...")
    .argument("[command...]")
    .option("--by <actor>", "whose changes (default: yours); repeat it to take several", collect)
    .option(
      "--merge <branch>",
      "first merge in a branch, with its worktree's uncommitted work; may be repeated",
      collect,
    )
    .addHelpText(
      "after",
      "\nThe folder has the installed dependencies and .env files, and no build output.\nDatabases and services stay shared.\n\nExamples:\n  kiwi try -- npm test\n  kiwi try --merge main -- sh -c 'npm run build && npm test'",
    )
    .action((words: string[], { by, merge }: Flags, command: Command) => {
      const typed = process.argv.includes("--") ? process.argv.slice(process.argv.indexOf("--") + 1) : [];
      if (!typed[0] || typed.length !== words.length) throw badInput("expected kiwi try [options] -- COMMAND...");
      return withChanges(command, async (changes, { isJson }) => {
        if (isJson) throw badInput("kiwi try has no --json", "its output is the command's");
        await changes.try({ by, merge, command: words, onProgress: warn, run });
      });
    });
}

async function run(prepared: Prepared): Promise<void> {
  const { command, cwd, env, lost, reworded, untracked, warnings } = prepared;
  if (reworded.length + untracked.length > 0) {
    const { rewordedNote, untrackedNote } = await import("../change-reports.js");
    for (const note of [...rewordedNote(prepared), ...untrackedNote(prepared)]) warn(note);
  }
  for (const warning of warnings) warn(warning);
  const { supervise } = await import("../supervise.js");
  await supervise(command, { cwd, env, lost });
  if (process.exitCode && Number(process.exitCode) < 128) for (const note of prepared.explainFailure()) warn(note);
}
