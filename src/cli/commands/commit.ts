import { type Command, Option } from "commander";
import { badInput, messageOf } from "../../core/errors.js";
import { located, type SelectFlags, selecting, withChanges } from "../changes.js";
import { warn } from "../output.js";
import { collect, readInput } from "../session.js";
import { untilSignalled } from "../waiting.js";

interface Flags extends SelectFlags {
  message?: string[];
  file?: string;
  branch?: string;
  verify: boolean;
  alone?: boolean;
  signoff?: boolean;
  trailer?: string[];
  author?: string;
  gpgSign: boolean;
  dryRun?: boolean;
}

export function addCommit(program: Command): void {
  selecting(program.command("commit"))
    .description("commit one author's changes, and nobody else's; nothing needs to be staged")
    .option("-m, --message <text>", "the message; each further -m adds a paragraph", collect)
    .option("-F, --file <file>", "read the message from a file, or from standard input with -")
    .option("--branch <name>", "commit to that branch, made at HEAD if it is new; HEAD, the index and the files stay")
    .option("-n, --no-verify", "skip the pre-commit and commit-msg hooks")
    .option("--alone", "run the hooks in a private folder, on this commit's files and no one else's changes")
    .option("-s, --signoff", "add a Signed-off-by trailer")
    .option("--trailer <trailer>", "add a trailer, such as 'Fixes: #12'; may be repeated", collect)
    .option("--author <author>", "the commit's author in git: 'Name <email>', or a part of an earlier author's")
    .option("--no-gpg-sign", "do not sign, whatever commit.gpgSign says")
    .option("--dry-run", "only show what would be committed; it needs no message and runs no hook")
    // Accepted because git users type it from habit. It changes nothing.
    .addOption(new Option("-a, --all").hideHelp())
    .action((paths: string[], flags: Flags, command: Command) =>
      withChanges(command, async (changes, session) => {
        const message = await messageFrom(flags);
        const { by, uncertain, branch, verify, signoff, trailer: trailers, author, gpgSign, dryRun } = flags;
        const asInGit = { noVerify: !verify, signoff, trailers, author, noGpgSign: !gpgSign, dryRun };
        const options = { ...asInGit, by, uncertain, branch, paths: located(session, paths) };
        const commit = await untilSignalled((signal) =>
          changes.commit(message, {
            ...options,
            alone: flags.alone,
            onProgress: warn,
            inheritStdio: !session.isJson,
            signal,
          }),
        );
        if (!commit) return;
        const { commitReport, rewordedNote, untrackedNote } = await import("../change-reports.js");
        session.report(commit, () => commitReport(commit));
        for (const note of [...rewordedNote(commit), ...untrackedNote(commit), ...commit.warnings]) warn(note);
      }),
    );
}

async function messageFrom({ message, file, dryRun }: Flags): Promise<string> {
  if (dryRun && !message && file === undefined) return "";
  if (message && file === undefined) return message.join("\n\n");
  if (message || file === undefined) throw badInput("give the message with either -m TEXT or -F FILE");
  return readInput(file).catch((error) => {
    throw badInput("cannot read the message", messageOf(error));
  });
}
